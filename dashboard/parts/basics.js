// The small pieces that every view is made of.

import { fill, h, styled } from "../core/dom.js";
import { kindOf, words } from "../core/format.js";
import { link, redraw } from "../core/route.js";
import { icon } from "./icons.js";

const TONES = {
  bad: "BREAKS CRITICAL HIGH FAILED ERROR HARD",
  warn: "DEGRADES IMPORTANT MEDIUM WARNING DEPRECATED SOFT_REMOVED PAUSED MANUAL",
  info: "MINOR OPTIONAL RUNNING SOFT",
  dev: "DEV_ONLY DEVELOPMENTAL",
  good: "LOW DONE PASSED RESTORED SENT",
};

export const toneOf = (value) => Object.keys(TONES).find((tone) => TONES[tone].split(" ").includes(value)) ?? "plain";

/** A value of an enum, in words as well as in colour. */
export const badge = (value, text = words(value)) => h("span", { class: `badge ${toneOf(value)}` }, text);

export const muted = (...text) => h("span", { class: "muted" }, text);

export const row = (...children) => h("div", { class: "row" }, children);

export const columns = (layout, ...children) => h("div", { class: `columns ${layout}` }, children);

export const stack = (...children) => h("div", { class: "stack" }, children);

export const bullets = (items) =>
  items.length > 0 &&
  h(
    "ul",
    { class: "bullets" },
    items.map((item) => h("li", {}, item)),
  );

export const notice = (tone, ...text) => h("div", { class: `notice ${tone}` }, text);

export const empty = (title, ...advice) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, advice));

export const heading = (title, subtitle, ...actions) =>
  h("div", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)), row(actions));

export const card = (title, extra, ...body) =>
  h("section", { class: "card" }, h("div", { class: "card-head" }, h("h2", {}, title), extra), body);

export const tile = (label, value, tone = "plain") =>
  h("div", { class: `tile ${tone}` }, h("span", {}, label), h("strong", {}, value));

export const bar = (share) => h("span", { class: "bar" }, styled(h("span"), "--share", share));

export const button = (label, onclick, { style = "", key = label } = {}) =>
  h("button", { type: "button", class: `button ${style}`, "data-key": key, onclick }, label);

export const iconButton = (name, label, onclick) =>
  h("button", { type: "button", class: "button square", "aria-label": label, title: label, onclick }, icon(name));

export const linkButton = (label, href, style = "") => h("a", { class: `button ${style}`, href }, label);

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

export const checkbox = (label, checked, onChange) =>
  h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", checked, "data-key": label, onchange: (event) => onChange(event.target.checked) }),
    label,
  );

/** `options` maps each value to its text. */
export const select = (label, options, chosen, onChange, key = label) =>
  h(
    "select",
    { "aria-label": label, "data-key": key, onchange: (event) => onChange(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text)),
  );

export const segments = (label, options, chosen, onChange) =>
  h(
    "div",
    { class: "segments", role: "group", "aria-label": label },
    options.map(([value, text]) => {
      const state = { "aria-pressed": String(value === (chosen ?? "")), "data-key": `${label} ${value}` };
      return h("button", { type: "button", ...state, onclick: () => onChange(value) }, text);
    }),
  );

/** Pairs whose value is null or false are left out. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(pairs).map(([name, value]) => (value || value === 0) && [h("dt", {}, name), h("dd", {}, value)]),
  );

export const tableRow = (cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

export const table = (headers, rows) =>
  h(
    "div",
    { class: "table", tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          headers.map((text) => h("th", {}, text)),
        ),
      ),
      h("tbody", {}, rows.map(tableRow)),
    ),
  );

export const nodeName = (node) => [
  icon(node.kind),
  h("span", { class: "name" }, node.name),
  h("span", { class: "kind" }, kindOf(node)),
  node.state && node.state !== "ACTIVE" && badge(node.state),
];

export const nodeLink = (node, href = link("explorer", { node: node.id })) =>
  h("a", { class: "node", href, title: node.id }, nodeName(node));

export const failure = (error) =>
  h("div", { class: "notice bad", role: "alert" }, h("p", {}, error.message), button("Try again", redraw));

/** A part that takes a request of its own. The rest of the view neither waits for it nor fails with it. */
export function later(load) {
  const part = h("div", { class: "pending" }, h("p", { class: "loading", role: "status" }, "Loading…"));
  part.arrived = load()
    .catch(failure)
    .then((content) => fill(part, content).classList.remove("pending"));
  return part;
}

/** A section whose content is made when it is first opened. */
export function disclosure(key, summary, load) {
  const open = () => details.childElementCount === 1 && details.append(later(async () => load()));
  const details = h("details", { class: "disclosure", "data-key": key, ontoggle: open }, h("summary", {}, summary));
  return details;
}

export const code = (text) => h("code", {}, text);

export const between = (...children) => h("div", { class: "between" }, children);

export const rows = (items, style = "") =>
  h(
    "ul",
    { class: `rows ${style}` },
    items.map((item) => h("li", {}, item)),
  );
