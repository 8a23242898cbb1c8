// Makes the server's SVG something to point at and walk through.

import { h } from "../core/dom.js";
import { iconButton } from "../parts/basics.js";
import { centreOf, viewport } from "./viewport.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_STEP = 1.3;

function nextBox(boxes, from, [dx, dy]) {
  const start = centreOf(from);
  const distance = (box) => {
    const { x, y } = centreOf(box);
    const ahead = (x - start.x) * dx + (y - start.y) * dy;
    return ahead > 1 ? ahead + 3 * Math.abs((x - start.x) * dy + (y - start.y) * dx) : Infinity;
  };
  return boxes.reduce((best, box) => (distance(box) < distance(best) ? box : best), from);
}

/** `onPick` and `onOpen` get one of the subgraph's nodes, on a click and a double click. */
export function canvas(subgraph, { key, picked, onPick, onOpen }) {
  const drawing = document.adoptNode(new DOMParser().parseFromString(subgraph.svg, "image/svg+xml").documentElement);
  drawing.setAttribute("role", "group");
  drawing.setAttribute("aria-label", "Graph. Arrow keys move between nodes, Enter picks one, plus and minus zoom.");
  const [boxes, links] = [".box", ".link"].map((selector) => [...drawing.querySelectorAll(selector)]);
  const frame = h("div", { class: "canvas", tabindex: -1 });
  const { zoom, fit, reveal } = viewport(frame, drawing, key);

  function trace(place) {
    for (const link of links)
      link.classList.toggle("traced", [link.dataset.source, link.dataset.target].includes(place));
  }

  function pick(box, item) {
    for (const other of boxes) other.classList.toggle("picked", other === box);
    onPick(item);
  }

  function onKey(event, box, item) {
    const action = {
      Enter: () => (event.shiftKey ? onOpen?.(item) : pick(box, item)),
      " ": () => pick(box, item),
      "+": () => zoom(ZOOM_STEP),
      "-": () => zoom(1 / ZOOM_STEP),
      0: fit,
    }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(action || DIRECTIONS[event.key])) return;
    event.preventDefault();
    if (action) action();
    else nextBox(boxes, box, DIRECTIONS[event.key]).focus({ preventScroll: true });
  }

  boxes.forEach((box, place) => {
    const item = subgraph.nodes[place];
    box.setAttribute("role", "button");
    box.setAttribute("aria-label", `${item.title}, ${item.subtitle}`);
    box.dataset.key = `box ${item.id}`;
    box.tabIndex = place ? -1 : 0; // The picture is one stop for the Tab key.
    box.classList.toggle("picked", item.id === picked);
    box.onclick = () => pick(box, item);
    box.ondblclick = () => onOpen?.(item);
    box.onkeydown = (event) => onKey(event, box, item);
    box.onpointerenter = () => trace(box.dataset.box);
    box.onpointerleave = () => trace(null);
    box.onfocus = () => {
      for (const other of boxes) other.tabIndex = other === box ? 0 : -1;
      trace(box.dataset.box);
      if (box.matches(":focus-visible")) reveal(box);
    };
  });

  const zoomIn = iconButton("plus", "Zoom in", () => zoom(ZOOM_STEP));
  const zoomOut = iconButton("minus", "Zoom out", () => zoom(1 / ZOOM_STEP));
  frame.append(h("div", { class: "zoom" }, zoomIn, zoomOut, iconButton("fit", "Fit all of it", fit)));
  return frame;
}
