import { graphql, NODE, PAGE } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { count, EFFECTS, namesOf, number, words } from "../core/format.js";
import { amend, go, link } from "../core/route.js";
import { mayEdit } from "../core/session.js";
import {
  badge,
  between,
  button,
  card,
  columns,
  disclosure,
  empty,
  heading,
  iconButton,
  later,
  linkButton,
  muted,
  nodeLink,
  nodeName,
  notice,
  row,
  select,
  stack,
} from "../parts/basics.js";
import { dialog } from "../parts/dialog.js";
import { hotspots } from "../parts/hotspots.js";
import { paged } from "../parts/paged.js";
import { CHAIN, chainBetween, chainSteps, REFERENCE, referenceLine } from "../parts/references.js";
import { effectTiles, gapNotice, IMPACT, riskMeter } from "../parts/risk.js";
import { searchBox } from "../parts/search.js";
import { subgraphInput } from "../picture/filters.js";
import { loadSubgraph, picturePanel } from "../picture/panel.js";

const SCOPE = "$targets: [String!]!, $types: [DependencyType!], $maxDepth: Int";
const WALK = "targets: $targets, types: $types, maxDepth: $maxDepth";
// The risk is always that of the whole impact: a filter must not make a removal look safe.
const SUMMARY = `query ($targets: [String!]!) {
  impact(targets: $targets) { targets { ${NODE} } removed(first: 0) { totalCount } ${IMPACT} }
}`;
const AFFECTED = `query (${SCOPE}, $effect: Effect, $after: String) {
  impact(${WALK}) {
    affected(effect: $effect, first: 15, after: $after) { ${PAGE} nodes { node { ${NODE} path } effect depth ${CHAIN} } }
  }
}`;
const REFERENCES = `query ($targets: [String!]!, $after: String) {
  impact(targets: $targets) { references(first: 10, after: $after) { ${PAGE} nodes { ${REFERENCE} } } }
}`;
const EXPORT = `query (${SCOPE}, $format: ExportFormat!) { export(${WALK}, format: $format) }`;
const FORMATS = { JSON: "json", CSV: "csv", GraphML: "graphml", DOT: "dot", Mermaid: "mmd" };

const start = () => [
  heading("What if", "Pick what you are thinking of removing, and see what would break. Nothing is changed."),
  searchBox("Find something to remove", (node) => go("what-if", { target: node.id })),
  hotspots(),
];

function targetPicker(targets) {
  const ids = targets.map((node) => node.id);
  const drop = (node) =>
    iconButton("close", `Leave out ${node.name}`, () => amend({ target: ids.filter((id) => id !== node.id) }));
  return row(
    targets.map((node) => h("span", { class: "chip" }, nodeLink(node), drop(node))),
    searchBox("Add another", (node) => amend({ target: [...new Set([...ids, node.id])] })),
  );
}

function exportButton(scope) {
  async function save(format) {
    const data = await graphql(EXPORT, { ...scope, format: format.toUpperCase() });
    download(`excise-impact.${FORMATS[format]}`, data.export);
    return muted(`Saved as ${format}.`);
  }
  return button("Export", () => {
    const choices = Object.keys(FORMATS).map((format) => button(format, () => body.append(later(() => save(format)))));
    const body = stack("The removed and affected nodes, and the dependencies among them.", row(choices));
    dialog("Export this impact", body);
  });
}

function affectedItem(affected) {
  const { node, depth, effect } = affected;
  const folder = h("span", { class: "where" }, node.path?.split("/").slice(-3, -1).join("/"));
  const summary = between(
    h("span", { class: "node", title: node.id }, nodeName(node), folder),
    row(muted(count(depth, "hop")), badge(effect)),
  );
  return disclosure(`chain ${node.id}`, summary, () => chainSteps(affected));
}

function affectedList(scope, effect) {
  const list = paged({
    load: async (after) => (await graphql(AFFECTED, { ...scope, effect, after })).impact.affected,
    item: affectedItem,
    none: empty(
      "None",
      effect || scope.types || scope.maxDepth ? "Nothing passes these filters." : "No other node depends on it.",
    ),
  });
  const effects = [["", "Every effect"], ...EFFECTS.map((each) => [each, words(each)])];
  return card(
    "Affected, worst first",
    select("Effect", effects, effect, (effect) => amend({ effect })),
    list,
  );
}

function referenceList(targets) {
  const list = paged({
    load: async (after) => (await graphql(REFERENCES, { targets, after })).impact.references,
    item: referenceLine,
    none: empty("None", "No scanned file refers to it."),
  });
  return card("Lines that refer to it", muted("Open one for its context"), list);
}

function showChain(item, targets) {
  const load = async () =>
    (await chainBetween(item.id, targets)) ?? muted("Unfold it to see the chains of what it holds.");
  dialog(`Why ${item.title} is affected`, later(load));
}

export async function whatIf(params) {
  const targets = params.getAll("target");
  if (!targets.length) return start();
  const input = subgraphInput(params, "IMPACT", targets);
  const scope = { targets, types: input.types, maxDepth: input.maxDepth };
  const [{ impact }, subgraph] = await Promise.all([graphql(SUMMARY, { targets }), loadSubgraph(input)]);
  const ids = impact.targets.map((node) => node.id);
  const contents = impact.removed.totalCount - ids.length;
  const onPick = (item) => (item.focus ? go("explorer", { node: item.id }) : showChain(item, ids));
  return [
    heading(
      `What if ${namesOf(impact.targets)} ${ids.length > 1 ? "go" : "goes"}?`,
      `${contents ? `${number(contents)} more inside would go too. ` : ""}This is a preview: nothing is changed.`,
      exportButton(scope),
      linkButton("Impact report", link("report", { target: ids })),
      mayEdit() && linkButton("Remove…", link("remove", { target: ids }), "primary"),
    ),
    targetPicker(impact.targets),
    gapNotice(impact.gaps),
    (scope.types || scope.maxDepth) &&
      notice("plain", "The filters narrow the picture and the list. The risk and the counts are of the whole impact."),
    columns(
      "with-side",
      picturePanel("What it reaches", input, { subgraph, onPick }),
      stack(card("Risk", null, riskMeter(impact.risk)), effectTiles(impact.counts)),
    ),
    columns("even", affectedList(scope, params.get("effect")), referenceList(targets)),
  ];
}
