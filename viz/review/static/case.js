// The parts of the queue's screen, for one case.

import { link } from "./api.js";
import { count, counted, el, labelTags, tag } from "./dom.js";
import { proposedText } from "./verdicts.js";

const TONES = { error: "error", warning: "warning" };

export function heading(item, total) {
  const { finding } = item;
  const title = finding?.title ?? (item.labels[0]?.model_labelled ? "A model's label" : "A label");
  const rank = finding && (finding.score === null ? finding.severity : `score ${finding.score.toFixed(2)}`);
  return el("div", {},
    el("div.row.tight", {},
      el("h2", {}, title),
      finding && tag(finding.kind, TONES[finding.severity]),
      rank && tag(rank),
      finding?.verdict && tag(finding.verdict, "added"),
      el("a.end.one-line", { href: photoLink(item), title: "Open the photo" }, item.name),
      el("span.soft", { id: "position" }, `${count(item.at + 1)} of ${count(total)}`),
    ),
    finding?.cause && el("p.soft", {}, finding.cause),
  );
}

export const photoLink = (item) =>
  link("photo", { photo: item.photo, key: item.labels[0]?.key, finding: item.finding?.number });

/** The text, with the stretch marked in which it differs from the other. */
function marked(text, other) {
  const [own, others] = [[...text], [...other]];
  const most = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === others[start]) start += 1;
  while (end < most - start && own.at(-1 - end) === others.at(-1 - end)) end += 1;
  const cut = (from, to) => own.slice(from, to).join("");
  const middle = cut(start, own.length - end);
  return [cut(0, start), middle && el("mark", {}, middle), cut(own.length - end)];
}

export function labelPanel(item) {
  const [first] = item.labels;
  const text = item.labels.map((label) => label.text).filter(Boolean).join(" · ");
  const lack = first ? "No text" : item.whole ? `A photo with ${counted(item.count, "label")}` : "No label";
  const shown = item.labels.length === 1 ? marked(text, proposedText(item)) : text;
  return el("div.panel", {},
    el("div.row", {}, el("span.key", {}, "Label"), first?.class_name && tag(first.class_name), first && labelTags(first)),
    text ? el("p.text", { id: "label-text", dir: "auto" }, shown) : el("p.text.soft", {}, lack),
  );
}

export function suggestionHeading({ fix }) {
  const name = fix ? el("span.key.second", {}, "Suggestion") : el("span.soft", {}, "Type to correct the text");
  return [name, fix && tag(fix.does)];
}

export function finished(about, walk) {
  const again = "mt-labels review SOURCE --findings audit.json --out DIR";
  const onward = el("p", {}, el("a", { href: "#grid" }, "Look through the set in the grid"));
  if (!walk.total) {
    return el("div.panel.empty", {},
      el("h2", {}, "Nothing is queued"),
      el("p.soft", {}, "The queue shows the findings of check, audit or eval, and labels that a model made."),
      el("code", {}, "mt-labels audit SOURCE --json > audit.json"), el("code", {}, again), onward,
    );
  }
  return el("div.panel.empty", {},
    el("h2", {}, "Nothing is left in this list"),
    el("p.soft", {}, `Every command reads ${about.out} as the corrected set:`),
    el("code", {}, `mt-labels build ${about.out} --out cache.zarr`), onward,
  );
}
