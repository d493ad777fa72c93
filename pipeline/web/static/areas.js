// The zones file as a list of areas, {name, polygon}. One without a name is ignored in counts.

import { state } from "./state.js";

const COLOURS = ["#4cc9ff", "#ff7ad9", "#b79bff", "#ff9466", "#5eead4"], GREY = "#aab2bd";
const SHAPE_TOLERANCE = 0.01; // as the server's

export function areas() {
  const { zones = [], ignore = [] } = state.zones.value ?? {};
  const names = [...new Set(zones.map((zone) => zone.name.trim()))];
  return [
    ...zones.map((entry) => {
      const name = entry.name.trim();
      return { ...entry, name, colour: COLOURS[names.indexOf(name) % COLOURS.length] };
    }),
    ...ignore.map((entry) => ({ ...entry, isIgnored: true, colour: GREY })),
  ];
}

/** The size of the picture that the file's corners refer to. */
function frame() {
  const file = state.zones.value;
  return file ? [file.width, file.height] : state.photo.size;
}

export function saveAreas(list) {
  const [width, height] = frame();
  const entries = (ignored) =>
    list.filter((area) => Boolean(area.isIgnored) === ignored).map(({ name, polygon }) => ({ name, polygon }));
  state.zones.set(list.length ? { version: 1, width, height, zones: entries(false), ignore: entries(true) } : null);
}

/** Whether the open photo has the shape of that picture. */
export function zonesFit() {
  if (!state.photo?.size) return false;
  const shapes = [frame(), state.photo.size].map(([width, height]) => width / height);
  return Math.min(...shapes) / Math.max(...shapes) >= 1 - SHAPE_TOLERANCE;
}

export const fromFile = (corner) => corner.map((value, axis) => value * state.photo.size[axis] / frame()[axis]);
export const toFile = (point) =>
  point.map((value, axis) => Math.round(value * frame()[axis] / state.photo.size[axis]));

/** With their `corners` on the open photo. */
export const shownAreas = () =>
  zonesFit() ? areas().map((area) => ({ ...area, corners: area.polygon.map(fromFile) })) : [];

function isInside([x, y], corners) {
  return corners.reduce((inside, [x1, y1], index) => {
    const [x0, y0] = corners.at(index - 1);
    return inside !== ((y0 > y) !== (y1 > y) && x < x0 + (y - y0) * (x1 - x0) / (y1 - y0));
  }, false);
}

/** By name: of the user's marks if there are any, and else the model's. */
export function zoneCounts() {
  const { human, points, counted } = state.photo, shown = shownAreas();
  if (!human) return new Map(Object.entries(counted?.zones ?? {}));
  const counts = new Map(shown.filter((area) => !area.isIgnored).map((area) => [area.name, 0]));
  for (const point of points ?? []) {
    const around = shown.filter((area) => isInside(point, area.corners));
    if (around.some((area) => area.isIgnored)) continue;
    new Set(around.map((area) => area.name)).forEach((name) => counts.set(name, counts.get(name) + 1));
  }
  return counts;
}
