// Draws the photo, its zones and its marks.

import { shownAreas } from "./areas.js";
import { figure } from "./dom.js";
import { state } from "./state.js";
import { BRUSH, dragged, nearest, spacing } from "./tools.js";

const UNSURE = "#ffc53d", SURE = "#3ddc84", DARK = "#0b0d10";
const sprites = new Map();

export function paint(context, viewer, image, counts) {
  const { photo, tool, heat, outline } = state;
  if (!photo?.size) return;
  if (image) context.drawImage(image, ...viewer.offset, ...photo.size.map((side) => side * viewer.scale));
  const areas = (dragged.areas ?? shownAreas()).map((area) => ({ ...area, corners: area.corners.map(viewer.toScreen) }));
  areas.forEach((area) => paintArea(context, area, tool === "zone"));
  const points = heat ? null : dragged.points ?? photo.points;
  if (points) paintMarks(context, viewer, points, photo.human?.confirmed ? SURE : UNSURE);
  areas.forEach((area) => paintLabel(context, area, counts.get(area.name)));
  if (outline.length) paintOutline(context, outline.map(viewer.toScreen), viewer.pointer);
  if (viewer.pointer) paintPointer(context, viewer, points);
}

/** Copying one small picture to whole pixels is far quicker than filling thousands of circles. */
function paintMarks(context, viewer, points, colour) {
  const room = Math.min(spacing(state.photo) / 6, Math.max(...viewer.size) / 160); // heads must show
  const radius = Math.min(Math.max(room * viewer.scale, 1.5), 5);
  const dot = sprite(Math.round(2 * radius * devicePixelRatio) / 2, colour);
  const scale = viewer.scale * devicePixelRatio, { width, height } = context.canvas;
  const [left, top] = viewer.offset.map((value) => value * devicePixelRatio - dot.width / 2);
  context.save();
  context.resetTransform();
  for (const point of points) {
    const x = Math.round(point[0] * scale + left), y = Math.round(point[1] * scale + top);
    if (x > -dot.width && y > -dot.width && x < width && y < height) context.drawImage(dot, x, y);
  }
  context.restore();
}

function sprite(radius, colour) {
  const key = radius + colour;
  if (!sprites.has(key)) {
    const side = 2 * Math.ceil(1.4 * radius), context = new OffscreenCanvas(side, side).getContext("2d");
    disc(context, [side / 2, side / 2], 1.35 * radius, DARK);
    disc(context, [side / 2, side / 2], radius, colour);
    sprites.set(key, context.canvas.transferToImageBitmap());
  }
  return sprites.get(key);
}

function paintArea(context, { corners, colour, isIgnored }, hasHandles) {
  const path = through(corners);
  path.closePath();
  context.fillStyle = isIgnored ? `${DARK}88` : `${colour}22`;
  context.fill(path);
  stroke(context, path, colour);
  if (hasHandles) corners.forEach((corner) => handle(context, corner, colour));
}

/** Above the highest corner, where it hides none of the zone's heads. */
function paintLabel(context, { corners, colour, name, isIgnored }, count) {
  const short = isIgnored ? "ignored" : name.length > 24 ? `${name.slice(0, 23)}…` : name;
  const text = isIgnored || count === undefined ? short : `${short} · ${figure(count)}`;
  context.font = "600 13px system-ui, sans-serif";
  const width = context.measureText(text).width + 14;
  const [x, y] = corners.reduce((top, corner) => (corner[1] < top[1] - 1 ? corner : top));
  const { clientWidth } = context.canvas;
  const left = x > clientWidth + 1 ? x : Math.min(x, clientWidth - width), top = y < 30 ? y + 8 : y - 30;
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(left, top, width, 22, 6);
  context.fill();
  context.fillStyle = DARK;
  context.fillText(text, left + 7, top + 15.5);
}

function paintOutline(context, corners, pointer) {
  stroke(context, through(pointer ? [...corners, pointer] : corners), "white");
  corners.forEach((corner, index) => handle(context, corner, index ? "white" : SURE));
}

/** Rings what a click would hit. The keys' cursor is a cross. */
function paintPointer(context, viewer, points) {
  const path = new Path2D(), [x, y] = viewer.pointer;
  if (points && state.tool === "erase") path.arc(x, y, BRUSH, 0, 2 * Math.PI);
  const hit = points && state.tool === "mark" && points[nearest(points, viewer.toPhoto([x, y]), viewer.reach)];
  if (hit) path.arc(...viewer.toScreen(hit), 10, 0, 2 * Math.PI);
  if (viewer.device === "keys") {
    path.addPath(through([[x - 14, y], [x + 14, y]]));
    path.addPath(through([[x, y - 14], [x, y + 14]]));
  }
  stroke(context, path, "white");
}

function through(corners) {
  const path = new Path2D();
  corners.forEach((corner) => path.lineTo(...corner));
  return path;
}

/** With a dark rim, to show on any photo. */
function stroke(context, path, colour) {
  for (const [lineWidth, strokeStyle] of [[4, `${DARK}99`], [2, colour]]) {
    Object.assign(context, { lineWidth, strokeStyle, lineJoin: "round" }).stroke(path);
  }
}

function handle(context, corner, colour) {
  disc(context, corner, 7.5, DARK);
  disc(context, corner, 6, colour);
}

function disc(context, [x, y], radius, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}
