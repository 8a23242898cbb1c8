import { graphql, NODE, PAGE } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, kindOf, number, words } from "../core/format.js";
import { amend, go, link, route } from "../core/route.js";
import {
  badge,
  button,
  card,
  columns,
  empty,
  facts,
  heading,
  later,
  linkButton,
  muted,
  nodeLink,
  row,
  select,
  stack,
} from "../parts/basics.js";
import { USAGE, usageFacts } from "../parts/consequences.js";
import { hotspots } from "../parts/hotspots.js";
import { paged } from "../parts/paged.js";
import { chainBetween, place } from "../parts/references.js";
import { riskMeter } from "../parts/risk.js";
import { searchBox } from "../parts/search.js";
import { KINDS, subgraphInput } from "../picture/filters.js";
import { drawMore, loadSubgraph, membersOf, picturePanel } from "../picture/panel.js";

const LIST = `query ($kind: NodeKind, $after: String) {
  nodes(kind: $kind, first: 25, after: $after) { ${PAGE} nodes { ${NODE} path } }
}`;
const RISK = "query ($targets: [String!]!) { impact(targets: $targets) { risk { level score reasons } } }";
const DETAILS = `query ($ref: String!) {
  node(ref: $ref) {
    ${NODE} path stage core owner fanIn fanOut parent { ${NODE} } usage { ${USAGE} }
    facts { description revenue compliance alternatives processes { name } }
  }
}`;

function start(params) {
  const kind = params.get("list");
  const kinds = [["", "Every kind"], ...KINDS.map((each) => [each, `${words(each)}s`])];
  const list = paged({
    load: async (after) => (await graphql(LIST, { kind, after })).nodes,
    item: (node) => row(nodeLink(node), node.path && muted(place(node))),
    none: empty("There are none", "Choose another kind."),
  });
  return [
    heading("Explorer", "Pick a node to see what needs it and what it needs."),
    searchBox("Find an agent, capsule, workflow or file", (node) => go("explorer", { node: node.id })),
    columns(
      "wide-first",
      card(
        "Nodes",
        select("Kind", kinds, kind, (list) => amend({ list })),
        list,
      ),
      hotspots(),
    ),
  ];
}

function toggleExpanded({ id }) {
  const ids = route().params.getAll("expand");
  amend({ expand: ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id] });
}

function foldButton(input, item) {
  const [fold, unfold] = [input.fold, input.unfold].map((ids) => ids.filter((id) => id !== item.id));
  const isFolded = item.size > 1;
  (isFolded ? unfold : fold).push(item.id);
  return button(isFolded ? "Unfold" : "Fold", () => amend({ fold, unfold }), { key: "fold" });
}

async function details(input, item, focus) {
  const [{ node }, chain] = await Promise.all([
    graphql(DETAILS, { ref: item.id }),
    !item.focus && item.effect && chainBetween(item.id, [focus.id]),
  ]);
  return stack(
    node.facts.description && h("p", {}, node.facts.description),
    row(
      item.hasContents && foldButton(input, item),
      !item.focus && [
        button(input.expand.includes(node.id) ? "Collapse" : "Expand", () => toggleExpanded(node), { key: "expand" }),
        linkButton("Centre on it", link("explorer", { node: node.id })),
        linkButton("What if…", link("what-if", { target: node.id })),
      ],
    ),
    facts({
      Kind: words(kindOf(node)),
      Path: node.path && place(node),
      Inside: node.parent && nodeLink(node.parent),
      State: node.state !== "ACTIVE" && badge(node.state),
      Stage: node.stage && words(node.stage),
      Core: node.core && "Cannot be removed for good",
      Owner: node.owner,
      Revenue: node.facts.revenue !== null && `${number(node.facts.revenue)} a year`,
      Compliance: node.facts.compliance?.join(", "),
      Processes: node.facts.processes?.map(({ name }) => name).join(", "),
      Alternatives: node.facts.alternatives?.join(", "),
      "Needed by": count(node.fanIn, "node"),
      Needs: count(node.fanOut, "node"),
      "Folded in": item.size > 1 && count(item.size - 1, "node"),
      ...usageFacts(node.usage),
    }),
    chain && [h("h3", {}, `How it needs ${focus.title}`), chain],
  );
}

async function risk({ id }) {
  const { impact } = await graphql(RISK, { targets: [id] });
  return card("If it were removed", null, riskMeter(impact.risk));
}

export async function explorer(params) {
  if (!params.has("node")) return start(params);
  const input = subgraphInput(params, "NEIGHBOURS", [params.get("node")]);
  const subgraph = await loadSubgraph(input);
  const [focus] = subgraph.nodes;
  const side = h("div", { class: "inspector stack" });

  function inspect(item) {
    const body = item.kind ? later(() => details(input, item, focus)) : membersOf(input, item);
    fill(side, card(item.title, item.effect && badge(item.effect), body), item.kind && later(() => risk(item)));
  }

  function pick(item) {
    amend({ picked: item.id }, { silently: true });
    inspect(item);
  }

  const onOpen = (item) => (item.kind ? toggleExpanded(item) : drawMore(item));
  inspect(subgraph.nodes.find((item) => item.id === params.get("picked")) ?? focus);
  return [
    heading(
      focus.title,
      "What needs it is on the left, what it needs on the right. Colour shows the effect of removing it.",
      linkButton("Its history", link("history", { node: focus.id })),
      linkButton("What if it goes?", link("what-if", { target: focus.id }), "primary"),
    ),
    columns("with-side", picturePanel("Neighbours", input, { subgraph, onPick: pick, onGroup: pick, onOpen }), side),
  ];
}
