// The list of photos, and adding to it.

import { inSight } from "./counting.js";
import { $, $$, element, figure, toast, update } from "./dom.js";
import { Photo } from "./photo.js";
import { ask } from "./server.js";
import { changed, onChange, state } from "./state.js";

const cards = new Map(), photoOf = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](photoOf.get(target));
  changed();
}, { root: $("#photos") });

export function list(summary) {
  const photo = new Photo(summary);
  const card = element(
    "button",
    { className: "card", title: photo.name, tabIndex: -1, onclick: () => open(photo) },
    element("img", { loading: "lazy", alt: "", draggable: false, src: photo.picture(true) }),
    element("span", {}, photo.name),
    element("b"),
  );
  state.photos.push(photo);
  cards.set(photo, card);
  photoOf.set(card, photo);
  $("#photos").append(card);
  watcher.observe(card);
  return photo;
}

export function open(photo) {
  if (!photo) return;
  const card = cards.get(photo);
  if (state.photo) update(cards.get(state.photo), { ariaCurrent: null, tabIndex: -1 });
  update(card, { ariaCurrent: "true", tabIndex: 0 });
  if ($("#photos").contains(document.activeElement)) card.focus();
  if (photo.counted?.error) photo.counts = {}; // to try again
  history.replaceState(null, "", `#${photo.key}`);
  changed({ photo, outline: [] });
  photo.load();
  requestAnimationFrame(() => card.scrollIntoView({ block: "nearest", inline: "nearest" }));
}

export const step = (by) => open(state.photos[state.photos.indexOf(state.photo) + by]);

async function upload(files) {
  const { mostBytes } = state.folder;
  let first = null;
  changed({ uploads: state.uploads + files.length });
  for (const file of files) {
    try {
      if (file.size > mostBytes) throw new Error(`${file.name}: it is past the limit of ${mostBytes / 1e6} MB.`);
      const summary = await ask("POST", "photos", { query: { name: file.name }, body: file });
      const photo = state.photos.find(({ key }) => key === summary.key) ?? list(summary);
      if (!first) open(first = photo);
    } catch (error) {
      toast(error.message);
    }
    changed({ uploads: state.uploads - 1 });
  }
}

for (const button of $$(".add")) button.onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = "";
};
document.onpaste = (event) => upload([...event.clipboardData.files]);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  if (files.length < items.length) toast("Drop the photos themselves, or open their folder with: dgcc serve FOLDER");
  upload(files.map((item) => item.getAsFile()));
};

function caption({ human, counted, counts }) {
  if (human) return `${human.confirmed ? "✓" : "✎"} ${figure(human.count)}`;
  if (!counted || counted.error) return counted ? "!" : "…";
  const before = state.adapted && counts.false?.count !== undefined ? `${figure(counts.false.count)} → ` : "";
  return before + figure(counted.count);
}

onChange(() => {
  for (const photo of inSight) {
    update(cards.get(photo).lastChild, { textContent: caption(photo), className: `badge ${photo.status}` });
  }
});
