// A value with undo, of which each change goes to the server at once.

import { toast } from "./dom.js";
import { ask } from "./server.js";
import { changed } from "./state.js";

const REFUSED = [404, 413, 422], CONFLICT = 409, RETRY_MS = 2000, MOST_STEPS = 500;

export const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export const allSaved = () => Promise.all([...unsaved].map((saved) => saved.saving));

/** Values are replaced and never altered, so that history can share their parts. */
export class Saved {
  past = [];
  future = [];
  fault = ""; // why saving fails for now

  constructor(path, { value, revision }, onSaved = () => {}) {
    Object.assign(this, { path, value, revision, onSaved, stored: value });
  }

  set(value) {
    this.past = [...this.past.slice(-MOST_STEPS), this.value];
    this.future = [];
    this.#become(value);
  }

  undo() {
    this.#step(this.past, this.future);
  }

  redo() {
    this.#step(this.future, this.past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.value);
    this.#become(from.pop());
  }

  #become(value) {
    this.value = value;
    if (!unsaved.has(this)) {
      unsaved.add(this);
      this.saving = this.#save();
    }
    changed();
  }

  async #save() {
    while (this.value !== this.stored) {
      try {
        await this.#send(this.value);
        this.fault = "";
      } catch (error) {
        if (error.message !== this.fault) toast(error.message);
        if (REFUSED.includes(error.status)) {
          this.past.length = Math.max(0, this.past.lastIndexOf(this.stored));
          this.value = this.stored;
        } else {
          this.fault = error.message;
          changed();
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    }
    this.fault = "";
    unsaved.delete(this);
    this.onSaved();
    changed();
  }

  async #send(value) {
    try {
      ({ revision: this.revision } = await ask("PUT", this.path, { json: { value, revision: this.revision } }));
      this.stored = value;
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      const theirs = await ask("GET", this.path);
      this.past.push(this.value);
      Object.assign(this, theirs, { stored: theirs.value });
      toast(`${error.message} You now see that version, and Undo brings back yours.`);
    }
  }
}
