// Each kind has the shape that it has in a picture.

import { svg } from "../core/dom.js";

const PATHS = {
  AGENT: "M6 5h8a5 5 0 0 1 0 10H6A5 5 0 0 1 6 5Z",
  CAPSULE: "M4 4.5h12q2 0 2 2v7q0 2-2 2H4q-2 0-2-2v-7q0-2 2-2ZM5.5 4.5v11",
  FILE: "M3 4h10l4 4v8H3ZM13 4v4h4",
  WORKFLOW: "M1 10l3.5-5.5h11L19 10l-3.5 5.5h-11Z",
  RESOURCE: "M5 4.5h10a3 5.5 0 0 1 0 11H5a3 5.5 0 0 1 0-11ZM15 15.5a3 5.5 0 0 1 0-11",
  GROUP: "M2 4h13v9H2ZM18 7v9H5",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11ZM13 13l4 4",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  close: "M5 5l10 10M15 5L5 15",
  check: "M4 10.5l4 4l8-9",
  theme: "M10 3a7 7 0 1 0 7 8a5.5 5.5 0 0 1-7-8Z",
  leave: "M8 4H4v12h4M12 6l4 4l-4 4M16 10H8",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
