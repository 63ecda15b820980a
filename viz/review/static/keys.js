// One table both binds a view's keys and lists them, so that the list is always true.

import { byId, el, fill } from "./dom.js";

const SHOWN = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓",
  Escape: "Esc", Delete: "Del", PageUp: "PgUp", PageDown: "PgDn",
};
const MAC = navigator.platform.startsWith("Mac");
let bound = [];
let isTyping = () => false;

/**
 * Each binding has `keys`, what it `does`, and `run`, which gets the key. Without `run` it is only
 * listed. It works while `typing` or `repeats` when held only if it says so; `also` is not listed.
 */
export function bind(bindings, typing) {
  [bound, isTyping] = [bindings, typing];
  const listed = bindings.filter((binding) => binding.does);
  const row = ({ keys, does }) => [el("dt", {}, keys.map(keyCap)), el("dd", {}, does)];
  fill(byId("keys"), listed.flatMap(row));
}

const keyCap = (key) => el("kbd", {}, SHOWN[key] ?? (MAC ? key.replace("Ctrl+", "⌘") : key));

function nameOf(event) {
  const letter = /^\p{L}$/u.test(event.key);
  const key = event.key === " " ? "Space" : letter ? event.key.toUpperCase() : event.key;
  const shift = event.shiftKey && (letter || key.length > 1);
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${key}`;
}

addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || byId("trouble").open) return;
  const name = nameOf(event);
  if (event.target.matches?.("a, button, [type=checkbox]") && ["Enter", "Space"].includes(name)) return;
  const binding = bound.find(({ keys, also = [], run }) => run && [...keys, ...also].includes(name));
  if (!binding || (isTyping() && !binding.typing)) return;
  event.preventDefault();
  if (!event.repeat || binding.repeats) binding.run(name);
});

export const inField = () => document.activeElement.matches("input:not([type=checkbox]), textarea, select");
