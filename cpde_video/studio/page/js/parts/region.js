// The part of the picture that the model watches. It is stored in shares, which fit videos of any size.

import { h } from "../lib/dom.js";
import { clamp } from "../lib/spans.js";
import { submitNow } from "../state/outbox.js";
import { store } from "../state/store.js";
import { openForm } from "./dialog.js";

const WHOLE = [0, 0, 1, 1];
const LEAST_SHARE = 0.05;

/** Place `element` over the region. One from an imported file may be in pixels. */
export function outline(element, region, facts) {
  element.hidden = !region;
  if (!region) return;
  const [left, top, width, height] = inShares(region, facts).map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
}

export function drawRegion(video, facts) {
  const box = h(".region");
  const inputs = ["Left", "Top", "Width", "Height"].map(() =>
    h("input", {
      type: "number",
      min: 0,
      max: 100,
      step: "any",
      required: true,
      oninput: () => outline(box, typed(), facts),
    }),
  );
  const typed = () => inputs.map((input) => Math.round(10 * input.valueAsNumber) / 1000);
  function show(region) {
    region.forEach((share, number) => (inputs[number].value = Number((100 * share).toFixed(1))));
    outline(box, region, facts);
  }

  let anchor = null;
  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  }
  function onpointerdown(event) {
    picture.setPointerCapture(event.pointerId);
    anchor = pointOf(event);
  }
  function onpointermove(event) {
    const [x, y] = pointOf(event);
    if (anchor)
      show([Math.min(x, anchor[0]), Math.min(y, anchor[1]), Math.abs(x - anchor[0]), Math.abs(y - anchor[1])]);
  }
  const picture = h(
    ".drawing",
    {
      style: `--aspect: ${facts.width / facts.height}`,
      onpointerdown,
      onpointermove,
      onlostpointercapture: () => (anchor = null),
    },
    h("img", { src: `api/videos/${video.id}/thumbnail`, alt: video.name, draggable: "false" }),
    box,
  );

  show(inShares(store.project.region ?? WHOLE, facts));
  const fields = [
    h(
      "p.faint",
      {},
      "Drag over the part that matters, such as one cage or one bed. It holds for every video, and they are all read again.",
    ),
    picture,
    h(
      ".numbers",
      {},
      ["Left", "Top", "Width", "Height"].map((name, number) => h("label.field", {}, `${name} %`, inputs[number])),
    ),
  ];
  const buttons = [
    h("button.primary", {}, "Watch this region"),
    h("button", { value: "whole", formnovalidate: true }, "Watch everything"),
  ];
  openForm("Region to watch", "medium", fields, buttons, async (choice) => {
    const [x, y, width, height] = choice === "whole" ? WHOLE : typed();
    if (Math.min(width, height, 1 - x, 1 - y) < LEAST_SHARE)
      throw new Error("That is too small to see anything in. Draw a larger region.");
    const region = x || y || width < 1 || height < 1 ? [x, y, width, height] : null;
    await submitNow({ kind: "region", region }, "change the region");
  });
}

function inShares(region, { width, height }) {
  return Math.max(...region) <= 1
    ? region
    : region.map((pixels, number) => Math.min(1, pixels / (number % 2 ? height : width)));
}
