// What the pointer does on the stage: pan, zoom, choose, reshape and draw.

import { distance, labelAt, nearest, rectangle, shifted } from "./geometry.js";
import { middleHandles } from "./paint.js";

const REACH = 8;
/** A press that moves by fewer screen pixels is a click. */
const SLACK = 4;

/** `work` has the labels and the `chosen` one; `on` has `choose`, `reshape` and `draw`. */
export function listen(stage, work, on) {
  const { element } = stage;
  const reach = (pixels = REACH) => pixels / stage.scale;
  const inPhoto = (point) => point.map((v, axis) => Math.min(Math.max(v, 0), stage.size[axis]));
  let drag = null;

  function partAt(point) {
    const polygon = work.chosen?.polygon;
    if (!polygon) return {};
    const vertex = nearest(polygon, point, reach());
    const middle = nearest(middleHandles(polygon, stage.scale), point, reach(6));
    if (vertex >= 0) return { vertex };
    if (middle >= 0) return { middle };
    return { body: Boolean(labelAt([work.chosen], point, reach(3))) };
  }

  function reshaping(start, { vertex, middle }) {
    const label = work.chosen;
    const before = label.polygon;
    const shape = (point, keepsBox) => {
      const [dx, dy] = [point[0] - start[0], point[1] - start[1]];
      if (middle !== undefined) return before.toSpliced(middle + 1, 0, point);
      if (vertex === undefined) return shifted(before, dx, dy);
      const follows = (each, at, axis) => at === vertex || (keepsBox && each[axis] === before[vertex][axis]);
      return before.map((each, at) => each.map((v, axis) => (follows(each, at, axis) ? v + [dx, dy][axis] : v)));
    };
    return {
      move: (point, event) => (label.polygon = shape(point, event.shiftKey)),
      end: () => on.reshape(label, label.polygon),
      click: () => (middle === undefined ? vertex ?? chooseAt(start) : on.reshape(label, shape(start))),
      cancel: () => (label.polygon = before),
    };
  }

  const chooseAt = (point) => on.choose(labelAt(work.labels, point, reach(3)));

  const panning = (start, click) => ({
    move: (point) => stage.pan(...point.map((v, axis) => (v - start[axis]) * stage.scale)),
    click,
  });

  function drawing(start) {
    const click = () => {
      const { corners } = work;
      if (corners.length > 2 && nearest([corners[0], corners.at(-1)], start, reach()) >= 0) return on.draw(corners);
      if (!corners.length || distance(corners.at(-1), start) > reach(SLACK)) corners.push(inPhoto(start));
      work.draft = corners;
    };
    if (work.corners.length) return panning(start, click);
    return {
      move: (point) => (work.draft = rectangle(inPhoto(start), inPhoto(point))),
      end: () => on.draw(work.draft),
      cancel: () => (work.draft = null),
      click,
    };
  }

  function hover(point) {
    const { vertex, middle, body } = work.corners ? {} : partAt(point);
    work.hovered = work.corners ? null : labelAt(work.labels, point, reach(3));
    if (work.corners?.length) work.draft = [...work.corners, inPhoto(point)];
    element.style.cursor = work.corners || vertex !== undefined ? "crosshair"
      : middle !== undefined ? "copy" : body ? "move" : work.hovered ? "pointer" : "grab";
  }

  function removeVertex(event) {
    event.preventDefault();
    const { vertex } = partAt(stage.toPhoto(event));
    if (vertex !== undefined && work.chosen.polygon.length > 3) {
      on.reshape(work.chosen, work.chosen.polygon.toSpliced(vertex, 1));
    }
  }

  element.onpointerdown = (event) => {
    if (event.button === 2 || drag) return;
    document.activeElement.blur();
    const start = stage.toPhoto(event);
    const part = partAt(start);
    const onChosen = part.body || part.vertex !== undefined || part.middle !== undefined;
    const gesture = event.button === 1 ? panning(start)
      : work.corners ? drawing(start)
      : onChosen ? reshaping(start, part) : panning(start, () => chooseAt(start));
    drag = { ...gesture, from: [event.clientX, event.clientY], moved: false };
    work.hovered = null;
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!drag) hover(stage.toPhoto(event));
    else if ((drag.moved ||= distance(drag.from, [event.clientX, event.clientY]) >= SLACK)) drag.move(stage.toPhoto(event), event);
    stage.repaint("live");
  };
  element.onpointerup = element.onpointercancel = (event) => {
    const ended = drag;
    drag = null;
    if (ended) ended[event.type === "pointercancel" ? "cancel" : ended.moved ? "end" : "click"]?.();
    stage.repaint("live");
  };
  element.onmousedown = (event) => event.preventDefault(); // Or it takes the focus from a new text.
  element.oncontextmenu = removeVertex;
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    stage.zoom(Math.exp(-pixels / 500), stage.toPhoto(event));
  }, { passive: false });
  return { isDragging: () => drag !== null };
}
