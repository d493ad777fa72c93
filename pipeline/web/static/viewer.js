// A canvas that zooms and pans, and turns mouse, fingers and keys into taps and drags.

const SLOP = { mouse: 4, touch: 9 }; // screen pixels that a tap may slip
const REACH = { mouse: 8, touch: 16 }; // and that it may miss by
const MOST_ZOOM = 16, KEY_STEP = 5, MARGIN = 30;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * `paint(context)` draws in screen pixels. `tool()` gives {tap, grab}, which take a point of the
 * photo. `grab` returns {move, drop, cancel}, or nothing to let the drag pan.
 */
export class Viewer {
  size = [1, 1]; // of the photo
  scale = 1;
  offset = [0, 0];
  pointer = null; // where the mouse or the keys' cursor is on the screen
  device = "mouse"; // or "touch" or "keys"
  #isFitted = true;
  #fingers = new Map();
  #press = null; // {start, pans, moved}
  #drag = null;
  #frame = 0;

  constructor(canvas, paint, tool) {
    Object.assign(this, { canvas, paint, tool, screen: [1, 1] });
    new ResizeObserver(() => this.#resize()).observe(canvas);
    canvas.onpointerdown = (event) => this.#down(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#up(event);
    canvas.onpointerleave = () => this.#point(null);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onkeydown = (event) => this.#key(event);
    canvas.onkeyup = (event) => event.key === "Shift" && this.#release("drop");
    canvas.onblur = () => this.device === "keys" && (this.#release("drop"), this.#point(null));
    canvas.addEventListener("touchend", (event) => event.preventDefault()); // no click on a new dialog
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  toPhoto = ([x, y]) => [(x - this.offset[0]) / this.scale, (y - this.offset[1]) / this.scale];
  toScreen = ([x, y]) => [x * this.scale + this.offset[0], y * this.scale + this.offset[1]];

  /** In pixels of the photo. */
  get reach() {
    return (REACH[this.device] ?? REACH.mouse) / this.scale;
  }

  show(size) {
    this.#release("cancel");
    this.size = size;
    this.fit();
  }

  fit() {
    this.#place(0, [0, 0]);
  }

  /** What was at `from` on the screen goes to `to`. */
  zoom(factor, from = this.device === "keys" && this.pointer || middle([0, 0], this.screen), to = from) {
    const scale = this.#allowed(this.scale * factor), [x, y] = this.toPhoto(from);
    this.#place(scale, [to[0] - x * scale, to[1] - y * scale]);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const context = this.canvas.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...this.screen);
    this.paint(context);
  }

  #allowed(scale) {
    const fitting = Math.min(this.screen[0] / this.size[0], this.screen[1] / this.size[1]);
    return clamp(scale, fitting, Math.max(MOST_ZOOM, fitting));
  }

  /** A side that fits is centred, and a longer one cannot leave the screen. */
  #place(scale, offset) {
    this.scale = this.#allowed(scale);
    this.#isFitted = this.scale === this.#allowed(0);
    this.offset = offset.map((value, axis) => {
      const spare = this.screen[axis] - this.size[axis] * this.scale;
      return spare > -0.5 ? spare / 2 : clamp(value, spare - MARGIN, MARGIN);
    });
    this.redraw();
  }

  #resize() {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth || !clientHeight) return;
    this.screen = [clientWidth, clientHeight];
    [this.canvas.width, this.canvas.height] = this.screen.map((side) => Math.round(side * devicePixelRatio));
    this.#place(this.#isFitted ? 0 : this.scale, this.offset);
    this.#draw();
  }

  #at(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #point(place) {
    this.pointer = place;
    this.redraw();
  }

  #release(how) {
    this.#drag?.[how]();
    this.#drag = null;
  }

  #down(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.device = event.pointerType === "touch" ? "touch" : "mouse";
    this.#fingers.set(event.pointerId, this.#at(event));
    this.#release("cancel"); // a second finger turns a drag into a pinch
    this.#press = { start: this.#at(event), pans: event.button > 0 || this.#fingers.size > 1 };
  }

  #move(event) {
    const here = this.#at(event), before = this.#fingers.get(event.pointerId), press = this.#press;
    this.device = event.pointerType === "touch" ? "touch" : "mouse";
    this.#point(here);
    if (!before) return;
    if (!press.moved && !press.pans) {
      if (distance(here, press.start) < SLOP[this.device]) return;
      press.moved = true;
      this.#drag = this.tool().grab?.(this.toPhoto(press.start));
    }
    const other = [...this.#fingers].find(([id]) => id !== event.pointerId)?.[1];
    this.#fingers.set(event.pointerId, here);
    if (this.#drag) this.#drag.move(this.toPhoto(here));
    else if (!other) this.zoom(1, before, here);
    else this.zoom(distance(here, other) / (distance(before, other) || 1), middle(before, other), middle(here, other));
  }

  #up(event) {
    if (!this.#fingers.delete(event.pointerId)) return;
    const isLifted = event.type === "pointerup", { start, moved, pans } = this.#press;
    this.#release(isLifted ? "drop" : "cancel");
    if (isLifted && !moved && !pans) this.tool().tap?.(this.toPhoto(start));
  }

  /** A pinch on a trackpad arrives as a wheel with Ctrl, in small steps. */
  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    this.zoom(Math.exp(-clamp(pixels, -200, 200) / 400), this.#at(event));
  }

  #key(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || event.metaKey || !(arrow || event.key === " ")) return;
    event.preventDefault();
    this.device = "keys";
    const before = this.pointer ?? middle([0, 0], this.screen);
    if (!arrow || !event.shiftKey) this.#release("drop");
    else this.#drag ??= this.tool().grab?.(this.toPhoto(before));
    const goal = before.map((value, axis) => value + (arrow?.[axis] ?? 0) * KEY_STEP * (event.repeat ? 2 : 1));
    this.#point(goal.map((value, axis) => clamp(value, 1, this.screen[axis] - 1)));
    this.zoom(1, goal, this.pointer); // at the edge, the photo moves instead
    if (arrow) this.#drag?.move(this.toPhoto(this.pointer));
    else this.tool().tap?.(this.toPhoto(this.pointer));
  }
}
