// Edits go to the server one after another, and count as saved only once it has answered.

import { post, randomWord, Refused } from "./api.js";
import { byId, counted, toast } from "./dom.js";

const tab = randomWord();
const stacks = { undo: [], redo: [] };
let line = Promise.resolve();
let waiting = 0;

/** Tells of "progress", of a "refused" edit, and of a step that was "reverted". */
export const news = new EventTarget();
export const tell = (name, detail) => news.dispatchEvent(new CustomEvent(name, { detail }));
export const isSaving = () => waiting > 0;

export async function settled() {
  while (waiting) await line;
}

export function remember(steps, seen) {
  stacks.undo = steps.map((step) => ({ steps: [step], seen }));
  show();
}

/**
 * `edit.seen` says how old the data is that the person saw. `place` comes back on undoing, and
 * edits of one `group` in a row are undone together.
 */
export function save(photo, edit, { place, group } = {}) {
  return inTurn(async () => {
    const { step } = await send(`photos/${photo}`, edit);
    const last = stacks.undo.at(-1);
    if (group && last?.group === group) last.steps.push(step);
    else stacks.undo.push({ steps: [step], seen: 0, place, group });
    stacks.redo = [];
  }, place);
}

export const undo = () => revert("undo", "redo");
export const redo = () => revert("redo", "undo");

function revert(from, to) {
  return inTurn(async () => {
    const entry = stacks[from].pop();
    if (!entry) return toast(`There is nothing to ${from}.`);
    const steps = [];
    let answer;
    for (const step of entry.steps.toReversed()) {
      answer = await send("revert", { step, undo: from === "undo", seen: entry.seen });
      steps.push(answer.step);
    }
    stacks[to].push({ ...entry, steps, group: null });
    tell("reverted", { ...answer, place: entry.place });
  });
}

function inTurn(work, place) {
  waiting += 1;
  show("Saving…");
  line = line.then(work).then(
    () => finish("Saved", "added"),
    (error) => {
      toast(error.message);
      finish("Not saved", "error");
      tell("refused", place);
    },
  );
  return line;
}

function finish(text, tone) {
  waiting -= 1;
  if (waiting) show("Saving…");
  else show(text, tone);
}

/** An edit that could not be written is kept, and stops all others, until it has been. */
async function send(path, body) {
  for (;;) {
    try {
      const answer = await post(path, { ...body, tab });
      tell("progress", answer);
      return answer;
    } catch (error) {
      if (error instanceof Refused && [400, 409].includes(error.status)) throw error;
      await askToRetry(error);
    }
  }
}

function askToRetry(error) {
  show("Not saved", "error");
  byId("trouble-cause").textContent = `Waiting to be saved: ${counted(waiting, "edit")}. ${error.message}`;
  byId("trouble").showModal();
  byId("retry").onclick = () => byId("trouble").close();
  return new Promise((resolve) => (byId("trouble").onclose = resolve));
}

function show(text = "", tone = "") {
  Object.assign(byId("saved"), { textContent: text, className: text && `tag ${tone}` });
  for (const name in stacks) byId(name).disabled = !stacks[name].length;
}
