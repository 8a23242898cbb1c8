import { h, styled } from "../core/dom.js";
import { count, number, words } from "../core/format.js";
import { bullets, muted, notice, tile, toneOf } from "./basics.js";

export const IMPACT =
  "counts { breaks degrades minor devOnly } risk { level score reasons } gaps { repository path reason }";

const LONG_REASON = 110;
const LEVELS = ["LOW", "MEDIUM", "HIGH", "CRITICAL"];

// A reason that lists paths would push the figures off the screen, so it shows its start and opens.
const reason = (text) =>
  text.length > LONG_REASON ? h("details", { class: "clamped", "data-key": text }, h("summary", {}, text)) : text;

export function riskMeter({ level, score, reasons }) {
  const steps = LEVELS.map((each) => h("span", { class: toneOf(each === level ? each : "") }, words(each)));
  return h(
    "div",
    { class: `risk ${toneOf(level)}` },
    h("p", {}, h("strong", {}, `${words(level)} risk`), muted(`${number(score)} of 100`)),
    styled(h("div", { class: "meter", "aria-hidden": "true" }, steps), "--share", score / 100),
    bullets(reasons.map(reason)),
  );
}

export const effectTiles = (counts) =>
  h(
    "div",
    { class: "tiles effects" },
    [
      ["Break", counts.breaks, "bad"],
      ["Degrade", counts.degrades, "warn"],
      ["Minor effect", counts.minor, "info"],
      ["Dev only", counts.devOnly, "dev"],
    ].map(([label, value, tone]) => tile(label, number(value), value ? tone : "plain")),
  );

export const gapNotice = (gaps) =>
  gaps.length > 0 &&
  notice(
    "warn",
    h("strong", {}, `The scan could not read ${count(gaps.length, "path")}, so references may be missing.`),
    bullets(gaps.slice(0, 5).map((gap) => `${gap.repository}:${gap.path}: ${gap.reason}`)),
  );
