// Pan and zoom, by pointer, wheel and keyboard.

import { fill, svg } from "../core/dom.js";

const LEAST_READABLE = 0.62;
const LARGEST_FIT = 1.15;
const DRAG_PIXELS = 4;
let remembered = {}; // So that a live update leaves the picture where the person put it.

/** Puts `drawing` in `frame`. `key` names what it shows. */
export function viewport(frame, drawing, key) {
  const { x, y, width, height } = drawing.viewBox.baseVal;
  const scene = svg("g", {}, [...drawing.children]);
  for (const name of ["viewBox", "width", "height"]) drawing.removeAttribute(name);
  frame.prepend(fill(drawing, scene));
  const middle = { x: x + width / 2, y: y + height / 2 };
  let view = remembered.key === key ? remembered.view : null; // The point at the frame's centre, and the scale.
  let isMoved = view !== null;

  function apply(next, byHand = true) {
    view = next;
    isMoved ||= byHand;
    if (byHand) remembered = { key, view };
    const centre = `${frame.clientWidth / 2} ${frame.clientHeight / 2}`;
    scene.setAttribute("transform", `translate(${centre}) scale(${view.scale}) translate(${-view.x} ${-view.y})`);
  }

  const fitting = () => Math.min(LARGEST_FIT, frame.clientWidth / width, frame.clientHeight / height);

  /** All of it if it can then be read; if not, the part around the picked box, or the first. */
  function opening() {
    const scale = Math.max(fitting(), LEAST_READABLE);
    const focus = centreOf(scene.querySelector(".box.picked") ?? scene.querySelector(".box"));
    const near = (axis, size, room) => {
      const slack = Math.max(0, (size - room / scale) / 2);
      return Math.min(middle[axis] + slack, Math.max(middle[axis] - slack, focus[axis]));
    };
    return { x: near("x", width, frame.clientWidth), y: near("y", height, frame.clientHeight), scale };
  }

  /** `dx` and `dy` are the pixels from the frame's centre to the point that stays still. */
  function zoom(factor, dx = 0, dy = 0) {
    const scale = Math.min(3, Math.max(Math.min(0.2, fitting()), view.scale * factor));
    const shift = 1 / view.scale - 1 / scale;
    apply({ x: view.x + dx * shift, y: view.y + dy * shift, scale });
  }

  function reveal(box) {
    const [inner, outer] = [box.getBoundingClientRect(), frame.getBoundingClientRect()];
    const isSeen =
      inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
    if (view && !isSeen) apply({ ...view, ...centreOf(box) });
  }

  drawing.addEventListener("wheel", (event) => {
    // Until the picture has the focus, the wheel scrolls the page.
    if (!event.ctrlKey && !frame.contains(document.activeElement)) return;
    event.preventDefault();
    const { left, top, width, height } = frame.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - left - width / 2, event.clientY - top - height / 2);
  });
  onDrag(drawing, (dx, dy) => apply({ ...view, x: view.x - dx / view.scale, y: view.y - dy / view.scale }));
  new ResizeObserver(() => frame.clientWidth && apply(isMoved ? view : opening(), false)).observe(frame);
  return { zoom, reveal, fit: () => apply({ ...middle, scale: fitting() }) };
}

export function centreOf(box) {
  const { e, f } = box.transform.baseVal[0].matrix;
  return { x: e, y: f };
}

function onDrag(element, move) {
  let last = null;
  element.addEventListener("pointerdown", (event) => (last = event));
  element.addEventListener("pointermove", (event) => {
    if (!last || !event.buttons || !event.isPrimary) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!element.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < DRAG_PIXELS) return;
    // Capturing only now leaves a plain click to the box under the pointer.
    element.setPointerCapture(event.pointerId);
    last = event;
    move(dx, dy);
  });
}
