// Signs in, then draws the view that the address names, again whenever the address or the graph changes.

import { graphql } from "./core/api.js";
import { h, settled, swap } from "./core/dom.js";
import { followEvents } from "./core/live.js";
import { amend, route } from "./core/route.js";
import { redeemCode, session } from "./core/session.js";
import { failure } from "./parts/basics.js";
import { drawHeader, markView, showLive } from "./parts/header.js";
import { explorer } from "./views/explorer.js";
import { findings } from "./views/findings.js";
import { history } from "./views/history.js";
import { overview } from "./views/overview.js";
import { removal } from "./views/removal.js";
import { remove } from "./views/remove.js";
import { report } from "./views/report.js";
import { retirements } from "./views/retirements.js";
import { signIn } from "./views/sign-in.js";
import { whatIf } from "./views/what-if.js";

const VIEWS = new Map(
  Object.entries({ overview, findings, explorer, "what-if": whatIf, report, remove, removal, retirements, history }),
);
const main = document.getElementById("main");
let latest = 0;
let isOutdated = false;
let drawnView = null;
let stopFollowing = () => {};

async function enterWorkspace() {
  const { caller, workspace } = await graphql("{ caller { name role workspaces } workspace { name revision } }");
  Object.assign(session, { caller, workspace: workspace.name });
  drawHeader();
  stopFollowing();
  stopFollowing = followEvents(workspace.revision, drawAfterPresent, showLive);
}

/** A new drawing discards an unfinished one, so a steady stream of commits would otherwise let none finish. */
function drawAfterPresent() {
  if (main.getAttribute("aria-busy") === "true") isOutdated = true;
  else draw();
}

async function page() {
  const linkProblem = await redeemCode();
  const wanted = route().params.get("workspace") ?? (session.caller && session.workspace);
  if (!session.token || !session.caller || wanted !== session.workspace) {
    stopFollowing();
    Object.assign(session, { caller: null, workspace: wanted });
    drawHeader();
    if (!session.token) return signIn(linkProblem);
    await enterWorkspace();
  }
  // A link that somebody shares must open the same workspace.
  amend({ workspace: session.workspace }, { silently: true });
  const { view, params } = route();
  markView(view);
  if (!VIEWS.has(view)) throw new Error("There is no such view. Choose one at the top of the page.");
  return VIEWS.get(view)(params);
}

const errorPage = (error) => [
  h("h1", {}, "This view cannot be shown"),
  failure(error),
  !session.caller && h("a", { href: "#/overview" }, "Open the default workspace"),
];

async function draw() {
  const turn = ++latest;
  isOutdated = false;
  main.setAttribute("aria-busy", "true");
  const content = await page().catch(errorPage);
  const next = h("div", { class: "page" }, content);
  const view = session.caller && route().view;
  // What is on screen stays until all of its successor is there, so that a live update does not flicker.
  if (view === drawnView) await settled(next);
  if (turn !== latest) return;
  swap(main, next);
  document.title = `${next.querySelector("h1")?.textContent} · Excise`;
  if (view !== drawnView && drawnView) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  drawnView = view;
  await settled(next);
  if (turn !== latest) return;
  main.setAttribute("aria-busy", "false");
  if (isOutdated) draw();
}

addEventListener("hashchange", draw);
addEventListener("redraw", draw);
draw();
