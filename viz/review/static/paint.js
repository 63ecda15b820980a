// Outlines, handles and texts on the stage's canvases.

import { bounds, distance, middles } from "./geometry.js";

const COLOURS = { label: "#00e05c", ignored: "#94a3b8", model: "#3b9dff", finding: "#ff2d95", chosen: "#ffd60a" };
export const MOST_TAGS = 80;
/** Beyond this, hairlines are drawn, which cost a fraction of wider ones. */
const MOST_BOLD = 300;

function trace(pen, points) {
  points.forEach(([x, y], at) => (at ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  if (points.length) pen.lineTo(...points[0]);
  if (points.length === 1) pen.rect(points[0][0] - 2, points[0][1] - 2, 4, 4);
}

function stroke(pen, outlines, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  for (const points of outlines) {
    pen.beginPath();
    trace(pen, points);
    pen.stroke();
  }
}

function nameTag(pen, text, points, colour) {
  if (!text) return;
  if (!points.length) return;
  const [left, top] = points.reduce((a, b) => (b[0] + 2 * b[1] < a[0] + 2 * a[1] ? b : a));
  const shown = text.length > 60 ? `${text.slice(0, 59)}…` : text;
  pen.font = "12px system-ui, sans-serif";
  const [x, y] = [Math.max(left, 0), Math.max(top - 20, 0)];
  pen.fillStyle = "#0f172ad9";
  pen.fillRect(x, y, pen.measureText(shown).width + 8, 16);
  pen.fillStyle = colour;
  pen.fillText(shown, x + 4, y + 12);
}

/** Every label but the chosen one, and the outlines that open findings suggest. */
export function paintLabels(pen, stage, { labels, chosen, findings, tags }) {
  const [width, height] = stage.extent;
  const flagged = new Set(findings.flatMap((finding) => finding.keys));
  const groups = { label: [], ignored: [], model: [], finding: [] };
  const visible = [];
  for (const label of labels) {
    const points = label.polygon.map(stage.toScreen);
    const [left, top, right, bottom] = bounds(points);
    if (label === chosen || right < 0 || bottom < 0 || left > width || top > height) continue;
    const style = flagged.has(label.key) ? "finding" : label.ignore ? "ignored" : label.model_labelled ? "model" : "label";
    groups[style].push(points);
    visible.push([label.text, points]);
  }
  const line = visible.length > MOST_BOLD ? 1 / devicePixelRatio : 1.75;
  for (const style in groups) stroke(pen, groups[style], COLOURS[style], line);
  if (tags ?? visible.length <= MOST_TAGS) visible.forEach(([text, points]) => nameTag(pen, text, points, "#fff"));
  pen.setLineDash([6, 5]);
  const suggested = findings.flatMap((finding) => finding.polygons);
  stroke(pen, suggested.map((polygon) => polygon.map(stage.toScreen)), COLOURS.finding, 1.75);
}

function handles(pen, points, radius, fill) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: "#0f172a", lineWidth: 1 });
  for (const [x, y] of points) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}

/** The middles of edges, where a vertex can be added. A short edge has no room for one. */
export function middleHandles(polygon, scale) {
  const roomy = (middle, at) => distance(middle, polygon[at]) * scale > 14;
  return middles(polygon).map((middle, at) => (roomy(middle, at) ? middle : [Infinity, Infinity]));
}

/** The chosen label with its handles, the one under the pointer, and an outline being drawn. */
export function paintWork(pen, stage, { chosen, hovered, draft }) {
  if (hovered && hovered !== chosen) {
    const points = hovered.polygon.map(stage.toScreen);
    stroke(pen, [points], "#fff", 2);
    nameTag(pen, hovered.text, points, "#fff");
  }
  const polygon = draft ?? chosen?.polygon;
  if (!polygon?.length) return;
  const points = polygon.map(stage.toScreen);
  stroke(pen, [points], "#0f172a99", 4);
  stroke(pen, [points], COLOURS.chosen, 2);
  if (!draft) {
    nameTag(pen, chosen.text, points, COLOURS.chosen);
    handles(pen, middleHandles(polygon, stage.scale).map(stage.toScreen), 3, "#ffffffb3");
  }
  handles(pen, points, 4.5, COLOURS.chosen);
}
