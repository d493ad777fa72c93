// One photo: its marks, where they come from, and what the models count in it.

import { Saved } from "./saved.js";
import { address, ask } from "./server.js";
import { changed, state } from "./state.js";

const tenth = (number) => Math.round(number * 10) / 10;

export class Photo {
  counts = {}; // by `adapted`: {count, zones}, or {error}
  guesses = {}; // by `adapted`: the model's marks
  size = null; // these two arrive when it is first opened
  marking = null;
  error = "";

  constructor(summary) {
    Object.assign(this, summary, { path: `photos/${summary.key}` });
  }

  picture(small = false) {
    return address(`${this.path}/picture`, { small, stamp: this.stamp });
  }

  async load() {
    try {
      if (!this.marking) {
        const { size, annotation, marking } = await ask("GET", this.path);
        if (marking.value) { // the photo may have been replaced by a copy of another size
          const { width, height, points } = marking.value;
          const scaled = points.map(([x, y]) => [x * (size[0] / width), y * (size[1] / height)]);
          Object.assign(marking.value, { width: size[0], height: size[1], points: scaled });
        }
        Object.assign(this, { size, annotation });
        this.marking ??= new Saved(`${this.path}/marking`, marking);
      }
      this.error = "";
    } catch (error) {
      this.error = error.message;
    }
    changed();
  }

  /** The user's own marks in short, also before they are loaded. */
  get own() {
    if (!this.marking) return this.marked;
    const { value } = this.marking;
    return value && { count: value.points.length, confirmed: value.confirmed };
  }

  /** The marks that somebody made, here or in an annotation. */
  get human() {
    return this.own ?? (this.annotated?.placed ? this.annotated : null);
  }

  get status() {
    if (!this.human) return "estimate";
    return !this.human.confirmed ? "draft" : this.own ? "confirmed" : "annotated";
  }

  get isLabel() {
    return Boolean(this.own?.confirmed || this.annotated?.confirmed);
  }

  /** Undefined until they have arrived. */
  get points() {
    if (!this.marking) return undefined;
    return this.marking.value?.points ?? (this.human ? this.annotation : this.guesses[state.adapted]);
  }

  get counted() {
    return this.counts[state.adapted];
  }

  /** A confirmed photo stays so while it is corrected. */
  mark(points, confirmed = this.status === "confirmed") {
    const [width, height] = this.size;
    this.marking.set({ width, height, confirmed, points });
  }

  confirm() {
    this.mark(this.points.map((point) => point.map(tenth)), true);
  }

  holds([x, y]) {
    return x >= 0 && y >= 0 && x < this.size[0] && y < this.size[1];
  }

  /** The nearest place on the photo. */
  clamp(point) {
    return point.map((value, axis) => tenth(Math.min(Math.max(value, 0), this.size[axis] - 0.1)));
  }
}
