// From choosing how to remove to confirming it. What is confirmed is exactly the plan on the screen.

import { graphql, NODE, PAGE } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { count, namesOf, number } from "../core/format.js";
import { amend, go, link, redraw, route } from "../core/route.js";
import { mayEdit, session } from "../core/session.js";
import {
  bullets,
  button,
  card,
  checkbox,
  code,
  columns,
  empty,
  failure,
  field,
  heading,
  linkButton,
  muted,
  nodeLink,
  notice,
  row,
  segments,
  stack,
} from "../parts/basics.js";
import { changes, FILES, overridesIn } from "../parts/changes.js";
import { CONSEQUENCES, consequencesOf } from "../parts/consequences.js";
import { actionForm, submitButton, textInput } from "../parts/dialog.js";
import { MANUAL, manualItem } from "../parts/manual.js";
import { paged } from "../parts/paged.js";
import { replacementPicker } from "../parts/replacement.js";
import { riskMeter } from "../parts/risk.js";

const MANUAL_PAGE = `manual(first: 5, after: $after) { ${PAGE} nodes { ${MANUAL} } }`;
const MORE_MANUAL = `query ($input: RemovalInput!, $after: String) { removalPlan(input: $input) { ${MANUAL_PAGE} } }`;
const PLAN = `query ($input: RemovalInput!, $after: String) {
  removalPlan(input: $input) {
    id targets { ${NODE} } residualRisk { level score reasons } warnings ${CONSEQUENCES}
    blockers { cause liftedBy } overruled { cause }
    cleanups { action reason reference { id repository path line text severity } }
    files(first: 25) { ${FILES} } diffs { repository patch }
    ${MANUAL_PAGE} cascade(first: 12) { totalCount nodes { ${NODE} } }
  }
}`;
const REMOVE = `mutation ($input: RemovalInput!, $confirm: [String!]!, $planId: ID) {
  remove(input: $input, confirm: $confirm, planId: $planId, wait: false) { id }
}`;
const DEPRECATE = `mutation ($ref: String!, $confirm: String!, $replacement: String, $reason: String) {
  deprecate(ref: $ref, confirm: $confirm, replacement: $replacement, reason: $reason) { id }
}`;
const MODES = {
  SOFT: {
    label: "Soft",
    verb: "Remove softly",
    about: "Marks it as removed. It goes for good after the grace period.",
  },
  HARD: {
    label: "For good",
    verb: "Remove for good",
    about: "Deletes its files and edits what refers to it, after a verified backup.",
  },
  DEPRECATE: {
    label: "Deprecate",
    verb: "Start the deprecation",
    about: "Announces, warns and gives time to migrate. A soft removal follows.",
  },
};

const step = (title, extra, ...body) => h("div", { class: "step" }, card(title, extra, body));

const modeOf = (params) => (Object.hasOwn(MODES, params.get("mode")) ? params.get("mode") : "SOFT");

function inputOf(params, mode) {
  const [isHard, removes] = [mode === "HARD", mode !== "DEPRECATE"];
  return {
    targets: params.getAll("target"),
    mode: isHard ? "HARD" : "SOFT",
    replacement: params.get("replacement"),
    reason: params.get("reason"),
    force: removes && params.has("force"),
    cascade: removes && params.has("cascade"),
    quarantine: mode === "SOFT" && params.has("quarantine"),
    branch: isHard ? params.get("branch") : null,
    overrides: isHard ? overridesIn(params) : [],
  };
}

function options(input, mode, cascade) {
  const flag = (name, label) => checkbox(label, input[name], (isOn) => amend({ [name]: isOn }));
  const text = (name, label) =>
    field(
      label,
      textInput(name, { value: input[name], onchange: (event) => amend({ [name]: event.target.value.trim() }) }),
    );
  const modes = Object.keys(MODES).filter((name) => name !== "DEPRECATE" || input.targets.length === 1);
  const removes = mode !== "DEPRECATE";
  return stack(
    segments(
      "Mode",
      modes.map((name) => [name, MODES[name].label]),
      mode,
      (mode) => amend({ mode, force: null }),
    ),
    muted(MODES[mode].about),
    replacementPicker(input.replacement),
    text("reason", "Reason, for the audit log"),
    mode === "HARD" && text("branch", "Commit on a new branch instead (optional)"),
    removes &&
      (input.cascade || cascade?.totalCount > 0) && [
        flag("cascade", `Also take its launchers and what only it uses (${number(cascade?.totalCount)})`),
        row(cascade?.nodes.map((node) => nodeLink(node))),
      ],
    mode === "SOFT" && flag("quarantine", "Move its files into the backup now"),
    removes &&
      (input.force || session.caller.role === "ADMIN") &&
      flag("force", "Force it past the blockers that allow that (needs a reason)"),
  );
}

const blockersOf = ({ blockers, overruled, warnings, residualRisk }) =>
  stack(
    blockers.map(({ cause, liftedBy }) => notice("bad", h("strong", {}, "Blocked: ", cause), h("p", {}, liftedBy))),
    overruled.map(({ cause }) => notice("warn", h("strong", {}, "Forced past"), cause)),
    !blockers.length && !overruled.length && notice("good", h("strong", {}, "Nothing blocks this removal.")),
    warnings.length > 0 && notice("warn", bullets(warnings)),
    riskMeter(residualRisk),
  );

function confirmation(plan, input, mode) {
  if (plan.blockers.length && mode !== "DEPRECATE") return muted("Lift the blockers first, or choose another mode.");

  async function send(typed) {
    const confirm = typed.getAll("confirm");
    const { params } = route();
    const reason = params.get("reason"); // It is no part of the plan, and may have been typed just now.
    if (modeOf(params) !== mode || JSON.stringify(inputOf(params, mode)) !== JSON.stringify({ ...input, reason })) {
      throw new Error("The plan is being made again for your last choice. Read it, then confirm.");
    }
    if (mode === "DEPRECATE") {
      await graphql(DEPRECATE, {
        ref: plan.targets[0].id,
        confirm: confirm[0],
        replacement: input.replacement,
        reason,
      });
      return go("retirements");
    }
    const { remove } = await graphql(REMOVE, { input: { ...input, reason }, confirm, planId: plan.id }).catch(
      (error) => {
        if (error.code === "STALE_PLAN") submit.replaceWith(button("Show the new plan", redraw));
        throw error;
      },
    );
    go("removal", { id: remove.id });
  }

  const boxes = plan.targets.map(({ id }) =>
    textInput("confirm", { "data-key": `confirm ${id}`, "data-version": `${mode} ${plan.id}` }),
  );
  const fields = plan.targets.map(({ name }, place) => field(["Type ", code(name), " to confirm"], boxes[place]));
  const submit = submitButton(MODES[mode].verb, "danger");
  const check = () =>
    (submit.disabled = !plan.targets.every(({ id, name }, place) => [id, name].includes(boxes[place].value)));
  const form = actionForm(send, fields, row(submit));
  form.addEventListener("input", check);
  check();
  return form;
}

export async function remove(params) {
  if (!mayEdit())
    return [heading("Remove", ""), empty("This token can only read", "Ask an admin for a token with the editor role.")];
  const mode = modeOf(params);
  const input = inputOf(params, mode);
  const back = linkButton("Back to the impact", link("what-if", { target: input.targets }));
  const { removalPlan: plan, error } = await graphql(PLAN, { input }).catch((error) => ({ error }));
  // The options stay on the screen, since one of them is often what was refused.
  if (error)
    return [
      heading("Remove", "There is no plan for these choices.", back),
      columns("even", step("How", null, options(input, mode)), failure(error)),
    ];
  const { diffs, files, manual } = plan;
  const loadManual = async (after) =>
    (after ? (await graphql(MORE_MANUAL, { input, after })).removalPlan : plan).manual;
  const saveDiffs = () => diffs.forEach(({ repository, patch }) => download(`${repository}.patch`, patch));
  const removes = mode !== "DEPRECATE";
  return [
    heading(`Remove ${namesOf(plan.targets)}`, "Nothing changes until you confirm at the end.", back),
    columns(
      "even",
      step("How", null, options(input, mode, plan.cascade)),
      step(removes ? "Blockers and remaining risk" : "If it were removed softly today", null, blockersOf(plan)),
    ),
    removes &&
      step(
        `Changes to ${count(files.totalCount, "file")}`,
        diffs.length > 0 && button("Save the diff", saveDiffs),
        changes(plan, input),
      ),
    manual.totalCount > 0 && step("Left for a person", null, paged({ load: loadManual, item: manualItem })),
    step("Consequences", null, consequencesOf(plan.consequences)),
    step("Confirm", null, confirmation(plan, input, mode)),
  ];
}
