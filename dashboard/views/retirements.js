import { graphql, NODE } from "../core/api.js";
import { h } from "../core/dom.js";
import { day, moment, number, words } from "../core/format.js";
import { link } from "../core/route.js";
import { mayEdit } from "../core/session.js";
import {
  badge,
  between,
  bullets,
  card,
  code,
  columns,
  disclosure,
  empty,
  facts,
  heading,
  later,
  linkButton,
  muted,
  nodeLink,
  notice,
  row,
  stack,
} from "../parts/basics.js";
import { USAGE, usageFacts } from "../parts/consequences.js";
import { deprecationEdits } from "../parts/deprecation-edits.js";
import { askingButton } from "../parts/dialog.js";
import { pagedField } from "../parts/paged.js";
import { timeline, usageChart } from "../parts/timeline.js";

const HOLD = "postponement { since reasons { message } }";
const TREND = `usage { ${USAGE} trend daily { day uses } }`;
const DEPRECATION = `id status note reason ${HOLD} node { ${NODE} } ${TREND} replacement { ${NODE} } deadline
  dependentsAtStart dependentsLeft(first: 0) { totalCount } phases { name start: startsAt end: endsAt finished }`;
const PHASE_OUT = `id status note reason ${HOLD} node { ${NODE} ${TREND} } steps { action features at done }`;
const NOTIFICATION = "id title body owners users status error createdAt";
const SCHEDULED = `id targets { ${NODE} } dueAt paused ${HOLD}`;

const hold = (postponement) =>
  postponement &&
  notice(
    "warn",
    h("strong", {}, `Postponed since ${day(postponement.since)}`),
    bullets(postponement.reasons.map(({ message }) => message)),
  );

/** `type` ends the names of its mutations. */
function controls(type, { id, status, node, replacement }) {
  const mutation = (verb, declared = "", given = "") =>
    `mutation ($id: String!, $reason: String${declared}) { ${verb}${type}(ref: $id, reason: $reason${given}) { id } }`;
  const ask = (verb, question) =>
    askingButton(words(verb), question, ({ reason }) => graphql(mutation(verb), { id, reason }));
  async function extend({ days, reason }) {
    if (!(Number(days) > 0)) throw new Error("Give a number of days above zero.");
    await graphql(mutation("extend", ", $days: Float!", ", days: $days"), { id, days: Number(days), reason });
  }
  return [
    type === "Deprecation" && deprecationEdits({ id, replacement }),
    status === "PAUSED"
      ? ask("resume", `Let the clock of ${node.name} run again?`)
      : ask("pause", `Stop the clock of ${node.name}?`),
    askingButton("Extend", `Give ${node.name} more time?`, extend, { days: "Days", reason: "Reason (optional)" }),
    ask("advance", `Take the next step for ${node.name} now?`),
    ask("cancel", `Call off the retirement of ${node.name}?`),
  ];
}

function retirement(type, found, phases, usage, particulars) {
  const isOpen = found.status === "RUNNING" || found.status === "PAUSED";
  const current = isOpen && phases.find(({ finished }) => !finished);
  const hasData = usage.status !== "NO_DATA";
  return stack(
    h(
      "div",
      { class: "heading" },
      row(nodeLink(found.node), badge(found.status)),
      row(isOpen && mayEdit() && controls(type, found)),
    ),
    found.note && muted(found.note),
    hold(found.postponement),
    columns(
      "wide-first",
      timeline(phases.map((phase) => ({ ...phase, current: phase === current }))),
      stack(
        hasData && usageChart(usage.daily),
        facts({ Trend: hasData && words(usage.trend), ...usageFacts(usage), ...particulars, Reason: found.reason }),
      ),
    ),
  );
}

const deprecation = (found) =>
  retirement("Deprecation", found, found.phases, found.usage, {
    Deadline: found.deadline && day(found.deadline),
    Replacement: found.replacement && nodeLink(found.replacement),
    "Dependents left": `${number(found.dependentsLeft.totalCount)} of ${number(found.dependentsAtStart)}`,
  });

function phaseOut(found) {
  const phase = ({ action, features, at, done }) => ({
    name: action,
    detail: features.join(", "),
    start: at,
    end: at,
    finished: done,
  });
  return retirement("PhaseOut", found, found.steps.map(phase), found.node.usage, {});
}

const scheduled = ({ id, targets, dueAt, paused, postponement }) => [
  row(targets.map((node) => nodeLink(node))),
  row(day(dueAt), paused ? badge("PAUSED") : Date.parse(dueAt) <= Date.now() && badge("WARNING", "Due")),
  hold(postponement) ?? muted("Nothing"),
  linkButton("Open", link("removal", { id })),
];

function notification({ id, title, body, owners, users, status, error, createdAt }) {
  const told = [...owners, ...users].join(", ");
  const summary = between(
    h("div", {}, title, h("p", { class: "muted" }, moment(createdAt), told && `, for ${told}`)),
    row(badge(status)),
  );
  return disclosure(`notification ${id}`, summary, () =>
    stack(error && notice("bad", error), h("pre", { class: "code" }, body)),
  );
}

async function silentFeeds() {
  const { usageFeeds } = await graphql("{ usageFeeds { name silence } }");
  return usageFeeds
    .filter(({ silence }) => silence)
    .map(({ name, silence }) => notice("warn", h("strong", {}, `Usage feed ${name}`), silence));
}

export function retirements() {
  const deprecations = pagedField("deprecations", DEPRECATION, {
    item: deprecation,
    none: empty("None", "Choose Deprecate when you remove a node, to give its users time."),
  });
  const due = pagedField("scheduledRemovals", SCHEDULED, {
    item: scheduled,
    headers: ["What", "Goes for good", "Held by", "Removal"],
    none: empty("None", "A soft removal waits here until its grace period is over."),
  });
  const phaseOuts = pagedField("phaseOuts", PHASE_OUT, {
    item: phaseOut,
    none: empty("None", code("excise phase-out"), " retires a capsule feature by feature."),
  });
  const notifications = pagedField("notifications", NOTIFICATION, {
    item: notification,
    none: empty("None", "Owners and recent users are told of each deprecation and removal."),
  });
  return [
    heading("Retirements", "What is on its way out, and when each step falls due."),
    later(silentFeeds),
    card("Deprecations", null, deprecations),
    card("Due removals", null, due),
    card("Feature phase-outs", null, phaseOuts),
    card("Notifications", null, notifications),
  ];
}
