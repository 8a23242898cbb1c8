// A subgraph as a picture or as a table, with its tools and its legend.

import { graphql, NODE, PAGE } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { EFFECTS, number, words } from "../core/format.js";
import { amend, route } from "../core/route.js";
import { badge, button, card, checkbox, empty, later, muted, nodeLink, row, segments, table } from "../parts/basics.js";
import { dialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { paged } from "../parts/paged.js";
import { canvas } from "./canvas.js";
import { filters, KINDS, STRENGTHS } from "./filters.js";

const SUBGRAPH = `query ($input: SubgraphInput!) {
  subgraph(input: $input) {
    svg(standalone: false) note
    nodes { id title subtitle kind focus effect size hasContents } edges { source target type strength }
  }
}`;
const FILE = "query ($input: SubgraphInput!) { subgraph(input: $input) { svg } }";
const MEMBERS = `query ($input: SubgraphInput!, $id: ID!, $after: String) {
  subgraph(input: $input) { members(id: $id, first: 25, after: $after) { ${PAGE} nodes { ${NODE} } } }
}`;

export const loadSubgraph = async (input) => (await graphql(SUBGRAPH, { input })).subgraph;

export const drawMore = (group) => amend({ more: [...route().params.getAll("more"), group.id] });

export const membersOf = (input, group) => [
  row(
    muted(group.subtitle),
    button("Draw more of them", () => drawMore(group)),
  ),
  paged({
    load: async (after) => (await graphql(MEMBERS, { input, id: group.id, after })).subgraph.members,
    item: (node) => nodeLink(node),
  }),
];

function legend({ nodes, edges, note }) {
  const present = (values, rows, name) => values.filter((value) => rows.some((each) => each[name] === value));
  const [contains, needs] = [true, false].map((wanted) =>
    edges.filter((edge) => (edge.type === "CONTAINS") === wanted),
  );
  const entry = (mark, value) => h("li", {}, mark, words(value));
  return h(
    "div",
    { class: "legend" },
    h(
      "ul",
      { "aria-label": "Legend" },
      present(KINDS, nodes, "kind").map((kind) => entry(icon(kind), kind)),
      present(EFFECTS, nodes, "effect").map((effect) => h("li", {}, badge(effect))),
      present(STRENGTHS, needs, "strength").map((strength) =>
        entry(h("i", { class: strength.toLowerCase() }), strength),
      ),
      contains.length > 0 && entry(h("i", { class: "contains" }), "CONTAINS"),
    ),
    h("p", {}, `An arrow points to what is needed. ${note}`),
  );
}

function asTable({ nodes, edges, note }, onPick) {
  const titles = new Map(nodes.map((item) => [item.id, item.title]));
  const need = (edge) =>
    `${titles.get(edge.target)} (${(edge.type === "CONTAINS" ? "contained" : edge.strength).toLowerCase()})`;
  const cells = (item) => [
    h("button", { type: "button", class: "node", onclick: () => onPick(item) }, icon(item.kind ?? "GROUP"), item.title),
    item.subtitle,
    item.effect && badge(item.effect),
    number(item.size),
    edges
      .filter((edge) => edge.source === item.id)
      .map(need)
      .join(", "),
  ];
  return [
    table(["Node", "What it is", "Effect", "Nodes", "Needs"], nodes.map(cells)),
    h("p", { class: "foot muted" }, note),
  ];
}

const saveFile = (input) =>
  graphql(FILE, { input }).then(
    ({ subgraph }) => download("excise-graph.svg", subgraph.svg),
    (error) => dialog("The picture cannot be saved", error.message),
  );

/** `onPick` gets a node and `onGroup` a group, whose members are otherwise listed in a dialog. */
export function picturePanel(title, input, { subgraph = loadSubgraph(input), onPick, onOpen, onGroup }) {
  const { params } = route();
  const listGroup = onGroup ?? ((group) => dialog(group.title, membersOf(input, group)));
  const pick = (item) => (item.kind ? onPick(item) : listGroup(item));
  const tools = row(
    input.view !== "CAPSULES" &&
      checkbox("Fold capsules", input.foldCapsules, (folded) => amend({ folded, fold: null, unfold: null })),
    filters(params, input.view),
    segments(
      "Show as",
      [
        ["", "Graph"],
        ["table", "Table"],
      ],
      params.get("as"),
      (as) => amend({ as }),
    ),
    button("Save SVG", () => saveFile(input)),
  );
  const body = later(async () => {
    const drawn = await subgraph;
    if (!drawn.nodes.length) return empty("Nothing to draw", "The graph has no nodes yet.");
    if (params.has("as")) return asTable(drawn, pick);
    return [
      canvas(drawn, { key: JSON.stringify(input), picked: params.get("picked"), onPick: pick, onOpen }),
      legend(drawn),
    ];
  });
  const panel = card(title, tools, body);
  panel.classList.add("picture");
  panel.classList.toggle("map", input.view === "CAPSULES");
  return panel;
}
