import { fill, h } from "../core/dom.js";
import { go, link, redraw, route } from "../core/route.js";
import { session, setToken } from "../core/session.js";
import { button, iconButton, select } from "./basics.js";
import { searchBox } from "./search.js";

const TABS = [
  ["Overview", "overview", "findings"],
  ["Explorer", "explorer"],
  ["What if", "what-if", "report", "remove"],
  ["Retirements", "retirements"],
  ["History", "history", "removal"],
];
const THEME = "excise-theme";
const header = document.getElementById("header");
const live = h("span", { class: "live", role: "status" });

export function showLive(isLive) {
  live.classList.toggle("on", isLive);
  fill(live, isLive ? "Live" : "Reconnecting");
}

export function markView(view) {
  header.querySelectorAll("nav a").forEach((tab, place) => {
    tab.setAttribute("aria-current", TABS[place].includes(view) ? "page" : "false");
  });
}

function applyTheme(theme) {
  document.documentElement.dataset.theme = theme ?? "";
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.setItem(THEME, (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark");
  applyTheme(localStorage.getItem(THEME));
}

function signOut() {
  setToken(null);
  redraw();
}

function workspacePicker() {
  const names = [...new Set([session.workspace, ...session.caller.workspaces])].sort();
  return select(
    "Workspace",
    names.map((name) => [name, name]),
    session.workspace,
    (workspace) => go("overview", { workspace }),
  );
}

const open = (node) =>
  route().view === "what-if" ? go("what-if", { target: node.id }) : go("explorer", { node: node.id });

export function drawHeader() {
  const { caller } = session;
  fill(
    header,
    button("Skip to the content", () => document.getElementById("main").focus(), { style: "skip" }),
    h(
      "a",
      { class: "brand", href: link("overview", caller ? {} : { workspace: null }) },
      h("img", { src: "static/icon.svg", alt: "" }),
      "Excise",
    ),
    caller &&
      h(
        "nav",
        { "aria-label": "Views" },
        TABS.map(([text, view]) => h("a", { href: link(view) }, text)),
      ),
    caller && searchBox("Search the graph", open),
    h(
      "div",
      { class: "tools" },
      caller && [live, workspacePicker()],
      iconButton("theme", "Switch between light and dark", switchTheme),
      session.token && iconButton("leave", `Sign out ${caller?.name ?? ""}`, signOut),
    ),
  );
}

applyTheme(localStorage.getItem(THEME));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  header.querySelector(".search input")?.focus();
});
