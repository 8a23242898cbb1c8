// Search as you type, as an ARIA combobox.

import { graphql, NODE } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { nodeName } from "./basics.js";
import { icon } from "./icons.js";

const QUERY = `query ($text: String!) { suggestions(text: $text, first: 8) { ${NODE} path } }`;
const PAUSE_MS = 80;
let boxes = 0;

export function searchBox(label, onPick) {
  const id = `suggestions-${++boxes}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Matches" });
  const status = h("p", { class: "muted", role: "status" });
  // Pressing on the list must not take the focus, which would close it before the click.
  const popup = h(
    "div",
    { class: "popup", hidden: true, onmousedown: (event) => event.preventDefault() },
    list,
    status,
  );
  let found = [];
  let active = 0;
  let lookup = null;

  function show(nodes, message = "") {
    found = nodes;
    const option = (node, place) =>
      h(
        "li",
        { id: `${id}-${place}`, role: "option", onclick: () => pick(node) },
        h("span", { class: "node" }, nodeName(node)),
        node.id !== node.name && h("small", {}, node.path ?? node.id),
      );
    fill(list, nodes.map(option));
    fill(status, message);
    list.hidden = !nodes.length;
    popup.hidden = !nodes.length && !message;
    input.setAttribute("aria-expanded", String(nodes.length > 0));
    activate(0);
  }

  function activate(place) {
    active = (place + found.length) % found.length;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", String(at === active)));
    input.setAttribute("aria-activedescendant", found.length ? `${id}-${active}` : "");
  }

  function pick(node) {
    input.value = "";
    show([]);
    onPick(node);
  }

  async function look() {
    const typed = input.value;
    const isCurrent = () => input.value === typed && document.activeElement === input;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!isCurrent()) return;
    try {
      const text = typed.trim();
      const nodes = text ? (await graphql(QUERY, { text })).suggestions : [];
      if (isCurrent()) show(nodes, text && !nodes.length ? "Nothing matches. Try part of a name or a path." : "");
    } catch (error) {
      show([], error.message);
    }
  }

  async function onkeydown(event) {
    if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Escape") show([]);
    else if (event.key !== "Enter") activate(active + (event.key === "ArrowDown" ? 1 : -1));
    else {
      await lookup; // Or a quick Enter would pick a match for the letters before.
      if (found[active]) pick(found[active]);
    }
  }

  const input = h("input", {
    type: "text",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    "data-key": label,
    oninput: () => (lookup = look()),
    onblur: () => show([]),
    onkeydown,
  });
  return h("div", { class: "search" }, icon("search"), input, popup);
}
