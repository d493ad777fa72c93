// The photo with its toolbar.

import { zoneCounts, zonesFit } from "./areas.js";
import { $, $$, toast, update } from "./dom.js";
import { paint } from "./painting.js";
import { address } from "./server.js";
import { changed, onChange, state } from "./state.js";
import { activeTool } from "./tools.js";
import { Viewer } from "./viewer.js";
import { finishOutline } from "./zones.js";

const ZOOM_STEP = 1.6;
const TAP = matchMedia("(pointer: coarse)").matches ? "Tap" : "Click";
const HINTS = {
  mark: `${TAP} a head to mark it. ${TAP} a mark to remove it, or drag it.`,
  erase: "Drag over marks to wipe them away.",
  zone: `${TAP} corners around where heads appear, or drag a corner.`,
  pan: "Drag to look around.",
  heat: "Where the model sees heads. Choose Mark to edit.",
};

let shown = null, counts = new Map();
const viewer = new Viewer(
  $("canvas"),
  (context) => paint(context, viewer, (state.heat && heatmap.image) || picture.image, counts),
  () => activeTool(viewer, finishOutline),
);

/** Holds the image at the latest address, once it is decoded. */
class Layer {
  async load(source) {
    if (source === this.source) return;
    Object.assign(this, { source, image: null, failed: false });
    if (!source) return;
    const image = Object.assign(new Image(), { src: source });
    const failed = await image.decode().then(() => false, () => true);
    if (source === this.source) Object.assign(this, { failed, image: failed ? null : image });
    changed();
  }
}
const picture = new Layer(), heatmap = new Layer();

function chooseTool(tool) {
  if (tool === "zone" && state.photo.size && !zonesFit()) return toast($("#zones-note").textContent);
  changed({ tool, heat: state.heat && tool === "zone", outline: tool === "zone" ? state.outline : [] });
}

/** Undo follows the tool: it is for the zones, or for the open photo's marks. */
const edited = () => (state.tool === "zone" ? state.zones : state.photo.marking);

for (const button of $$("[data-tool]")) button.onclick = () => chooseTool(button.dataset.tool);
$("#draw").onclick = () => {
  chooseTool("zone");
  $("#stage").scrollIntoView({ behavior: "smooth", block: "nearest" });
  $("canvas").focus({ preventScroll: true });
};
$("#undo").onclick = () => (state.outline.length ? changed({ outline: state.outline.slice(0, -1) }) : edited().undo());
$("#redo").onclick = () => edited().redo();
$("#heat").onclick = () => changed({ heat: !state.heat });
$("#closer").onclick = () => viewer.zoom(ZOOM_STEP);
$("#further").onclick = () => viewer.zoom(1 / ZOOM_STEP);
$("#fit").onclick = () => viewer.fit();

function veil({ error, points, counted }) {
  if (error || picture.failed) return error || counted?.error || "The photo cannot be shown. Reload the page.";
  if (state.heat) return heatmap.failed ? "There is no heat map." : heatmap.image ? "" : "Drawing the heat map…";
  return points ? "" : counted?.error ?? "Counting…";
}

onChange(() => {
  const { photo, tool, heat, adapted, outline, zones } = state;
  if (!photo) return;
  if (photo.size && shown !== photo) {
    viewer.show((shown = photo).size);
    $("#view").style.setProperty("--shape", photo.size[0] / photo.size[1]);
  }
  picture.load(photo.picture());
  heatmap.load(heat && address(`${photo.path}/heatmap`, { adapted, model: state.model, zones: zones.revision }));
  counts = zoneCounts();
  viewer.redraw();

  const mode = heat && tool !== "zone" ? "heat" : tool;
  for (const button of $$("[data-tool]")) button.ariaPressed = button.dataset.tool === mode;
  $("#heat").ariaPressed = heat;
  $("#undo").disabled = !outline.length && !edited()?.past.length;
  $("#redo").disabled = !edited()?.future.length;
  $("canvas").className = mode;
  update("#veil", { textContent: veil(photo), hidden: !veil(photo) });
  update("#hint", { textContent: HINTS[mode], hidden: outline.length > 0 });
});
