// Outlines are lists of [x, y].

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const rounded = (polygon) => polygon.map((point) => point.map((v) => Math.round(v * 100) / 100));
export const shifted = (polygon, dx, dy) => polygon.map(([x, y]) => [x + dx, y + dy]);

export function bounds(polygon) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of polygon) {
    box[0] = Math.min(box[0], x);
    box[1] = Math.min(box[1], y);
    box[2] = Math.max(box[2], x);
    box[3] = Math.max(box[3], y);
  }
  return box;
}

export function rectangle(a, b) {
  const [left, top, right, bottom] = bounds([a, b]);
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

const edges = (polygon) => polygon.map((point, at) => [point, polygon[(at + 1) % polygon.length]]);

export const middles = (polygon) => edges(polygon).map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);

/** Whether the point is inside, or within `reach` of the outline, which may have no inside. */
export function touches(polygon, [x, y], reach) {
  let inside = false;
  for (const [[ax, ay], [bx, by]] of edges(polygon)) {
    const [dx, dy] = [bx - ax, by - ay];
    const along = Math.min(Math.max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    if (distance([x, y], [ax + along * dx, ay + along * dy]) <= reach) return true;
    if (ay > y !== by > y && x < ax + (dx * (y - ay)) / dy) inside = !inside;
  }
  return inside;
}

/** The smallest label under a point, so that one within another can be chosen. */
export function labelAt(labels, point, reach) {
  let [best, least] = [null, Infinity];
  for (const label of labels) {
    const [left, top, right, bottom] = bounds(label.polygon);
    const near = point[0] >= left - reach && point[0] <= right + reach && point[1] >= top - reach && point[1] <= bottom + reach;
    const area = (right - left) * (bottom - top);
    if (near && area < least && touches(label.polygon, point, reach)) [best, least] = [label, area];
  }
  return best;
}

/** The index of the nearest point within `reach`, or -1. */
export function nearest(points, point, reach) {
  const distances = points.map((each) => distance(each, point));
  const least = Math.min(...distances);
  return least <= reach ? distances.indexOf(least) : -1;
}
