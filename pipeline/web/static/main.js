// Loads the folder, and keeps the header current. Each other part of the page has its own module.

import { follow } from "./adapting.js";
import { recount } from "./counting.js";
import { $, $$, element, plural, update } from "./dom.js";
import "./frame.js";
import { list, open } from "./gallery.js";
import "./keys.js";
import { Saved, unsaved } from "./saved.js";
import { ask } from "./server.js";
import "./stage.js";
import { changed, onChange, state } from "./state.js";

const notice = (text) => $("#notices").append(element("li", {}, text));

$("#help").onclick = () => $("#guide").showModal();

onChange(() => {
  const { photo, uploads, folder } = state;
  const isFailing = [...unsaved].some((saved) => saved.fault);
  const saving = isFailing ? "Not saved; trying again" : unsaved.size ? "Saving…" : photo ? "Saved" : "";
  update("#saving", {
    textContent: uploads && !isFailing ? `Adding ${plural(uploads, "photo")}…` : saving,
    className: isFailing ? "fault" : "quiet",
  });
  $("main").hidden = !photo;
  $("#welcome").hidden = Boolean(photo) || !folder.folder;
});

try {
  const zones = ask("GET", "zones").catch((error) => {
    notice(error.message);
    return { value: null, revision: "" };
  });
  const { photos, notices, ...folder } = await ask("GET", "folder");
  await follow();
  changed({ folder, zones: new Saved("zones", await zones, recount) });
  $$(".folder").forEach((node) => update(node, { textContent: folder.folder, title: folder.folder }));
  notices.forEach(notice);
  photos.forEach(list);
  open(state.photos.find(({ key }) => location.hash === `#${key}`) ?? state.photos[0]);
} catch (error) {
  notice(error.message);
}
