import { graphql, NODE } from "../core/api.js";
import { download, h } from "../core/dom.js";
import { count, moment, namesOf, number, words } from "../core/format.js";
import { link } from "../core/route.js";
import { mayEdit } from "../core/session.js";
import {
  badge,
  bullets,
  button,
  card,
  columns,
  facts,
  heading,
  linkButton,
  muted,
  row,
  stack,
  table,
} from "../parts/basics.js";
import { CONSEQUENCES, consequencesOf } from "../parts/consequences.js";
import { replacementPicker } from "../parts/replacement.js";
import { effectTiles, gapNotice, IMPACT, riskMeter } from "../parts/risk.js";
import { timeline } from "../parts/timeline.js";

const REPORT = `query ($targets: [String!]!, $replacement: String) {
  impactReport(targets: $targets, replacement: $replacement) {
    generatedAt markdown ${CONSEQUENCES}
    recommendation { advice reasons command unknowns }
    plan { targets { ${NODE} } impact { ${IMPACT} } }
    technical {
      directDependents criticalDependents affectedCapsules integrationPoints rollbackComplexity
      downtimeHours { value atMost formula }
    }
    business {
      affectedUsers affectedOrganisations revenueStopped revenueDegraded continuityRisk complianceRisk customerRisk
      processes { name } duties { name }
    }
    data { rating assets linkCount foreignKeys }
    alternatives { name sufficiency problem uncovered }
    mitigation {
      pathCount steps contingencies { event response } effortHours { value atMost formula } successLikelihood { value atMost formula }
      paths { dependent owners to automatic complexity hours }
    }
    timeline { totalDays phases { name start end } }
  }
}`;
const ADVICE = { REMOVE: "It can be removed", FIX_FIRST: "Fix its dependents first", DEPRECATE: "Deprecate it first" };
const MOST_PATHS = 12;

const estimate = (figure, { formula }) => [h("strong", {}, figure), h("br"), muted(formula)];
const hours = ({ value, atMost }) =>
  atMost > value ? `${number(value)} to ${count(atMost, "hour")}` : count(value, "hour");
const listed = (stakes) => (stakes ? stakes.map(({ name }) => name).join(", ") || "None" : "unknown");

const technicalFacts = ({ technical, data }) =>
  facts({
    "Direct dependents": `${number(technical.directDependents)}, of which ${number(technical.criticalDependents)} critical`,
    "Affected capsules": number(technical.affectedCapsules),
    "Integration points": number(technical.integrationPoints),
    Downtime: estimate(hours(technical.downtimeHours), technical.downtimeHours),
    Rollback: badge(technical.rollbackComplexity),
    Data: row(
      badge(data.rating),
      [
        count(data.assets.length, "asset"),
        count(data.linkCount, "link"),
        count(data.foreignKeys.length, "foreign key"),
      ].join(", "),
    ),
  });

const businessFacts = ({ business }) =>
  facts({
    Users: number(business.affectedUsers),
    Organisations: number(business.affectedOrganisations),
    "Revenue stopped": number(business.revenueStopped),
    "Revenue degraded": number(business.revenueDegraded),
    Processes: listed(business.processes),
    "Compliance duties": listed(business.duties),
    "Continuity risk": badge(business.continuityRisk),
    "Compliance risk": badge(business.complianceRisk),
    "Customer risk": badge(business.customerRisk),
  });

const pathCells = ({ dependent, owners, to, automatic, complexity, hours }) => [
  dependent,
  owners.join(", ") || "unknown",
  to ?? "No alternative",
  automatic ? "By Excise" : "By hand",
  badge(complexity),
  number(hours),
];

const alternativeCells = ({ name, sufficiency, problem, uncovered }) => [
  name,
  badge(sufficiency),
  problem ?? uncovered?.join(", "),
];

const mitigationPlan = ({ steps, contingencies, effortHours, successLikelihood, paths, pathCount }) =>
  stack(
    facts({
      Effort: estimate(hours(effortHours), effortHours),
      "Likely success": estimate(`${number(100 * successLikelihood.value)}%`, successLikelihood),
    }),
    columns(
      "even",
      stack(h("h3", {}, "Steps that lower the risk"), bullets(steps)),
      stack(
        h("h3", {}, "Contingencies"),
        bullets(contingencies.map(({ event, response }) => [h("strong", {}, event), ": ", response])),
      ),
    ),
    pathCount > 0 &&
      table(
        ["Dependent", "Owners", "Moves to", "How", "Complexity", "Hours"],
        paths.slice(0, MOST_PATHS).map(pathCells),
      ),
    pathCount > MOST_PATHS && muted(`The first ${MOST_PATHS} of ${count(pathCount, "migration path")}.`),
  );

const recommendationOf = ({ advice, reasons, command, unknowns }) =>
  stack(
    h("p", { class: "verdict" }, ADVICE[advice] ?? words(advice)),
    bullets(reasons),
    h("code", { class: "command" }, command),
    unknowns.length > 0 && [h("h3", {}, "Not known"), bullets(unknowns)],
  );

export async function report(params) {
  const [target, replacement] = [params.getAll("target"), params.get("replacement")];
  const { impactReport: found } = await graphql(REPORT, { targets: target, replacement });
  const { plan, alternatives } = found;
  return [
    heading(
      `Impact report: ${namesOf(plan.targets)}`,
      `As of ${moment(found.generatedAt)}`,
      linkButton("Back to the picture", link("what-if", { target })),
      button("Save as Markdown", () => download("excise-report.md", found.markdown)),
      mayEdit() && linkButton("Remove…", link("remove", { target, replacement }), "primary"),
    ),
    row(replacementPicker(replacement)),
    gapNotice(plan.impact.gaps),
    effectTiles(plan.impact.counts),
    columns(
      "even",
      card("Recommendation", null, recommendationOf(found.recommendation)),
      card("Risk", null, riskMeter(plan.impact.risk)),
    ),
    card("Consequences", null, consequencesOf(found.consequences)),
    columns("even", card("Technical", null, technicalFacts(found)), card("Business", null, businessFacts(found))),
    alternatives.length > 0 &&
      card("Alternatives", null, table(["Name", "Sufficiency", "What it lacks"], alternatives.map(alternativeCells))),
    card("Mitigation", null, mitigationPlan(found.mitigation)),
    card("Timeline", muted(count(found.timeline.totalDays, "day")), timeline(found.timeline.phases)),
  ];
}
