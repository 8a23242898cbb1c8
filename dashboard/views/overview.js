import { graphql, NODE } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, day, number, words } from "../core/format.js";
import { go, link } from "../core/route.js";
import {
  badge,
  card,
  code,
  columns,
  empty,
  heading,
  later,
  muted,
  nodeLink,
  row,
  rows,
  stack,
  tile,
} from "../parts/basics.js";
import { hotspots } from "../parts/hotspots.js";
import { icon } from "../parts/icons.js";
import { gapNotice } from "../parts/risk.js";
import { KINDS, subgraphInput } from "../picture/filters.js";
import { picturePanel } from "../picture/panel.js";

const WORKSPACE = `{
  workspace {
    name nodeCount dependencyCount kinds { kind count } repositories { name gaps { repository path reason } }
  }
}`;
const RETIRING = `{
  deprecations(status: RUNNING, first: 4) { nodes { node { ${NODE} } phase deadline } }
  phaseOuts(status: RUNNING, first: 4) { nodes { node { ${NODE} } dueAt } }
  scheduledRemovals(first: 4) { nodes { targets { ${NODE} } dueAt } }
}`;

async function findingCounts() {
  const { findingCounts } = await graphql("{ findingCounts { rule severity count } }");
  if (!findingCounts.length) return empty("No findings", "Nothing is broken, dead or circular.");
  const line = ({ rule, severity, count }) => [
    h("a", { href: link("findings", { rule }) }, words(rule)),
    h("span", { class: "figure" }, badge(severity), number(count)),
  ];
  return rows(findingCounts.slice(0, 7).map(line), "spread");
}

async function retiring() {
  const { deprecations, phaseOuts, scheduledRemovals } = await graphql(RETIRING);
  const found = [
    ...scheduledRemovals.nodes.map(({ targets, dueAt }) => [targets[0], `Goes for good on ${day(dueAt)}`]),
    ...deprecations.nodes.map(({ node, phase, deadline }) => [node, `${words(phase)}; deadline ${day(deadline)}`]),
    ...phaseOuts.nodes.map(({ node, dueAt }) => [node, `Next phase-out step on ${day(dueAt)}`]),
  ];
  if (!found.length)
    return empty("Nothing is being retired", "Deprecations and soft removals show here with their deadlines.");
  return rows(
    found.map(([node, text]) => [node && nodeLink(node), muted(text)]),
    "spread",
  );
}

export async function overview(params) {
  const { name, nodeCount, dependencyCount, kinds, repositories } = (await graphql(WORKSPACE)).workspace;
  const scanned = repositories.length ? `, scanned from ${repositories.map((each) => each.name).join(", ")}` : "";
  const head = heading(
    name,
    `${count(nodeCount, "node")} and ${count(dependencyCount, "dependency", "dependencies")}${scanned}`,
  );
  if (!nodeCount) {
    return [
      head,
      empty(
        "This workspace is empty",
        "Run ",
        code("excise serve PATH"),
        " on a repository, or ",
        code("excise import FILE"),
        ".",
      ),
    ];
  }
  const counted = (kind) => number(kinds.find((each) => each.kind === kind).count);
  const kindTile = (kind) =>
    h("a", { href: link("explorer", { list: kind }) }, tile(row(icon(kind), `${words(kind)}s`), counted(kind)));
  const all = (view) => h("a", { href: link(view) }, `All ${view}`);
  const input = subgraphInput(params, "CAPSULES");
  return [
    head,
    gapNotice(repositories.flatMap((each) => each.gaps)),
    h("div", { class: "tiles kinds" }, KINDS.map(kindTile)),
    columns(
      "wide-first",
      stack(
        picturePanel("Map of the capsules", input, { onPick: (item) => go("explorer", { node: item.id }) }),
        card("Retirements under way", all("retirements"), later(retiring)),
      ),
      stack(hotspots(), card("Findings", all("findings"), later(findingCounts))),
    ),
  ];
}
