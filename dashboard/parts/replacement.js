import { graphql, NODE } from "../core/api.js";
import { h } from "../core/dom.js";
import { amend } from "../core/route.js";
import { iconButton, later, nodeLink } from "./basics.js";
import { searchBox } from "./search.js";

/** Keeps its choice in the address, as `replacement`. */
export function replacementPicker(ref) {
  if (!ref) return searchBox("Name a replacement (optional)", (node) => amend({ replacement: node.id }));
  const name = later(async () =>
    nodeLink((await graphql(`query ($ref: String!) { node(ref: $ref) { ${NODE} } }`, { ref })).node),
  );
  return h(
    "div",
    { class: "chip" },
    "Replaced by",
    name,
    iconButton("close", "No replacement", () => amend({ replacement: null })),
  );
}
