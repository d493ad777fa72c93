// What the page shows. Whoever changes it calls `changed`, and every part then renders itself.

export const state = {
  folder: {}, // the server's paths and limits
  photos: [],
  photo: null, // the open one
  zones: null, // a Saved zones file
  outline: [], // the corners of the zone that is being drawn
  tool: "mark",
  heat: false,
  adapted: false, // whether the adapted model counts
  model: "", // the adapted model's file
  uploads: 0, // waiting or under way
};

const renderers = [];
let isDue = false;

export const onChange = (render) => renderers.push(render);

export function changed(changes = {}) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    renderers.forEach((render) => render());
  });
}
