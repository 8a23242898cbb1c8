import { h } from "../core/dom.js";
import { stack } from "./basics.js";
import { place } from "./references.js";

export const MANUAL = "id message path line text";

export const manualItem = (item) =>
  stack(item.path && place(item), item.text && h("code", {}, item.text.trim()), item.message);
