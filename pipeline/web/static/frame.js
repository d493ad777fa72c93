// The open photo's count, and confirming it.

import { $, figure, plural, update } from "./dom.js";
import { step } from "./gallery.js";
import { onChange, state } from "./state.js";

const BADGES = { estimate: "Estimate", draft: "Draft", confirmed: "Confirmed", annotated: "Annotated" };

$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#confirm").onclick = () => (state.photo.human?.confirmed ? step(1) : state.photo.confirm());
$("#clear").onclick = () => state.photo.mark([], false);
$("#reset").onclick = () => state.photo.marking.set(null);
$("#unconfirm").onclick = () => state.photo.mark(state.photo.points, false);

function estimates({ counts, human, annotated, status }) {
  const [before, after] = [counts.false, state.adapted && counts.true].map((c) => c?.count !== undefined && figure(c.count, 1));
  return [
    before && after && `The model counts ${before} before adapting, and ${after} after.`,
    before && !state.adapted && human && `The model counts ${before}.`,
    human && state.photo.counted?.error,
    annotated && `${annotated.file} has ${figure(annotated.count)}${annotated.placed ? "" : ", with no heads marked"}.`,
    status === "estimate" && "Correct the marks, then confirm them.",
    status === "draft" && "These marks are saved, and become a label when you confirm them.",
  ].filter(Boolean).join(" ");
}

function confirming({ points, human }) {
  if (human?.confirmed) return "Next photo";
  if (!points) return "Confirm";
  return points.length ? `Confirm ${plural(points.length, "mark")}` : "Confirm that nobody is here";
}

onChange(() => {
  const { photo, photos } = state;
  if (!photo) return;
  const { human, points, status } = photo, count = human?.count ?? photo.counted?.count;
  const isLast = photo === photos.at(-1);
  update("#name", { textContent: photo.name, title: photo.name });
  update("#count", { textContent: count === undefined ? "–" : figure(count, human ? 0 : 1) });
  update("#unit", { textContent: human ? "marked" : "people" });
  update("#state", { textContent: BADGES[status], className: `badge ${status}` });
  update("#estimates", { textContent: estimates(photo) });
  update("#confirm", { textContent: confirming(photo), disabled: human?.confirmed ? isLast : !points });
  $("#confirm").classList.toggle("primary", !human?.confirmed);
  $("#previous").disabled = photo === photos[0];
  $("#next").disabled = isLast;
  $("#clear").disabled = !points?.length;
  $("#reset").disabled = !photo.marking?.value;
  $("#unconfirm").disabled = status !== "confirmed" || !points;
});
