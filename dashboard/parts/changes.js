// What a plan does to files: a diff for each, with the action taken on each reference in it.

import { graphql, PAGE } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { amend, route } from "../core/route.js";
import { badge, disclosure, empty, row, select, stack } from "./basics.js";
import { diff } from "./diff.js";
import { paged } from "./paged.js";
import { place } from "./references.js";

export const FILES = `${PAGE} nodes { repository path deleted ignored patch }`;

const MORE_FILES = `query ($input: RemovalInput!, $after: String) { removalPlan(input: $input) { files(first: 25, after: $after) { ${FILES} } } }`;
const ACTIONS = ["REDIRECT", "STUB", "COMMENT_OUT", "REMOVE", "MANUAL", "LEAVE"];

/** The address holds each as ACTION:reference. */
export const overridesIn = (params) =>
  params.getAll("override").map((text) => {
    const [action, ...reference] = text.split(":");
    return { action, reference: reference.join(":") };
  });

function override(id, action) {
  const kept = overridesIn(route().params).filter(({ reference }) => reference !== id);
  const all = action ? [...kept, { action, reference: id }] : kept;
  amend({ override: all.map((each) => `${each.action}:${each.reference}`) });
}

function cleanupLine({ reference, action, reason }, input) {
  const asked = input.overrides.find((each) => each.reference === reference.id)?.action;
  const possible = ACTIONS.filter((each) => each !== "REDIRECT" || input.replacement);
  const options = [
    ["", asked ? "Excise's choice" : `${words(action)} (default)`],
    ...possible.map((each) => [each, words(each)]),
  ];
  return h(
    "div",
    { class: "cleanup" },
    h(
      "div",
      {},
      h("code", {}, `${reference.line}: ${reference.text.trim()}`),
      reason && h("p", { class: "muted" }, `${words(action)}: ${reason}`),
    ),
    row(
      badge(reference.severity),
      select(
        `Action for ${reference.path}:${reference.line}`,
        options,
        asked,
        (next) => override(reference.id, next),
        reference.id,
      ),
    ),
  );
}

const fileKey = ({ repository, path }) => `${repository}:${path}`;

export function changes(plan, input) {
  const byFile = Map.groupBy(plan.cleanups, ({ reference }) => fileKey(reference));
  const cleanups = (key) => (byFile.get(key) ?? []).map((cleanup) => cleanupLine(cleanup, input));

  function file(each) {
    const title = row(
      place(each),
      badge(each.deleted ? "HIGH" : "", each.deleted ? "Deleted" : "Edited"),
      each.ignored && badge("WARNING", "Ignored by the scan"),
    );
    return each.deleted
      ? disclosure(fileKey(each), title, () => diff(each.patch))
      : stack(title, cleanups(fileKey(each)), diff(each.patch));
  }

  const untouched = [...byFile.values()].filter((list) =>
    list.every(({ action }) => action === "MANUAL" || action === "LEAVE"),
  );
  const untouchedFile = ([{ reference }]) =>
    h("li", {}, stack(row(place({ path: reference.path }), badge("", "Not changed")), cleanups(fileKey(reference))));
  return [
    paged({
      load: async (after) => (after ? (await graphql(MORE_FILES, { input, after })).removalPlan : plan).files,
      item: file,
      none: empty(
        "No file changes",
        input.mode === "SOFT" ? "A soft removal marks the nodes and starts a timer." : "Only the graph changes.",
      ),
    }),
    untouched.length > 0 && h("ul", { class: "rows continued" }, untouched.map(untouchedFile)),
  ];
}
