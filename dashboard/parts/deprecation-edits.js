// The two edits that a deprecation can make to files. Each is previewed, and exactly that plan is applied.

import { graphql } from "../core/api.js";
import { redraw } from "../core/route.js";
import { button, later, muted, row, stack } from "./basics.js";
import { actionForm, dialog, submitButton } from "./dialog.js";
import { diffsByFile } from "./diff.js";

function previewed(label, about, planField, mutation, ref) {
  async function preview(close) {
    const { plan } = await graphql(`query ($ref: String!) { plan: ${planField}(ref: $ref) { id diffs { patch } } }`, {
      ref,
    });
    async function apply() {
      await graphql(`mutation ($ref: String!, $id: ID) { ${mutation}(ref: $ref, planId: $id) { id } }`, {
        ref,
        id: plan.id,
      });
      close();
      redraw();
    }
    const changes = plan.diffs.length ? plan.diffs.map(diffsByFile) : muted("No file would change.");
    return stack(about, changes, actionForm(apply, row(submitButton("Apply"))));
  }
  return button(label, () => {
    const box = dialog(
      label,
      later(() => preview(() => box.close())),
    );
  });
}

export const deprecationEdits = ({ id, replacement }) => [
  previewed(
    "Write the notice",
    "Whoever invokes it then sees the deadline.",
    "deprecationNoticePlan",
    "writeDeprecationNotice",
    id,
  ),
  replacement &&
    previewed("Migrate dependents", `Points them at ${replacement.name}.`, "migrationPlan", "migrateDependents", id),
];
