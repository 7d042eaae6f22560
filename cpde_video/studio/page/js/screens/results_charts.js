// Each row is a video: {id, name, seconds, confirmed, suggested}.

import { h } from "../lib/dom.js";
import { lengthOf, sum } from "../lib/spans.js";
import { clock, duration } from "../lib/words.js";
import { legend, strip, swatch } from "../parts/strip.js";
import { actions, colourOf } from "../state/work.js";

function totals(action, spans) {
  const own = spans.filter(({ label }) => label === action);
  return { number: own.length, seconds: sum(own.map(lengthOf)) };
}

export function tile(action, rows) {
  const figure = (kind) => {
    const { number, seconds } = totals(
      action,
      rows.flatMap((row) => row[kind]),
    );
    return h(
      `p.${kind}`,
      {},
      h("b", {}, number.toLocaleString("en")),
      h("span", {}, kind),
      h("span.faint", {}, duration(seconds)),
    );
  };
  return h(
    "li.box.tile",
    {},
    h("h2", { title: action }, swatch(action), h("span", {}, action)),
    figure("confirmed"),
    figure("suggested"),
  );
}

export function ethogram(rows) {
  const longest = Math.max(1, ...rows.map(({ seconds }) => seconds));
  const band = ({ id, name, seconds, confirmed, suggested }) => {
    // A click opens the video at that moment.
    const onclick = (event) => {
      const { left, width } = event.currentTarget.getBoundingClientRect();
      location.hash = `mark/${id}/${(((event.clientX - left) / width) * seconds).toFixed(2)}`;
    };
    return [
      h("a.name", { href: `#mark/${id}`, title: name, "data-key": id }, name),
      h(".band", { style: `width: ${(100 * seconds) / longest}%`, onclick }, strip(seconds, confirmed, suggested)),
    ];
  };
  const axis = h(
    ".axis.faint",
    {},
    [0, 0.25, 0.5, 0.75, 1].map((share) => h("span", {}, clock(share * longest))),
  );
  return h(
    "section.box",
    {},
    h("header", {}, h("h2", {}, "Ethogram"), legend()),
    h(".ethogram", {}, rows.map(band), axis),
  );
}

export function table(rows) {
  const cell = (action, spans, kind) => {
    const { number, seconds } = totals(action, spans);
    return h(
      `td.${kind}`,
      {},
      number ? [h("b", {}, String(number)), h("span.faint", {}, duration(seconds))] : h("span.faint", {}, "–"),
    );
  };
  const head = [
    h(
      "tr",
      {},
      h("th", { rowspan: 2, scope: "col" }, "Video"),
      actions().map((action) =>
        h(
          "th.action-head",
          { colspan: 2, scope: "colgroup", title: action, style: `--colour: ${colourOf(action)}` },
          action,
        ),
      ),
    ),
    h(
      "tr",
      {},
      actions().map(() => ["confirmed", "suggested"].map((kind) => h("th.kind", { scope: "col" }, kind))),
    ),
  ];
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      h("th.name", { scope: "row", title: row.name }, row.name),
      actions().map((action) => ["confirmed", "suggested"].map((kind) => cell(action, row[kind], kind))),
    ),
  );
  const scroller = h(
    ".scroller",
    { tabindex: 0, role: "region", "aria-label": "Counts and durations", "data-key": "table" },
    h("table", {}, h("thead", {}, head), h("tbody", {}, body)),
  );
  return h("section.box", {}, h("h2", {}, "Counts and durations"), scroller);
}
