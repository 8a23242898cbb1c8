// The filters of a picture, and the subgraph that the address asks for.

import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { amend } from "../core/route.js";
import { checkbox, field, select } from "../parts/basics.js";

export const KINDS = ["AGENT", "WORKFLOW", "CAPSULE", "FILE", "RESOURCE"];
export const STRENGTHS = ["CRITICAL", "IMPORTANT", "OPTIONAL", "DEVELOPMENTAL"];
const TYPES = ["DIRECT", "TRANSITIVE", "DATA", "RUNTIME", "KNOWLEDGE", "CONFIGURATION", "CONTAINS"];

const listOrNull = (params, name) => (params.has(name) ? params.getAll(name) : null);

export const subgraphInput = (params, view, focus) => ({
  view,
  focus,
  expand: params.getAll("expand"),
  more: params.getAll("more"),
  fold: params.getAll("fold"),
  unfold: params.getAll("unfold"),
  foldCapsules: params.has("folded"),
  allEdges: params.has("all"),
  kinds: listOrNull(params, "kind"),
  types: listOrNull(params, "type"),
  minStrength: params.get("strength") ?? "DEVELOPMENTAL",
  maxDepth: Number(params.get("depth")) || null,
});

function choices(params, name, legend, values) {
  const chosen = listOrNull(params, name) ?? values;
  function toggle(value, isOn) {
    const next = values.filter((each) => (each === value ? isOn : chosen.includes(each)));
    amend({ [name]: next.length < values.length && next });
  }
  const boxes = values.map((value) => checkbox(words(value), chosen.includes(value), (isOn) => toggle(value, isOn)));
  return h("fieldset", {}, h("legend", {}, legend), boxes);
}

export function filters(params, view) {
  const setting = (name, label, options) =>
    field(
      label,
      select(label, options, params.get(name), (value) => amend({ [name]: value })),
    );
  const active = ["kind", "type", "strength", "depth"].filter((name) => params.has(name)).length;
  const strengths = [["", "Any"], ...STRENGTHS.slice(0, -1).map((each) => [each, words(each)])];
  return h(
    "details",
    { class: "menu", "data-key": "filters" },
    h("summary", { class: "button" }, active ? `Filters (${active})` : "Filters"),
    h(
      "div",
      { class: "popup filters" },
      view !== "CAPSULES" && choices(params, "kind", "Kinds", KINDS),
      choices(params, "type", "Dependencies", TYPES),
      h(
        "div",
        { class: "stack" },
        setting("strength", "Least strength", strengths),
        view === "IMPACT" && setting("depth", "Most hops", [["", "Any"], ...["1", "2", "3", "5"].map((n) => [n, n])]),
        checkbox("Every link", params.has("all"), (all) => amend({ all })),
      ),
    ),
  );
}

const openMenu = () => document.querySelector(".menu[open]");

addEventListener("pointerdown", (event) => event.target.closest(".menu") || openMenu()?.removeAttribute("open"));
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  openMenu()?.querySelector("summary").focus();
  openMenu()?.removeAttribute("open");
});
