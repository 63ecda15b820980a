// The photo view. An edit shows at once, and the server's version replaces it once all are saved.

import { get, link, post, query, randomWord } from "./api.js";
import { button, counted, el, fill, menu, tag, toast } from "./dom.js";
import { bounds, rounded, shifted } from "./geometry.js";
import { listen } from "./gestures.js";
import { inspector } from "./inspector.js";
import { inField } from "./keys.js";
import { MOST_TAGS, paintLabels, paintWork } from "./paint.js";
import { isSaving, save, settled, tell } from "./saving.js";
import { Stage } from "./stage.js";

const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** These last from one photo to the next. */
const liked = { overlay: "", tags: null };

export function photoView({ photo = 0, at = photo, key, finding, ...filter }, about, main, side, goBack) {
  const work = { labels: [], findings: [], chosen: null, hovered: null, corners: null, draft: null };
  const stage = new Stage({
    still: (pen) => paintLabels(pen, stage, { ...work, tags: liked.tags }),
    live: (pen) => paintWork(pen, stage, work),
  });
  const reshape = (label, polygon, group) => change(label, { polygon: rounded(polygon) }, group);
  const pointer = listen(stage, work, { choose, reshape, draw });
  const panel = inspector(side, about, { change, remove, visit });
  const bar = el("div.row.tight");
  const visitOfList = randomWord();
  let [data, turn, closed] = [null, 0, false];

  async function load(wanted) {
    const mine = (turn += 1);
    await settled();
    const answer = await get(`photos/${photo}`);
    // Replacing a label that is being typed in or dragged would hide another tab's edit of it.
    if (closed || mine !== turn || isSaving() || pointer.isDragging() || panel.hasUnsaved()) return;
    data = answer;
    tell("progress", data);
    const open = data.on_photo.filter((each) => !each.verdict);
    const chosen = data.labels.find((label) => label.key === (wanted ?? work.chosen?.key)) ?? null;
    Object.assign(work, { labels: data.labels, findings: open, chosen, hovered: null });
    stage.size = data.size;
    panel.list(open, data.labels);
    showOverlay();
    render();
  }

  async function open() {
    await load(key);
    if (!data) return;
    const path = `photos/${photo}/picture`;
    stage.photo.onerror = () => ((stage.photo.hidden = true), get(path).catch(({ message }) => toast(message)));
    stage.photo.src = path;
    stage.fit();
    zoomTo(data.on_photo.find((each) => each.number === Number(finding))?.polygons ?? []);
  }

  function zoomTo(polygons) {
    const points = [work.chosen?.polygon ?? [], ...polygons].flat();
    if (points.length) stage.fit(points, 0.45);
  }

  function render() {
    const overlays = [["", "No targets"], ...about.overlays.map((name) => [name, name])];
    const choice = menu("Targets", overlays, liked.overlay, (name) => (setOverlay(name), choice.blur()));
    choice.title = `At short side ${about.settings.short_side}, mu ${about.settings.mu} and stride ${about.settings.stride}`;
    const unlabelled = data.unlabelled && !work.labels.length;
    fill(bar,
      el("h2.one-line", { title: data.name }, data.name),
      unlabelled ? tag("unlabelled", "warning") : tag(counted(work.labels.length, "label")),
      el("span.end"),
      unlabelled && button("It has no text", () => send({}, { no_text: true })),
      work.labels.some((label) => label.model_labelled) && button("Confirm all", confirmAll),
      button("Draw", toggleDrawing, { ariaPressed: String(Boolean(work.corners)) }),
      choice,
      button("Fit", () => stage.fit()),
      button("‹", () => turnPage("PageUp"), { ariaLabel: "Previous photo" }),
      button("›", () => turnPage("PageDown"), { ariaLabel: "Next photo" }),
    );
    panel.show(work.chosen);
    stage.repaint();
  }

  function setOverlay(name) {
    liked.overlay = name;
    showOverlay();
    render();
  }

  function showOverlay() {
    stage.overlay.hidden = !liked.overlay;
    if (liked.overlay) stage.overlay.src = `photos/${photo}/overlay?${query({ name: liked.overlay, at: data.seen })}`;
  }

  function send(labels, more, group) {
    save(photo, { labels, seen: data.seen, ...more }, { group });
    if (closed) return;
    render();
    load();
  }

  function change(label, fields, group) {
    Object.assign(label, fields, { model_labelled: false });
    send({ [label.key]: fields }, {}, group);
  }

  function choose(label) {
    panel.commit();
    work.chosen = label;
    render();
  }

  function remove() {
    if (work.corners) {
      work.corners.pop();
      work.draft = work.corners;
      return stage.repaint("live");
    }
    const { chosen } = work;
    if (!chosen) return;
    Object.assign(work, { labels: work.labels.filter((label) => label !== chosen), chosen: null, hovered: null });
    send({ [chosen.key]: null });
  }

  function confirmAll() {
    const labels = work.labels.filter((label) => label.model_labelled);
    if (labels.length) send(Object.fromEntries(labels.map((label) => [label.key, {}])));
  }

  function toggleDrawing() {
    if (!data) return;
    Object.assign(work, { corners: work.corners ? null : [], draft: null });
    stage.element.style.cursor = work.corners ? "crosshair" : "";
    if (work.corners) toast("Drag a box, or click each corner and press Enter.");
    choose(null);
  }

  async function draw(corners) {
    const [left, top, right, bottom] = bounds(corners);
    work.draft = null;
    if (corners.length < 3 || right - left < 1 || bottom - top < 1) return;
    const polygon = rounded(corners);
    const label = { key: randomWord(), polygon, text: "", class_name: "", ignore: false, score: null };
    Object.assign(work, { labels: [...work.labels, label], chosen: label, corners: null });
    change(label, { polygon }, label.key);
    panel.editText();
    if (!about.reads || !data.has_photo) return;
    const { text } = await post(`photos/${photo}/read`, { polygon });
    const now = work.labels.find((each) => each.key === label.key);
    if (closed || !text || !now || now.text || (now === work.chosen && panel.hasUnsaved())) return;
    change(now, { text }, label.key);
    if (now === work.chosen && inField()) panel.editText();
  }

  function visit({ keys, polygons }) {
    choose(work.labels.find((label) => label.key === keys[0]) ?? null);
    zoomTo(polygons);
  }

  function chooseNext(name) {
    const place = work.labels.indexOf(work.chosen);
    const label = work.labels.at(name === "N" ? (place + 1) % work.labels.length : Math.max(place, 0) - 1);
    if (!label) return;
    choose(label);
    stage.reveal(label.polygon);
  }

  async function turnPage(name) {
    const place = Number(at) + (name === "PageUp" ? -1 : 1);
    const { cases } = place < 0 ? { cases: [] } : await get("cases", { ...filter, visit: visitOfList, start: place, count: 1 });
    if (!cases.length) toast(place < 0 ? "This is the first photo." : "This is the last photo.");
    else if (!closed) location.replace(link("photo", { ...filter, photo: cases[0].photo, at: place }));
  }

  function nudge(name) {
    const [dx, dy] = NUDGES[name];
    if (work.chosen) reshape(work.chosen, shifted(work.chosen.polygon, dx, dy), `nudge ${photo} ${work.chosen.key}`);
    else stage.pan(-60 * dx, -60 * dy);
  }

  function enter() {
    if (inField()) document.activeElement.blur();
    else if (work.corners) draw(work.corners);
    else panel.editText();
  }

  function escape() {
    if (inField()) {
      panel.drop();
      document.activeElement.blur();
    } else if (work.corners) toggleDrawing();
    else goBack();
  }

  const nextOverlay = () => data && setOverlay(about.overlays[about.overlays.indexOf(liked.overlay) + 1] ?? "");
  const onChosen = (fields) => () => work.chosen && change(work.chosen, fields(work.chosen));
  fill(main, bar, stage.element);
  open();

  return {
    keys: [
      { keys: ["D"], does: "Draw an outline", run: toggleDrawing },
      { keys: ["Enter"], does: "Edit or save the text", run: enter, typing: true },
      { keys: ["Delete"], also: ["Backspace"], does: "Delete the label", run: remove },
      { keys: ["I"], does: "Ignored or not", run: onChosen((label) => ({ ignore: !label.ignore })) },
      { keys: ["C", "Shift+C"], does: "Confirm it, or all", run: (name) => (name === "C" ? onChosen(() => ({}))() : confirmAll()) },
      { keys: ["Drag"], does: "Move or add a corner" },
      { keys: ["Shift+drag"], does: "Resize a box" },
      { keys: ["Right-click"], does: "Remove a corner" },
      { keys: ["ArrowLeft", "ArrowRight"], also: ["ArrowUp", "ArrowDown"], does: "Nudge it, or pan", run: nudge, repeats: true },
      { keys: ["N", "P"], does: "Next, previous label", run: chooseNext, repeats: true },
      { keys: ["+", "-", "F"], also: ["="], does: "Zoom, fit", run: (name) => (name === "F" ? stage.fit() : stage.zoom(name === "-" ? 0.8 : 1.25)), repeats: true },
      { keys: ["O"], does: "Next targets", run: nextOverlay },
      { keys: ["T"], does: "Texts on or off", run: () => ((liked.tags = !(liked.tags ?? work.labels.length <= MOST_TAGS)), stage.repaint()) },
      { keys: ["PageUp", "PageDown"], does: "Other photos", run: turnPage },
      { keys: ["Escape"], does: "Back to the list", run: escape, typing: true },
    ],
    isTyping: inField,
    hasUnsaved: panel.hasUnsaved,
    leave() {
      closed = true;
      panel.commit();
      stage.close();
    },
    refused: () => load(),
    reverted: (step) => step.photo === Number(photo) && Boolean(load(step.keys[0])),
  };
}
