import { graphql, PAGE } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, moment, number, words } from "../core/format.js";
import { amend, link } from "../core/route.js";
import { mayEdit } from "../core/session.js";
import {
  badge,
  between,
  button,
  card,
  code,
  columns,
  disclosure,
  empty,
  heading,
  muted,
  row,
  stack,
} from "../parts/basics.js";
import { askingButton, textInput } from "../parts/dialog.js";
import { MANUAL, manualItem } from "../parts/manual.js";
import { paged, pagedField } from "../parts/paged.js";
import { restoreButton, titleOf } from "./removal.js";

const EVENTS = `query ($node: String, $actor: String, $after: String) {
  history(node: $node, actor: $actor, first: 20, after: $after) {
    ${PAGE} nodes { revision at actor kind reason subjects details }
  }
}`;
const CREATE = "mutation ($name: String!) { createCheckpoint(name: $name) { name } }";
const REVERT =
  "mutation ($name: String!, $reason: String) { revert(checkpoint: $name, reason: $reason) { events files notes } }";
const MOST_SUBJECTS = 3;

const entry = (title, subtitle, ...controls) =>
  between(h("div", {}, title, h("p", { class: "muted" }, subtitle)), row(controls));

const removal = (found) =>
  entry(
    h("a", { href: link("removal", { id: found.id }) }, titleOf(found)),
    `${found.actor}, ${moment(found.startedAt)}`,
    badge(found.status),
    mayEdit() && found.status === "DONE" && restoreButton(found),
  );

function checkpoint({ name, revision, actor, at }) {
  async function revert({ reason }) {
    const { events, files, notes } = (await graphql(REVERT, { name, reason })).revert;
    return [`Undid ${count(events, "event")} and changed ${count(files, "file")}.`, ...notes].join(" ");
  }
  const question = `Undo every change since the checkpoint ${name}, in the graph and in the files?`;
  return entry(
    h("strong", {}, name),
    `Revision ${number(revision)}, ${actor}, ${moment(at)}`,
    mayEdit() && askingButton("Revert", question, revert),
  );
}

function openItem(item) {
  const close = () => graphql("mutation ($id: ID!) { closeManualItem(id: $id) }", { id: item.id });
  return between(manualItem(item), row(mayEdit() && askingButton("Mark as done", item.message, close, {})));
}

function event({ revision, at, actor, kind, reason, subjects, details }) {
  const others = subjects.length - MOST_SUBJECTS;
  const title = row(
    h("strong", {}, words(kind)),
    subjects.slice(0, MOST_SUBJECTS).map(code),
    others > 0 && `and ${number(others)} more`,
  );
  const summary = entry(title, `${actor}, ${moment(at)}${reason ? `: ${reason}` : ""}`, muted(`#${revision}`));
  return disclosure(`event ${revision}`, summary, () => h("pre", { class: "code" }, JSON.stringify(details, null, 2)));
}

function auditLog(node, actor) {
  const label = "Filter by actor";
  const onchange = (change) => amend({ actor: change.target.value.trim() });
  const filters = row(
    node && button(`Only ${node}: show all`, () => amend({ node: null })),
    textInput("actor", { value: actor, placeholder: label, "aria-label": label, onchange }),
  );
  const load = async (after) => (await graphql(EVENTS, { node, actor, after })).history;
  return card("Audit log", filters, paged({ load, item: event, none: empty("No events", "Nothing matches.") }));
}

export function history(params) {
  const removals = pagedField("removals", "id mode kind status names actor startedAt", {
    item: removal,
    none: empty("None yet", "Each removal shows here, and can be restored."),
  });
  const checkpoints = pagedField("checkpoints", "name revision actor at", {
    item: checkpoint,
    none: empty("None yet", "Make one before a round of removals."),
  });
  const manual = pagedField("manualItems", MANUAL, {
    item: openItem,
    none: empty("Nothing", "What a removal cannot edit safely is listed here."),
  });
  const create = ({ name }) => graphql(CREATE, { name: name ?? "" });
  const newCheckpoint = askingButton(
    "New checkpoint",
    "Name the present state, so that you can come back to it.",
    create,
    { name: "Name" },
  );
  return [
    heading("History", "Every change, who made it and why, and the ways back."),
    columns(
      "even",
      stack(
        card("Removals", null, removals),
        card("Checkpoints", mayEdit() && newCheckpoint, checkpoints),
        card("Left for a person", null, manual),
      ),
      auditLog(params.get("node"), params.get("actor")),
    ),
  ];
}
