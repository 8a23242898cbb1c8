import { graphql, NODE, PAGE } from "../core/api.js";
import { h } from "../core/dom.js";
import { number, words } from "../core/format.js";
import { amend } from "../core/route.js";
import {
  badge,
  bullets,
  card,
  disclosure,
  empty,
  heading,
  muted,
  nodeLink,
  row,
  select,
  stack,
} from "../parts/basics.js";
import { paged } from "../parts/paged.js";
import { place } from "../parts/references.js";

const FINDINGS = `query ($rules: [String!], $after: String) {
  findings(rules: $rules, first: 25, after: $after) {
    ${PAGE}
    nodes { id rule severity message evidence fix location { path line } nodeCount nodes(first: 12) { ${NODE} } }
  }
}`;

const finding = ({ id, rule, severity, message, evidence, fix, location, nodes, nodeCount }) =>
  disclosure(id, stack(row(badge(severity), h("strong", {}, words(rule)), location && place(location)), message), () =>
    stack(
      bullets(evidence),
      h("p", {}, h("strong", {}, "Fix: "), fix),
      row(
        nodes.map((node) => nodeLink(node)),
        nodeCount > nodes.length && muted(`and ${number(nodeCount - nodes.length)} more`),
      ),
    ),
  );

export async function findings(params) {
  const chosen = params.get("rule");
  const { findingCounts } = await graphql("{ findingCounts { rule } }");
  const rules = [...new Set([chosen, ...findingCounts.map(({ rule }) => rule)])].filter(Boolean);
  const options = [["", "Every rule"], ...rules.map((rule) => [rule, words(rule)])];
  const list = paged({
    load: async (after) => (await graphql(FINDINGS, { rules: chosen && [chosen], after })).findings,
    item: finding,
    none: empty("No findings", "Nothing here needs mending."),
  });
  return [
    heading("Findings", "What should be mended or removed, the most urgent first."),
    card(
      chosen ? words(chosen) : "Every rule",
      select("Rule", options, chosen, (rule) => amend({ rule })),
      list,
    ),
  ];
}
