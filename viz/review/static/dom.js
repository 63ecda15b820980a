// Building the page. Strings only ever become text nodes, so users' text is never markup.

export const byId = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An element such as "p.soft", with these properties. Children that are false are left out. */
export function el(name, properties, ...children) {
  const [tagName, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tagName), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const tag = (text, tone) => el(tone ? `span.tag.${tone}` : "span.tag", {}, text);

/** A button that leaves the focus where it is, so that keys go on working after a click. */
export function button(text, action, { key, ...properties } = {}) {
  const onmousedown = (event) => event.preventDefault();
  const hint = key && el("kbd", {}, key);
  return el("button", { onclick: () => action(), onmousedown, ...properties }, text, hint);
}

/** A menu of [value, text] pairs. */
export function menu(name, options, value, onchange) {
  const choices = options.map(([value, text]) => el("option", { value }, text));
  const select = el("select", { ariaLabel: name, onchange: () => onchange(select.value) }, choices);
  select.value = value;
  return select;
}

export function labelTags(label) {
  const score = label.score === null ? "" : ` ${label.score.toFixed(2)}`;
  return [label.ignore && tag("ignored"), label.model_labelled && tag(`model${score}`, "model")];
}

let hiding;
export function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => (byId("toast").hidden = true), 2000 + 50 * text.length);
}
