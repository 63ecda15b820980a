// The frame around the three views: which one shows, what is left, and undo.

import { get, link } from "./api.js";
import { button, byId, count, el, fill, toast } from "./dom.js";
import { gridView } from "./grid.js";
import { bind } from "./keys.js";
import { photoView } from "./photo.js";
import { queueView } from "./queue.js";
import { isSaving, news, redo, remember, undo } from "./saving.js";

const VIEWS = { queue: queueView, grid: gridView, photo: photoView };
const EVERYWHERE = [
  { keys: ["Ctrl+Z"], does: "Undo", run: undo },
  { keys: ["Ctrl+Y"], also: ["Ctrl+Shift+Z"], does: "Redo", run: redo },
];

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
const about = await get("about");
let view = null;
let list = "#grid";
let notesShown = 0;

function route(event) {
  const [given, fields] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, given) ? given : about.open ? "queue" : "grid";
  if (event) rememberPlace(new URL(event.oldURL).hash);
  view?.leave();
  for (const each in VIEWS) byId(`to-${each}`).ariaCurrent = each === name ? "page" : null;
  document.activeElement.blur();
  const parts = [fill(document.querySelector("main")), fill(byId("side"))];
  const goBack = () => (location.hash = list);
  view = VIEWS[name](Object.fromEntries(new URLSearchParams(fields)), about, ...parts, goBack);
  bind([...view.keys, ...EVERYWHERE], view.isTyping);
}

/** Each tab leads back to where its view was left. */
function rememberPlace(hash) {
  const name = hash.slice(1).split("?")[0];
  if (!Object.hasOwn(VIEWS, name)) return;
  byId(`to-${name}`).href = hash;
  if (name !== "photo") list = hash;
}

function showProgress(progress) {
  const { findings, open, unconfirmed } = progress;
  fill(byId("left"),
    findings > 0 && [el("b", {}, count(open)), ` of ${count(findings)} findings left`],
    findings > 0 && unconfirmed > 0 && " · ",
    unconfirmed > 0 && [el("b", {}, count(unconfirmed)), " model-labelled"],
  );
  showNotes(progress.notes);
  view?.progress?.(progress);
}

function showNotes(notes) {
  if (notes.length <= notesShown) return;
  notesShown = notes.length;
  const lines = notes.map((note) => el("p", {}, note[0].toUpperCase() + note.slice(1)));
  fill(byId("notes"), el("div", {}, lines), button("Close", () => (byId("notes").hidden = true)));
  byId("notes").hidden = false;
}

news.addEventListener("progress", ({ detail }) => showProgress(detail));
news.addEventListener("refused", ({ detail }) => view.refused?.(detail));
news.addEventListener("reverted", ({ detail }) => {
  // What was undone is always shown.
  if (!view.reverted?.(detail)) location.hash = link("photo", { photo: detail.photo, key: detail.keys[0] });
});
addEventListener("hashchange", route);
addEventListener("beforeunload", (event) => {
  if (isSaving() || view.hasUnsaved?.()) event.preventDefault();
});
for (const [id, onclick] of Object.entries({ undo, redo })) {
  Object.assign(byId(id), { onclick, onmousedown: (event) => event.preventDefault() });
}

document.title = `Label review: ${about.title}`;
Object.assign(byId("title"), { textContent: about.title, title: `Saved in ${about.out}` });
remember(about.undoable, about.seen);
showProgress(about);
route();
