// The photo at some zoom, under two canvases. Dragging repaints only the upper, nearly empty one.

import { el } from "./dom.js";
import { bounds } from "./geometry.js";

export class Stage {
  scale = 1;
  origin = [0, 0];
  size = [1, 1];
  photo = el("img", { alt: "", draggable: false });
  overlay = el("img.overlay", { alt: "", hidden: true });
  #sheet = el("div.sheet", {}, this.photo, this.overlay);
  #canvases = { still: el("canvas"), live: el("canvas") };
  #stale = new Set();
  #watcher = new ResizeObserver(() => this.repaint());
  element = el("div.stage", {}, this.#sheet, Object.values(this.#canvases));

  /** `painters` has a function for the `still` canvas and one for the `live` one. */
  constructor(painters) {
    this.painters = painters;
    this.#watcher.observe(this.element);
  }

  close() {
    this.#watcher.disconnect();
  }

  get extent() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  toScreen = ([x, y]) => [x * this.scale + this.origin[0], y * this.scale + this.origin[1]];

  toPhoto({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top].map((v, axis) => (v - this.origin[axis]) / this.scale);
  }

  /** Shows the points, or else the whole photo, on this share of the stage. */
  fit(points = [[0, 0], this.size], share = 0.96) {
    const [left, top, right, bottom] = bounds(points);
    const [width, height] = this.extent;
    this.scale = Math.min((share * width) / (right - left), (share * height) / (bottom - top), 4);
    this.origin = [(width - (left + right) * this.scale) / 2, (height - (top + bottom) * this.scale) / 2];
    this.repaint();
  }

  /** Pans only if part of the outline is out of sight. */
  reveal(polygon) {
    const [left, top, right, bottom] = bounds(polygon.map(this.toScreen));
    const [width, height] = this.extent;
    if (polygon.length && (left < 0 || top < 0 || right > width || bottom > height)) {
      this.pan((width - left - right) / 2, (height - top - bottom) / 2);
    }
  }

  pan(dx, dy) {
    this.origin = [this.origin[0] + dx, this.origin[1] + dy];
    this.repaint();
  }

  /** The point of the photo stays where it is. By default, that is the one in the middle. */
  zoom(factor, point = this.extent.map((side, axis) => (side / 2 - this.origin[axis]) / this.scale)) {
    const before = this.toScreen(point);
    const least = Math.min(100 / Math.max(...this.size), this.scale);
    this.scale = Math.min(Math.max(this.scale * factor, least), 64);
    const after = this.toScreen(point);
    this.pan(before[0] - after[0], before[1] - after[1]);
  }

  /** At most once a frame, however many events ask. */
  repaint(layer) {
    if (!this.#stale.size) requestAnimationFrame(() => this.#paint());
    for (const name of layer ? [layer] : Object.keys(this.#canvases)) this.#stale.add(name);
  }

  #paint() {
    const { scale, origin, size } = this;
    const transform = `translate(${origin[0]}px, ${origin[1]}px) scale(${scale})`;
    Object.assign(this.#sheet.style, { width: `${size[0]}px`, height: `${size[1]}px`, transform });
    const [width, height] = this.extent.map((side) => Math.round(side * devicePixelRatio));
    const names = [...this.#stale];
    this.#stale.clear();
    for (const name of names) {
      const canvas = this.#canvases[name];
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const pen = canvas.getContext("2d");
      pen.reset();
      pen.scale(devicePixelRatio, devicePixelRatio);
      this.painters[name](pen, this);
    }
  }
}
