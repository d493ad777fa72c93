// Shortcuts, which press the page's buttons. The viewer has the keys of its cursor.

import { $ } from "./dom.js";
import { step } from "./gallery.js";
import { state } from "./state.js";

const BUTTONS = {
  1: "[data-tool=mark]", 2: "[data-tool=erase]", 3: "[data-tool=zone]", 4: "[data-tool=pan]",
  "+": "#closer", "=": "#closer", "-": "#further", 0: "#fit", h: "#heat", "?": "#help",
  n: "#next", arrowright: "#next", p: "#previous", arrowleft: "#previous", escape: "#abandon",
};
const IN_THE_LIST = { arrowdown: "#next", arrowup: "#previous" };

function enter() {
  if (state.tool === "zone") return $("#finish").click();
  if (!state.photo.points) return;
  if (!state.photo.human?.confirmed) state.photo.confirm();
  step(1);
}

// After a click, Enter confirms the photo, and does not press that button again.
document.addEventListener("click", ({ target, detail }) => {
  if (detail && target.closest("main button") && !$("dialog[open]")) $("canvas").focus({ preventScroll: true });
});

document.onkeydown = (event) => {
  const { target, shiftKey } = event, key = event.key.toLowerCase();
  if (!state.photo || event.defaultPrevented || event.altKey || $("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox])")) return;
  const button = event.ctrlKey || event.metaKey
    ? { z: shiftKey ? "#redo" : "#undo", y: "#redo" }[key]
    : BUTTONS[key] ?? (target.closest("#photos") && IN_THE_LIST[key]);
  if (button) $(button).click();
  else if (key === "enter" && !event.repeat && target.matches("body, canvas")) enter();
  else return;
  event.preventDefault();
};
