// The grid: the photos, labels or findings that the filters let through, a page at a time.

import { get, link, randomWord } from "./api.js";
import { button, count, counted, el, fill, labelTags, menu, tag } from "./dom.js";
import { inField } from "./keys.js";
import { picture } from "./picture.js";
import { settled, tell } from "./saving.js";

const PER_PAGE = 48;
const STATES = [
  ["", "Any state"],
  ["model", "Model-labelled"],
  ["ignored", "Ignored"],
  ["edited", "Edited here"],
  ["unlabelled", "Unlabelled photos"],
];

export function gridView({ page: firstPage = 0, ...filter }, about, main) {
  const [cards, summary, pager] = [el("div.cards"), el("div.row"), el("div.row")];
  let [page, pages, visit, turn] = [Number(firstPage) || 0, 1, randomWord(), 0];
  let waiting;

  function narrow(name, value) {
    filter[name] = value;
    visit = randomWord();
    load(0);
  }

  function choice(name, title, options) {
    const select = menu(title, options, filter[name] ?? "", (value) => narrow(name, value));
    return options.length > 1 && select;
  }

  function search(name, placeholder) {
    const oninput = ({ target }) => {
      clearTimeout(waiting);
      waiting = setTimeout(() => narrow(name, target.value), 200);
    };
    return el("input", { type: "search", placeholder, ariaLabel: placeholder, value: filter[name] ?? "", oninput });
  }

  async function load(wanted) {
    const mine = (turn += 1);
    await settled();
    const answer = await get("cases", { ...filter, visit, start: wanted * PER_PAGE, count: PER_PAGE });
    if (mine !== turn) return;
    [page, pages] = [wanted, Math.max(Math.ceil(answer.total / PER_PAGE), 1)];
    if (page >= pages) return load(pages - 1);
    history.replaceState(null, "", link("grid", { ...filter, page: page || "" }));
    tell("progress", answer);
    const labels = filter.text || filter.class_name || (filter.state && filter.state !== "unlabelled");
    const noun = filter.finding ? "finding" : labels ? "label" : "photo";
    const queue = (at) => link("queue", { ...filter, visit, at });
    const open = (item) => (noun === "photo" ? link("photo", { ...filter, photo: item.photo, at: item.at }) : queue(item.at));
    fill(cards, answer.cases.map((item) => card(item, noun, open(item))));
    fill(summary,
      el("b", { id: "total" }, counted(answer.total, noun)),
      noun === "label" && filter.state === "model" && el("span.soft", {}, "least sure first"),
      noun !== "photo" && answer.total > 0 && el("a", { href: queue() }, "Go through them one by one"),
      pages > 1 && fill(pager, pageControls()),
    );
    main.scrollTop = 0;
  }

  const turnTo = (wanted) => wanted >= 0 && wanted < pages && load(wanted);

  function pageControls() {
    const onchange = ({ target }) => turnTo(Math.floor(target.value) - 1);
    return [
      button("Previous", () => turnTo(page - 1), { disabled: !page }),
      el("input.page", { type: "number", min: 1, max: pages, value: page + 1, ariaLabel: "Page", onchange }),
      el("span.soft", {}, `of ${count(pages)}`),
      button("Next", () => turnTo(page + 1), { disabled: page + 1 === pages }),
    ];
  }

  function moveFocus(key) {
    const all = [...cards.children];
    const columns = all.filter((each) => each.offsetTop === all[0].offsetTop).length;
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
    const at = all.indexOf(document.activeElement);
    all[at < 0 ? 0 : at + by]?.focus();
  }

  const named = (names) => names.map((name) => [name, name]);
  const kinds = about.kinds.map((each) => [each.kind, `${each.title} (${count(each.count)})`]);
  const text = search("text", "Text");
  pager.classList.add("end");
  fill(main,
    el("div.row.filters", {},
      text,
      search("name", "Photo name"),
      choice("split", "Split", [["", "All splits"], ...named(about.splits)]),
      choice("class_name", "Class", [["", "All classes"], ...named(about.classes)]),
      choice("state", "State", STATES),
      kinds.length > 0 && choice("finding", "Finding", [["", "Findings or not"], ["*", "Any finding"], ...kinds]),
    ),
    summary,
    cards,
  );
  load(page);

  return {
    keys: [
      { keys: ["ArrowLeft", "ArrowRight"], also: ["ArrowUp", "ArrowDown"], does: "Choose a card", run: moveFocus, repeats: true },
      { keys: ["Enter"], does: "Open it" },
      { keys: ["PageUp", "PageDown"], does: "Turn the page", run: (key) => turnTo(page + (key === "PageUp" ? -1 : 1)), typing: true },
      { keys: ["/"], does: "Search the texts", run: () => text.select() },
      { keys: ["Escape"], run: () => document.activeElement.blur(), typing: true },
    ],
    isTyping: inField,
    leave: () => ((turn += 1), clearTimeout(waiting)),
  };
}

function card(item, noun, href) {
  const [label] = item.labels;
  const photo = noun === "photo";
  const title = photo ? item.name : label?.text || item.finding?.text || "No text";
  const tags = photo ? [item.unlabelled && tag("unlabelled", "warning"), item.edited && tag("edited", "added")]
    : item.finding ? [tag(item.finding.verdict ?? item.finding.kind, item.finding.verdict ? "added" : "warning")]
    : label ? labelTags(label) : [tag("deleted", "removed")];
  return el("a.card", { href, title },
    picture({ ...item, window: item.close_up }, photo ? 4 / 3 : 2, 440),
    el("div", {},
      el("p.one-line", {}, el("b", {}, title)),
      el("div.row.tight", {}, el("span.soft.one-line", {}, photo ? counted(item.count, "label") : item.name), el("span.end"), tags),
    ),
  );
}
