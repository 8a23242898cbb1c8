import { h, styled, svg } from "../core/dom.js";
import { day, number, words } from "../core/format.js";
import { muted } from "./basics.js";
import { icon } from "./icons.js";

/** Phases as bars on one time axis. Each has `name`, `start` and `end`, and maybe `detail`, `finished` or `current`. */
export function timeline(phases) {
  const times = phases.flatMap(({ start, end }) => [Date.parse(start), Date.parse(end)]);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const share = (at) => (Date.parse(at) - first) / (last - first || 1);
  const line = ({ name, detail, start, end, finished, current }) =>
    h(
      "li",
      { class: finished ? "finished" : current ? "current" : "" },
      h(
        "span",
        { class: "row" },
        words(name),
        detail && muted(detail),
        finished && [icon("check"), h("span", { class: "unseen" }, "finished")],
        current && muted("now"),
      ),
      h("span", { class: "track" }, styled(styled(h("span"), "--from", share(start)), "--to", share(end))),
      muted(start === end ? day(start) : `${day(start)} – ${day(end)}`),
    );
  return h("ol", { class: "timeline" }, phases.map(line));
}

export function usageChart(daily) {
  const most = Math.max(1, ...daily.map(({ uses }) => uses));
  const column = ({ day: date, uses }, place) => {
    const height = Math.max(0.5, (40 * uses) / most);
    return svg(
      "rect",
      { x: place * 5, y: 40 - height, width: 4, height },
      svg("title", {}, `${day(date)}: ${number(uses)}`),
    );
  };
  const label = `Uses on each of the last ${daily.length} days, at most ${number(most)}`;
  return svg(
    "svg",
    {
      class: "usage",
      viewBox: `0 0 ${daily.length * 5} 40`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    },
    daily.map(column),
  );
}
