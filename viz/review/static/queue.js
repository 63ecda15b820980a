// The queue: one case at a time, and one key for each decision.
// Its keys print nothing, so that any letter can begin a correction.

import { link } from "./api.js";
import { finished, heading, labelPanel, photoLink, suggestionHeading } from "./case.js";
import { button, count, el, fill, toast } from "./dom.js";
import { save } from "./saving.js";
import * as verdicts from "./verdicts.js";
import { Walk } from "./walk.js";

export function queueView({ at, visit, ...given }, about, main, side) {
  const usual = about.findings || !about.unconfirmed ? { finding: "*" } : { state: "model" };
  const walk = new Walk(Object.keys(given).length ? given : usual, visit);
  const field = el("textarea.text", { rows: 1, dir: "auto", spellcheck: false, ariaLabel: "Text", placeholder: "No text" });
  const [top, frame, before, proposal, actions] = ["div", "div.frame", "div", "div.row", "div.row"].map((name) => el(name));
  const screen = [top, frame, el("div.texts", {}, before, el("div.panel", {}, proposal, field)), actions];
  let item = null;
  let typing = false;
  let turn = 0; // An answer that comes after the person has moved on is dropped.

  function show(next) {
    item = next;
    turn += 1;
    typing = false;
    if (!item) return fill(main, finished(about, walk));
    history.replaceState(null, "", link("queue", { ...walk.filter, visit: walk.visit, at: item.at }));
    fill(top, heading(item, walk.total));
    fill(frame, walk.picture(item));
    fill(before, labelPanel(item));
    fill(proposal, suggestionHeading(item));
    if (!top.isConnected) fill(main, screen);
    resetField();
  }

  function resetField() {
    Object.assign(field, { value: verdicts.proposedText(item), readOnly: !verdicts.canChange(item) });
    field.focus();
    field.select();
    setTyping(false);
  }

  function setTyping(now) {
    typing = now && !field.readOnly;
    field.classList.toggle("typing", typing);
    const disabled = !verdicts.canChange(item);
    const first = typing ? "Save the text" : item.fix?.does;
    fill(actions,
      first && button(first, enter, { key: "Enter", className: "primary" }),
      typing ? button("Cancel", resetField, { key: "Esc" }) : [
        button(item.labels.length ? "Keep" : "Leave as it is", () => decide(verdicts.keep), { key: "Space", className: first ? "" : "primary" }),
        button("Ignore", () => decide(verdicts.ignore), { key: "↓", disabled }),
        button("Delete", () => decide(verdicts.remove), { key: "Del", disabled: !item.labels.length }),
        button("Edit in the photo", openPhoto, { key: "↑", className: "end" }),
      ],
    );
  }

  /** Shows what `finding` resolves to. Keys do nothing meanwhile, since they would hit unseen. */
  async function arrive(finding) {
    const mine = (turn += 1);
    item = null;
    walk.ahead = [];
    const next = await finding;
    if (mine !== turn) return;
    show(next);
    catchUp();
  }

  const goTo = (place) => arrive(walk.fetch(place, 1).then(([found]) => found));

  /** What was loaded ahead may be older than the last edit. */
  async function catchUp() {
    if (!item) return;
    const [mine, place] = [turn, item.at];
    const [[fresh], ahead] = await Promise.all([walk.fetch(place, 1), walk.lookAhead(place)]);
    if (mine !== turn || !fresh) return;
    walk.ahead = ahead;
    const content = (each) => JSON.stringify([each.labels, each.finding, each.fix, each.others]);
    if (typing || content(fresh) === content(item)) return;
    if (fresh.finding?.verdict && !item.finding.verdict) advance();
    else show(fresh);
  }

  function advance() {
    if (!walk.ahead.length) return arrive(walk.firstOpen(item.at + 1));
    show(walk.ahead.shift());
    catchUp();
  }

  function decide(verdict) {
    if (!item) return;
    if (verdict === verdicts.ignore && !verdicts.canChange(item)) return toast("There is no label to ignore.");
    const edit = { ...verdict(item), finding: item.finding?.number, seen: item.seen };
    const place = { visit: walk.visit, at: item.at };
    save(item.photo, edit, { place });
    advance();
  }

  function enter() {
    const text = field.value;
    decide(typing ? (each) => verdicts.correct(each, text) : verdicts.accept);
  }

  function step(key) {
    const place = item ? item.at + (key === "ArrowLeft" ? -1 : 1) : walk.total - 1;
    if (!item && (top.isConnected || key !== "ArrowLeft")) return;
    if (place >= 0 && place < walk.total) goTo(place);
  }

  function editText() {
    if (!item) return;
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    setTyping(true);
  }

  const hasUnsaved = () => Boolean(item) && typing && field.value !== verdicts.proposedText(item);
  const openPhoto = () => item && (location.hash = photoLink(item));
  const startTyping = () => item && !typing && setTyping(true);
  Object.assign(field, { oninput: startTyping, onmousedown: startTyping });
  field.onbeforeinput = (event) => item || event.preventDefault();
  field.onblur = () => setTimeout(() => document.activeElement === document.body && item && field.focus());

  const bar = el("progress");
  const summary = el("p.soft");
  if (walk.shrinks && (walk.filter.finding ? about.findings : about.unconfirmed)) fill(side, el("section.panel", {}, el("h3", {}, "Progress"), bar, summary));
  if (at === undefined) arrive(walk.firstOpen(0));
  else goTo(Number(at));

  return {
    keys: [
      { keys: ["Enter"], does: "Accept the suggestion", run: enter, typing: true },
      { keys: ["Space"], does: "Keep it as it is", run: () => decide(verdicts.keep) },
      { keys: ["ArrowDown"], does: "Mark it as ignored", run: () => decide(verdicts.ignore) },
      { keys: ["Delete"], also: ["Ctrl+Backspace"], does: "Delete the label", run: () => decide(verdicts.remove) },
      { keys: ["a…z"], does: "Type a new text" },
      { keys: ["F2"], also: ["Backspace", "End"], does: "Edit the text", run: editText },
      { keys: ["Escape"], does: "Drop what you typed", run: () => item && resetField(), typing: true },
      { keys: ["ArrowUp"], does: "Edit in the photo", run: openPhoto },
      { keys: ["ArrowLeft", "ArrowRight"], does: "Back, or skip", run: step },
    ],
    isTyping: () => typing,
    hasUnsaved,
    leave() {
      if (hasUnsaved()) toast("The text that you typed was not saved, since you did not press Enter.");
      turn += 1;
      item = null;
    },
    refused: (place) => place?.visit === walk.visit && goTo(place.at),
    reverted: ({ place }) => place?.visit === walk.visit && Boolean(goTo(place.at)),
    progress({ findings, open, unconfirmed }) {
      const [all, left] = walk.filter.finding ? [findings, open] : [Math.max(about.unconfirmed, unconfirmed), unconfirmed];
      Object.assign(bar, { max: all || 1, value: all - left });
      summary.textContent = `${count(all - left)} of ${count(all)} judged`;
    },
  };
}
