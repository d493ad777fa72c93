// Builds elements from text, never from markup, so that users' names stay text.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Sets the properties that differ, so that a screen reader repeats nothing. */
export function update(target, properties) {
  const node = typeof target === "string" ? $(target) : target;
  for (const [name, value] of Object.entries(properties)) {
    if (node[name] !== value) node[name] = value;
  }
}

export function toast(text) {
  const note = element("p", { onclick: () => note.remove() }, text);
  $("#toasts").replaceChildren(...$$("#toasts p").filter((p) => p.textContent !== text).slice(-2), note);
  setTimeout(() => note.remove(), 10000);
}

export const figure = (number, digits = 0) =>
  number.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const plural = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
