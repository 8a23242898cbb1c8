import { graphql, NODE } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { link } from "../core/route.js";
import { bar, card, empty, later, muted, nodeLink, rows } from "./basics.js";

async function ranking() {
  const { hotspots } = await graphql(`{ hotspots(first: 10) { node { ${NODE} } breaks } }`);
  const found = hotspots.filter(({ breaks }) => breaks);
  if (!found.length) return empty("No hotspots", "Nothing has a critical dependent.");
  const line = ({ node, breaks }) => [
    nodeLink(node, link("what-if", { target: node.id })),
    h("span", { class: "figure" }, bar(breaks / found[0].breaks), number(breaks)),
  ];
  return rows(found.map(line), "spread");
}

export const hotspots = () => card("Hotspots", muted("Nodes that break without it"), later(ranking));
