// The side of the photo view: the chosen label's fields, and the photo's findings.

import { button, counted, el, fill, labelTags } from "./dom.js";

/** `on` has `change`, `remove` and `visit`. */
export function inspector(side, about, on) {
  const text = el("textarea", { rows: 1, dir: "auto", spellcheck: false, id: "text" });
  const kind = el("input", { type: "text", id: "class" });
  const ignore = el("input", { type: "checkbox", id: "ignore" });
  const classes = el("datalist", { id: "classes" });
  const [title, actions, listing] = [el("div.row"), el("div.row"), el("div.listing")];
  const fields = el("div", {}, el("label", {}, "Text", text), el("label", {}, "Class", kind, classes), actions);
  const hint = el("p.soft", {}, "Click an outline to edit it.");
  const findings = el("section.panel", { hidden: true });
  const shown = { text: "", class_name: "" };
  let label = null;

  /** Against what the fields were given, since they may have changed its line ends. */
  function typed() {
    const now = Object.entries({ text: text.value, class_name: kind.value });
    return Object.fromEntries(now.filter(([name, value]) => label && value !== shown[name]));
  }

  function commit() {
    const changes = typed();
    Object.assign(shown, changes);
    if (changes.class_name && !about.classes.includes(changes.class_name)) about.classes.push(changes.class_name);
    if (Object.keys(changes).length) on.change(label, changes);
  }

  function show(chosen) {
    const typing = chosen && chosen.key === label?.key ? typed() : {};
    label = chosen;
    [fields.hidden, hint.hidden] = [!label, Boolean(label)];
    fill(title, el("h3", {}, "Label"), label && labelTags(label));
    if (!label) return;
    for (const [name, field] of [["text", text], ["class_name", kind]]) {
      if (name in typing) continue;
      if (field.value !== label[name]) field.value = label[name];
      shown[name] = field.value;
    }
    ignore.checked = label.ignore;
    fill(classes, about.classes.map((value) => el("option", { value })));
    fill(actions,
      el("label", {}, ignore, " Ignored"), el("span.end"),
      label.model_labelled && button("Confirm", () => on.change(label, {})),
      button("Delete", on.remove),
    );
  }

  function list(open, labels) {
    findings.hidden = !open.length;
    const textOf = (each) => labels.find(({ key }) => key === each.keys[0])?.text || each.text;
    const title = (each) => [each.kind, textOf(each)].filter(Boolean).join(": ");
    const row = (each) => button(title(each), () => on.visit(each), { className: "listed one-line", title: each.cause });
    fill(findings, el("h3", {}, `${counted(open.length, "open finding")} here`), fill(listing, open.map(row)));
  }

  kind.setAttribute("list", "classes");
  text.onblur = kind.onblur = commit;
  ignore.onchange = () => on.change(label, { ignore: ignore.checked });
  fill(side, el("section.panel", {}, title, hint, fields), findings);
  show(null);
  return {
    show,
    list,
    commit,
    hasUnsaved: () => Object.keys(typed()).length > 0,
    editText: () => label && (text.focus(), text.select()),
    drop: () => ([text.value, kind.value] = [shown.text, shown.class_name]),
  };
}
