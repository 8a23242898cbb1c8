// One removal: its stages while it runs, then what it did, and the way back.

import { graphql, PAGE } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { count, day, moment, number, words } from "../core/format.js";
import { link, redraw, route } from "../core/route.js";
import { mayEdit } from "../core/session.js";
import {
  badge,
  between,
  bullets,
  button,
  card,
  code,
  columns,
  facts,
  heading,
  linkButton,
  muted,
  notice,
  row,
  stack,
  toneOf,
} from "../parts/basics.js";
import { askingButton } from "../parts/dialog.js";
import { MANUAL, manualItem } from "../parts/manual.js";
import { paged } from "../parts/paged.js";
import { place } from "../parts/references.js";

const REMOVAL = `query ($id: ID!) {
  removal(id: $id) {
    id mode kind status names actor reason forced replacement startedAt dueAt branch backupPath backupExpiresAt
    restoreCommand error { message } nodeCount kept warnings notify summary
    stages { name status seconds evidence } findings { nodes { category severity message path } }
  }
}`;
const RESTORE = "mutation ($id: ID!, $reason: String) { restore(removalId: $id, reason: $reason) { id } }";
const CANCEL = "mutation ($id: ID!) { cancelRemoval(removalId: $id) { id } }";
const RESUME = "mutation ($id: ID!) { resumeRemoval(removalId: $id, wait: false) { id } }";
const POLL_MS = 400; // A stage is no commit, so no event tells of it.
let poll;

export const restoreButton = ({ id, names }) =>
  askingButton("Restore", `Put ${names.join(", ")} back as before, and undo the edits?`, ({ reason }) =>
    graphql(RESTORE, { id, reason }),
  );

export const titleOf = ({ kind, mode, names }) =>
  `${kind === "REMOVAL" ? `${words(mode)} removal` : words(kind)} of ${names.join(", ")}`;

function actions(removal) {
  const { id, status } = removal;
  if (status === "DONE") return restoreButton(removal);
  if (status === "RUNNING") return askingButton("Cancel", "Stop this removal?", () => graphql(CANCEL, { id }), {});
  return status !== "RESTORED" && askingButton("Resume", "Try this removal again?", () => graphql(RESUME, { id }), {});
}

const stage = ({ name, status, seconds, evidence }) =>
  h(
    "li",
    { class: toneOf(status) },
    between(h("strong", {}, words(name)), row(seconds >= 0.05 && muted(`${number(seconds)} s`), badge(status))),
    evidence.map((line) => muted(line)),
  );

function list(id, name, fields, item, none) {
  const query = `query ($id: ID!, $after: String) {
    removal(id: $id) { ${name}(first: 25, after: $after) { ${PAGE} nodes { ${fields} } } }
  }`;
  return paged({ load: async (after) => (await graphql(query, { id, after })).removal[name], item, none: muted(none) });
}

const changedFile = (file) => between(place(file), badge("", file.deleted ? "Deleted" : "Edited"));

const reviewFinding = (each) => row(badge(each.severity), words(each.category), each.path && place(each), each.message);

const summary = (removal) =>
  facts({
    Nodes: count(removal.nodeCount, "node"),
    Reason: removal.reason,
    Forced: removal.forced && "Yes",
    Replacement: removal.replacement,
    Branch: removal.branch,
    "Goes for good": removal.dueAt && day(removal.dueAt),
    Backup: removal.backupPath && code(removal.backupPath),
    "Backup expires": removal.backupExpiresAt && day(removal.backupExpiresAt),
    "To restore": removal.restoreCommand && code(removal.restoreCommand),
    "Whom to tell": removal.notify.join(", ") || "Nobody is known",
    Kept: bullets(removal.kept),
  });

export async function removal(params) {
  const id = params.get("id");
  const { removal: found } = await graphql(REMOVAL, { id });
  const isRunning = found.status === "RUNNING";
  clearTimeout(poll);
  if (isRunning) poll = setTimeout(() => route().view === "removal" && redraw(), POLL_MS);
  return [
    heading(
      titleOf(found),
      [h("span", { role: "status" }, badge(found.status)), ` Started by ${found.actor} on ${moment(found.startedAt)}`],
      linkButton("All removals", link("history")),
      !isRunning && button("Save the summary", () => download("excise-removal.md", found.summary)),
      mayEdit() && actions(found),
    ),
    found.error && notice("bad", found.error.message),
    found.warnings.length > 0 && notice("warn", bullets(found.warnings)),
    columns(
      "even",
      card("Stages", null, h("ol", { class: "stages" }, found.stages.map(stage))),
      stack(
        card("Summary", null, summary(found)),
        found.findings.nodes.length > 0 && card("Review", null, stack(found.findings.nodes.map(reviewFinding))),
        !isRunning && card("Files", null, list(id, "files", "path deleted", changedFile, "No file was changed.")),
        !isRunning && card("Left for a person", null, list(id, "manual", MANUAL, manualItem, "Nothing.")),
      ),
    ),
  ];
}
