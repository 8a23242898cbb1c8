import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { muted } from "./basics.js";
import { codeLine } from "./references.js";

const STYLES = { "+": "added", "-": "removed" };
const MOST_LINES = 400;

const line = (text) =>
  text[0] === "@" ? codeLine("", text, "hunk") : codeLine(text[0], text.slice(1), STYLES[text[0]]);

/** The hunks of one file's patch. */
export function diff(patch) {
  const lines = patch.trimEnd().split("\n");
  const start = lines.findIndex((text) => text.startsWith("@@"));
  if (start < 0) return muted("There is no text to show.");
  const left = lines.length - start - MOST_LINES;
  const rest = left > 0 && codeLine("", `and ${count(left, "more line")}`, "hunk");
  return h("div", { class: "code" }, lines.slice(start, start + MOST_LINES).map(line), rest);
}

/** A repository's patch, file by file. */
export const diffsByFile = ({ patch }) =>
  patch.split(/^(?=diff --git )/m).map((part) => [h("code", {}, part.match(/^--- (?:a\/)?(.*)/m)?.[1]), diff(part)]);
