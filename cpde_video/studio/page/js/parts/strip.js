// A whole video's marks and suggestions in small, with a lane for each action.

import { h, svg } from "../lib/dom.js";
import { lengthOf } from "../lib/spans.js";
import { actions, colourOf } from "../state/work.js";

const WIDTH = 1000;

/** One path for each action and kind, however many spans there are. */
export function strip(seconds, confirmed, suggested) {
  const lanes = actions();
  const scale = WIDTH / (seconds || 1);
  const paths = lanes.map((action, lane) =>
    Object.entries({ suggested, confirmed }).map(([kind, spans]) => {
      const boxes = spans
        .filter(({ label }) => label === action)
        .map(
          (span) =>
            `M${(span.start_seconds * scale).toFixed(1)} ${lane + 0.18}h${Math.max(1, lengthOf(span) * scale).toFixed(1)}v.64H${(span.start_seconds * scale).toFixed(1)}z`,
        );
      return (
        boxes.length > 0 && svg("path", { class: kind, d: boxes.join(""), style: `--colour: ${colourOf(action)}` })
      );
    }),
  );
  const count = Math.max(1, lanes.length);
  return svg(
    "svg",
    {
      class: "strip",
      viewBox: `0 0 ${WIDTH} ${count}`,
      preserveAspectRatio: "none",
      style: `--lanes: ${count}`,
      "aria-hidden": "true",
    },
    paths,
  );
}

export function swatch(action, kind = "confirmed") {
  return h(`span.swatch.${kind}`, { style: `--colour: ${colourOf(action)}`, "aria-hidden": "true" });
}

export function legend() {
  return h(
    "span.legend",
    {},
    h("span", {}, swatch(null), "confirmed"),
    h("span", {}, swatch(null, "suggested"), "suggested"),
  );
}
