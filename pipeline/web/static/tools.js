// What a tap and a drag do with each tool.

import { areas, fromFile, saveAreas, shownAreas, toFile, zonesFit } from "./areas.js";
import { changed, state } from "./state.js";
import { distance } from "./viewer.js";

export const BRUSH = 22; // the eraser's radius on the screen
const CROWDED = 16; // screen pixels between marks, below which every drag would hit one

/** The marks or areas in the middle of a drag. They are saved when it ends. */
export const dragged = { points: null, areas: null };

/** The index of the nearest point within reach, or -1. */
export function nearest(points, place, reach) {
  let best = -1;
  points.forEach((point, index) => {
    if (Math.abs(point[0] - place[0]) > reach) return;
    const away = distance(point, place);
    if (away <= reach) [best, reach] = [index, away];
  });
  return best;
}

/** The pixels from mark to mark, if they were spread evenly. */
export const spacing = ({ size, points }) => Math.sqrt(size[0] * size[1] / (points.length || 1));

function drag(kind, move, save) {
  const cancel = () => { dragged[kind] = null; changed(); };
  return {
    move(place) { dragged[kind] = move(place); },
    drop() { save(dragged[kind]); cancel(); },
    cancel,
  };
}

const marker = (viewer, photo) => ({
  tap(place) {
    const index = nearest(photo.points, place, viewer.reach);
    if (index >= 0) photo.mark(photo.points.toSpliced(index, 1));
    else if (photo.holds(place)) photo.mark([...photo.points, photo.clamp(place)]);
  },
  grab(start) {
    const { points } = photo, index = nearest(points, start, viewer.reach);
    if (index < 0 || spacing(photo) * viewer.scale < CROWDED) return null;
    const moved = (place) => points[index].map((value, axis) => value + place[axis] - start[axis]);
    return drag("points", (place) => points.with(index, photo.clamp(moved(place))), (all) => photo.mark(all));
  },
});

function eraser(viewer, photo) {
  const radius = BRUSH / viewer.scale;
  const save = (left) => left.length < photo.points.length && photo.mark(left);
  function without(points, [x0, y0], [x1, y1]) { // those along a stroke
    const dx = x1 - x0, dy = y1 - y0;
    return points.filter(([x, y]) => {
      const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0), 1);
      return Math.hypot(x - x0 - along * dx, y - y0 - along * dy) > radius;
    });
  }
  return {
    tap: (place) => save(without(photo.points, place, place)),
    grab: (last) => drag("points", (place) => without(dragged.points ?? photo.points, last, last = place), save),
  };
}

const outliner = (viewer, photo, finish) => ({
  tap(place) {
    const { outline } = state, corner = photo.clamp(place);
    const index = nearest(outline, corner, 1.5 * viewer.reach);
    if (index < 0) changed({ outline: [...outline, corner] });
    else if (index === 0 || index === outline.length - 1) finish();
  },
  grab(start) {
    const shown = shownAreas();
    for (const [which, area] of shown.entries()) {
      const index = nearest(area.corners, start, 1.5 * viewer.reach);
      if (index < 0) continue;
      return drag("areas", (place) => {
        const polygon = area.polygon.with(index, toFile(photo.clamp(place)));
        return shown.with(which, { ...area, polygon, corners: polygon.map(fromFile) });
      }, saveAreas);
    }
    return null;
  },
});

export function addOutline(properties) {
  saveAreas([...areas(), { ...properties, polygon: state.outline.map(toFile) }]);
}

/** Marks are edited only while they can be seen. */
export function activeTool(viewer, finishOutline) {
  const { tool, photo, heat } = state;
  if (tool === "zone" && zonesFit()) return outliner(viewer, photo, finishOutline);
  if (!photo?.points || heat) return {};
  return { mark: marker, erase: eraser }[tool]?.(viewer, photo) ?? {};
}
