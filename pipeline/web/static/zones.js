// The list of zones, and naming a new one.

import { areas, saveAreas, zoneCounts, zonesFit } from "./areas.js";
import { $, $$, element, figure, update } from "./dom.js";
import { changed, onChange, state } from "./state.js";
import { addOutline } from "./tools.js";

export function finishOutline() {
  if (state.outline.length < 3) return;
  const names = new Set(areas().map((area) => area.name));
  let number = 1;
  while (names.has(`Zone ${number}`)) number++;
  $("#zone-name").value = `Zone ${number}`;
  $("#naming").showModal();
  $("#zone-name").select();
}

$("#finish").onclick = finishOutline;
$("#abandon").onclick = () => changed({ outline: [] });
$("#naming form").onsubmit = ({ submitter: { value } }) => {
  if (!value) return;
  addOutline(value === "zone" ? { name: $("#zone-name").value.trim() } : { isIgnored: true });
  changed({ outline: [] });
};

function row({ name, colour, isIgnored }, index) {
  function replace(...others) {
    saveAreas(areas().toSpliced(index, 1, ...others));
    changed({ tool: "zone" }); // whose Undo takes it back
  }
  const swatch = element("i", { className: "swatch" });
  swatch.style.background = colour;
  const onchange = ({ target }) => replace({ ...areas()[index], name: target.value.trim() });
  const label = isIgnored
    ? element("span", { className: "quiet" }, "Ignored area")
    : element("input", { value: name, maxLength: 100, ariaLabel: "Rename the zone", onchange });
  const ariaLabel = `Delete ${isIgnored ? "the ignored area" : name}`;
  const cross = $("#guide svg").cloneNode(true);
  const remove = element("button", { className: "plain", ariaLabel, onclick: () => replace() }, cross);
  return element("li", { className: "row" }, swatch, label, element("b"), remove);
}

function note() {
  const file = state.zones.value;
  if (!file) return "Count a gate, a queue or a stand by itself, or ignore a poster.";
  if (zonesFit() || !state.photo.size) return `Saved in ${state.folder.zonesFile}`;
  return `These zones were drawn on a view of another shape, ${file.width} × ${file.height}, and do not apply here.`;
}

let listed;
onChange(() => {
  const { photo, zones, outline } = state;
  if (!photo) return;
  const all = areas(), counts = zoneCounts();
  if (listed !== zones.value) $("#zones").replaceChildren(...all.map(row));
  listed = zones.value;
  $$("#zones b").forEach((cell, index) => {
    const count = all[index].isIgnored ? undefined : counts.get(all[index].name);
    cell.textContent = count === undefined ? "" : figure(count, photo.human ? 0 : 1);
  });
  update("#zones-note", { textContent: note() });
  $("#zones-file").hidden = !zones.value;
  $("#draw").disabled = !zonesFit();
  $("#drawing").hidden = !outline.length;
  $("#finish").disabled = outline.length < 3;
});
