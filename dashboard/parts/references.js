// Chains of dependencies, and the lines of files behind them.

import { graphql, NODE } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, day, EFFECTS, words } from "../core/format.js";
import { mayEdit } from "../core/session.js";
import { badge, disclosure, muted, nodeLink, notice } from "./basics.js";

export const REFERENCE = "id source { id } path line text severity confidence role";
export const CHAIN = `chainCut
  chain {
    source { ${NODE} } target { ${NODE} } type strength references(first: 3) { nodes { ${REFERENCE} } }
    facts { frequency lastAccess accessPattern alternatives migrationComplexity }
  }`;

const CONTEXT = "query ($source: ID!, $id: ID!) { referenceContext(source: $source, id: $id) { number text } }";
const WHY = `query ($source: String!, $target: String!) { why(source: $source, target: $target) { effect ${CHAIN} } }`;

export const codeLine = (label, text, style = "") =>
  h("div", { class: `line ${style}` }, h("span", {}, label), h("code", {}, text));

export const place = ({ path, line }) => h("span", { class: "path" }, line ? `${path}:${line}` : path);

async function context(reference) {
  if (!mayEdit()) return notice("plain", "It takes the editor role to read the lines around a reference.");
  const { referenceContext } = await graphql(CONTEXT, { source: reference.source.id, id: reference.id });
  const lines = referenceContext.map(({ number, text }) =>
    codeLine(number, text, number === reference.line ? "marked" : ""),
  );
  return h("div", { class: "code" }, lines);
}

/** The referring line, which opens to show its context. */
export function referenceLine(reference) {
  const remarks = [reference.confidence, reference.role].filter((value) => value !== "EXACT" && value !== "LIVE");
  const head = h(
    "span",
    { class: "row" },
    place(reference),
    badge(reference.severity),
    remarks.map((value) => badge(value)),
  );
  const summary = h("span", { class: "reference" }, head, h("code", {}, reference.text.trim()));
  return disclosure(`reference ${reference.id}`, summary, () => context(reference));
}

function supplied({ frequency, lastAccess, accessPattern, alternatives, migrationComplexity }) {
  const known = [
    frequency !== null && `${count(frequency, "use")} in 30 days`,
    lastAccess && `last on ${day(lastAccess)}`,
    accessPattern?.join(", "),
    alternatives?.length && `could use ${alternatives.join(", ")}`,
    migrationComplexity && `${migrationComplexity.toLowerCase()} complexity to migrate`,
  ].filter(Boolean);
  return known.length > 0 && muted(known.join("; "));
}

export function chainSteps({ chain, chainCut }) {
  const hop = ({ source, type, strength, facts, references }) =>
    h(
      "li",
      {},
      nodeLink(source),
      muted(type === "CONTAINS" ? "contains" : `needs (${words(strength)}, ${words(type)})`.toLowerCase()),
      supplied(facts),
      references.nodes.map(referenceLine),
    );
  return h(
    "ol",
    { class: "chain" },
    chain.map(hop),
    h("li", {}, nodeLink(chain.at(-1).target), chainCut && muted("and so on")),
  );
}

/** The worst of the chains from `source` to each of `targets`, or null if it needs none of them. */
export async function chainBetween(source, targets) {
  const answers = await Promise.all(targets.map((target) => graphql(WHY, { source, target })));
  const worst = EFFECTS.flatMap((effect) => answers.filter(({ why }) => why?.effect === effect))[0];
  return worst ? chainSteps(worst.why) : null;
}
