// Starts adapting, follows it, and shows what came of it.

import { recount } from "./counting.js";
import { $, element, figure, plural, toast, update } from "./dom.js";
import { allSaved } from "./saved.js";
import { ask } from "./server.js";
import { changed, onChange, state } from "./state.js";

const POLL_MS = 700;
let status = { share: null, error: "", outcome: null }, timer;

export async function follow(method = "GET") {
  const wasRunning = status.share !== null;
  try {
    status = await ask(method, "adaptation");
  } catch (error) {
    status = { ...status, error: error.message };
    if (error.status === 409) return follow(); // another window has started it
  }
  if (status.outcome && status.outcome.file !== state.model) {
    showOutcome(status.outcome);
    if (wasRunning) toast(status.outcome.summary); // its panel may be out of sight
  }
  clearTimeout(timer);
  if (status.share !== null) timer = setTimeout(follow, POLL_MS);
  changed();
}

function showOutcome({ file, summary, checks }) {
  const rows = checks.map(({ name, truth, before, after }) =>
    element("tr", {}, ...[name, figure(truth), figure(before, 1), figure(after, 1)].map((text) =>
      element("td", { title: text }, text))));
  $("#checks tbody").replaceChildren(...rows);
  $("#checks").hidden = !rows.length;
  $("#summary").textContent = summary;
  $("#model-file").textContent = file;
  const error = (when) => checks.reduce((sum, check) => sum + Math.abs(check[when] - check.truth), 0);
  changed({ model: file, adapted: !checks.length || error("after") < error("before") });
  recount(true);
}

$("#adapt").onclick = () => allSaved().then(() => follow("POST"));
$("#stop").onclick = () => follow("DELETE");
$("#use-adapted").onchange = ({ target }) => changed({ adapted: target.checked });

onChange(() => {
  const { share, error, outcome } = status, isRunning = share !== null;
  const labels = state.photos.filter((photo) => photo.isLabel).length;
  const drafts = state.photos.filter((photo) => photo.status === "draft").length;
  const note = isRunning
    ? "Training takes a few minutes. You can go on working."
    : `Confirm a few photos, empty and full. About ten is good.${drafts ? ` Not confirmed yet: ${plural(drafts, "draft")}.` : ""}`;
  update("#adapt-note", { textContent: note });
  update("#adapt", {
    textContent: labels ? `Adapt${outcome ? " again" : ""} on ${plural(labels, "photo")}` : "Adapt",
    disabled: !labels,
    hidden: isRunning,
  });
  $("#adapting").hidden = !isRunning;
  if (share) $("progress").value = share;
  else $("progress").removeAttribute("value"); // it sways until training starts
  update("#adapt-error", { textContent: error });
  $("#outcome").hidden = !outcome;
  $("#use-adapted").checked = state.adapted;
});
