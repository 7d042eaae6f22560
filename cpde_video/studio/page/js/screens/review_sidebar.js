// Beside the clip: what to review, how it is going, and what comes next.

import { h, redraw } from "../lib/dom.js";
import { clock } from "../lib/words.js";
import { swatch } from "../parts/strip.js";
import { store } from "../state/store.js";
import { actions } from "../state/work.js";

const SHOWN_AHEAD = 6;
const MAX_BEADS = 40;
// After so many noes in a row, there is probably little more to find.
const DRY_STREAK = 10;

export function createSidebar(present, onchange) {
  const option = (value, text, selected) => h("option", { value, selected }, text);
  const action = h("select", { onchange });
  const order = h("select", { onchange }, option("find", "Find the most"), option("teach", "Teach the most"));
  const settings = h(".settings", {}, h("label.field", {}, "Action", action), h("label.field", {}, "Order", order));
  const [tally, ahead] = [h(".panel"), h("ul.spans", { "aria-label": "Up next" })];

  function row(item) {
    const label = h("span.label", {}, item.label, h("small.faint", {}, store.byId.get(item.video).name));
    const parts = [swatch(item.label, "suggested"), label, h("span.faint", {}, clock(item.start_seconds))];
    return h("li", {}, h("button.quiet", { tabindex: -1, onclick: () => present(item) }, parts));
  }

  /** `answers` says of each verdict so far whether it made a mark. */
  function render(answers, upcoming) {
    redraw(action, actions(), () => [
      actions().length !== 1 && option("", "All actions"),
      actions().map((name) => option(name, name, name === action.value)),
    ]);
    redraw(tally, [answers, order.value], () => [scoreboard(answers), beads(answers), remark(answers, order.value)]);
    const next = upcoming.slice(0, SHOWN_AHEAD);
    redraw(ahead, [next, actions()], () => (next.length ? next.map(row) : h("li.faint.rest", {}, "Nothing for now.")));
  }

  const element = h("aside.sidebar", {}, settings, tally, h("h2.small", {}, "Up next"), ahead);
  return { element, render, choice: () => ({ action: action.value, order: order.value }) };
}

function scoreboard(answers) {
  const figure = (isYes, word) => h("p", {}, h("b", {}, String(answers.filter((each) => each === isYes).length)), word);
  return h(".scoreboard", {}, figure(true, "accepted"), figure(false, "rejected"));
}

function beads(answers) {
  const dots = answers.slice(-MAX_BEADS).map((isYes) => h(isYes ? "span.dot.full" : "span.dot"));
  return h(".beads", { "aria-hidden": "true" }, dots);
}

function remark(answers, order) {
  if (order === "teach") return h("p.faint", {}, "The most doubtful come first. Each answer improves the rest.");
  const streak = answers.length - 1 - answers.lastIndexOf(true);
  if (streak < DRY_STREAK) return h("p.faint", {}, "The likeliest come first. Each answer improves the rest.");
  const link = h("a", { href: "#results" }, "See the results");
  return h("p.faint", {}, `${streak} noes in a row: there may be few left. `, link);
}
