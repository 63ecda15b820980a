// A case's picture: a piece of the photo under outlines that stay sharp.

import { get, query } from "./api.js";
import { el } from "./dom.js";

function svg(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  return element;
}

function outline(points, style) {
  const dot = points.length === 1 ? " dot" : "";
  return svg("polygon", { points: [...points, points[0]].join(" "), class: style + dot });
}

function widened([left, top, right, bottom], shape) {
  const width = Math.max(right - left, (bottom - top) * shape);
  return [(left + right - width) / 2, (top + bottom - width / shape) / 2, width, width / shape];
}

export function suggestedOutlines({ fix, finding }) {
  const fixed = Object.values(fix?.changes ?? {}).flatMap((each) => (each?.polygon ? [each.polygon] : []));
  return fixed.length ? fixed : (finding?.polygons ?? []);
}

/** `shape` is its width over its height. The photo starts to load at once. */
export function picture(item, shape, longest) {
  const [x, y, width, height] = widened(item.window, shape);
  const outlines = svg("svg", { viewBox: [x, y, width, height].join(" ") });
  const style = (label, name) => (label.ignore ? `${name} ignored` : name);
  outlines.append(
    ...item.others.map((other) => outline(other.polygon, style(other, item.whole ? "beside clear" : "beside"))),
    ...item.labels.map((label) => outline(label.polygon, style(label, "label"))),
    ...suggestedOutlines(item).map((polygon) => outline(polygon, "other")),
  );
  const figure = el("figure.picture", {}, outlines);
  figure.style.aspectRatio = shape;

  const edges = [x, y, x + width, y + height];
  const part = edges.map((edge, at) => Math.min(Math.max(Math.round(edge), 0), item.size[at % 2]));
  const fields = { longest, window: item.whole ? "" : part.join(",") };
  const path = `photos/${item.photo}/picture`;
  const explain = ({ message }) => {
    figure.classList.add("bare");
    figure.querySelector("img")?.remove();
    figure.append(el("figcaption.one-line", { title: message }, message));
  };
  if (!item.has_photo) {
    explain({ message: "The photo was not found" });
    return figure;
  }
  const onerror = () => get(path, fields).catch(explain);
  const image = el("img", { src: `${path}?${query(fields)}`, alt: "", onerror });
  const share = (length, whole) => `${(100 * length) / whole}%`;
  Object.assign(image.style, {
    left: share(part[0] - x, width),
    top: share(part[1] - y, height),
    width: share(part[2] - part[0], width),
    height: share(part[3] - part[1], height),
  });
  figure.prepend(image);
  return figure;
}
