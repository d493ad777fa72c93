// Asks for the counts that are missing, one at a time: the open photo's, then those in sight.

import { ask } from "./server.js";
import { changed, onChange, state } from "./state.js";

export const inSight = new Set();
let isBusy = false;

/** After a change of zones, or with `adaptedOnly`, of the adapted model. */
export function recount(adaptedOnly = false) {
  for (const photo of state.photos) {
    photo.counts = adaptedOnly ? { false: photo.counts.false } : {};
    if (adaptedOnly) photo.guesses = { false: photo.guesses.false };
  }
  changed();
}

function wanted() {
  const { photo: open, adapted } = state;
  const needsMarks = open && !open.human && !open.guesses[adapted] && !open.counted?.error;
  if (needsMarks) return [open, adapted, true];
  const photos = [open, ...state.photos.filter((photo) => inSight.has(photo))].filter(Boolean);
  return photos
    .flatMap((photo) => [[photo, adapted, false], [photo, false, false]])
    .find(([photo, model]) => !photo.counts[model]);
}

onChange(async () => {
  const job = !isBusy && wanted();
  if (!job) return;
  const [photo, adapted, marks] = job;
  const { counts, guesses } = photo; // an answer that `recount` has outdated goes to the old ones
  isBusy = true;
  try {
    const { points, ...count } = await ask("GET", `${photo.path}/count`, { query: { adapted, marks } });
    counts[adapted] = count;
    guesses[adapted] ??= points;
  } catch (error) {
    counts[adapted] = { error: error.message };
  }
  isBusy = false;
  changed();
});
