// What each decision in the queue changes.

const each = (item, fields) => Object.fromEntries(item.labels.map(({ key }) => [key, fields]));
const added = (item) => (item.labels.length ? [] : Object.entries(item.fix?.changes ?? {}));

export const keep = (item) => ({ labels: each(item, {}), verdict: "kept" });

export const accept = (item) => (item.fix ? { labels: item.fix.changes, verdict: "accepted" } : keep(item));

/** Text that has no label becomes an ignored region. */
export function ignore(item) {
  const regions = added(item).map(([key, fields]) => [key, { ...fields, ignore: true }]);
  return { labels: { ...each(item, { ignore: true }), ...Object.fromEntries(regions) }, verdict: "ignored" };
}

export const remove = (item) => ({ labels: each(item, null), verdict: "deleted" });

/** The suggestion with the typed text, unless it was to delete the label. */
export function correct(item, text) {
  const [key, fields] = Object.entries(item.fix?.changes ?? {})[0] ?? [];
  const labels = fields ? { ...item.fix.changes, [key]: { ...fields, text } } : { [item.labels[0].key]: { text } };
  return { labels, verdict: "corrected" };
}

export const canChange = (item) => item.labels.length > 0 || Boolean(item.fix);

export const proposedText = (item) => Object.values(item.fix?.changes ?? {})[0]?.text ?? item.labels[0]?.text ?? "";
