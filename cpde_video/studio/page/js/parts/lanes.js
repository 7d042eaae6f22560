// Drawing a timeline: a ruler, a lane for each action, and beneath them the whole video in small.
// A mark is solid, a suggestion is a dashed outline, and a rejection is a thin grey bar.

import { isSuggestion, keyOf } from "../lib/spans.js";
import { clock } from "../lib/words.js";
import { colourOf, GREY } from "../state/work.js";

// The style sheet gives the lanes' names the same sizes.
export const [RULER, LANE, OVERVIEW] = [26, 36, 14];

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200];
const LEAST_TICK_PIXELS = 72;
const LEAST_SPAN_PIXELS = 4;
// A finer curve shows no more, and is slow to fill.
const CURVE_PIXELS = 2;

export const heightOf = (scene) => RULER + LANE * Math.max(1, scene.lanes.length) + OVERVIEW;

/** `view` is the [start, end] on show. */
export function paint(canvas, scene, view) {
  const [width, height] = [canvas.clientWidth, heightOf(scene)];
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const x = (seconds) => ((seconds - view[0]) / (view[1] - view[0])) * width;
  const colours = scene.lanes.map(colourOf);
  const sheet = { pen, width, bottom: height - OVERVIEW, x, view, colours, ink: style.color, font: style.fontFamily };

  paintGround(sheet, scene);
  paintRuler(sheet);
  for (const curve of scene.curves) paintCurve(sheet, scene, curve);
  const selected = scene.selected && keyOf(scene.selected);
  for (const span of scene.spans) {
    if (span.end_seconds >= view[0] && span.start_seconds <= view[1] && keyOf(span) !== selected)
      paintSpan(sheet, scene, span);
  }
  if (scene.selected) paintSpan(sheet, scene, scene.selected, true);
  paintOverview(sheet, scene);
}

function fill(pen, colour, alpha, ...box) {
  Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
  pen.fillRect(...box);
}

function paintGround({ pen, width, bottom, x, ink, font }, { readSeconds, seconds }) {
  for (let top = RULER; top < bottom; top += LANE) fill(pen, ink, 0.04, 0, top + 1, width, LANE - 2);
  const left = Math.max(0, x(readSeconds));
  if (readSeconds >= seconds || left >= width) return;
  Object.assign(pen, { strokeStyle: ink, globalAlpha: 0.08, lineWidth: 1 });
  pen.save();
  pen.beginPath();
  pen.rect(left, RULER, width, bottom - RULER);
  pen.clip();
  pen.beginPath();
  for (let from = -bottom; from < width; from += 9) {
    pen.moveTo(from, bottom);
    pen.lineTo(from + bottom, 0);
  }
  pen.stroke();
  Object.assign(pen, { globalAlpha: 0.55, font: `11px ${font}`, textAlign: "right" });
  pen.fillText("not read yet", width - 8, RULER + LANE / 2 + 4);
  pen.restore();
}

function paintRuler({ pen, width, bottom, x, view, ink, font }) {
  const tick = TICK_SECONDS.find((seconds) => (seconds * width) / (view[1] - view[0]) >= LEAST_TICK_PIXELS) ?? Infinity;
  pen.font = `11px ${font}`;
  for (let number = Math.floor(view[0] / tick); number * tick <= view[1]; number++) {
    const left = Math.round(x(number * tick));
    fill(pen, ink, 0.1, left, 8, 1, bottom - 8);
    pen.globalAlpha = 0.65;
    pen.fillText(clock(number * tick, tick < 1 ? 1 : 0), left + 5, 17);
  }
}

function paintCurve({ pen, x, view, colours }, scene, { start_seconds: start, step_seconds: step, percents }) {
  for (const [action, heights] of percents) {
    const lane = scene.lanes.indexOf(action);
    const [first, last] = [
      Math.max(0, Math.floor((view[0] - start) / step) - 1),
      Math.min(heights.length - 1, Math.ceil((view[1] - start) / step)),
    ];
    if (lane < 0 || first > last) continue;
    const floor = RULER + (lane + 1) * LANE - 1;
    pen.beginPath();
    pen.moveTo(x(start + first * step), floor);
    const stride = Math.ceil(CURVE_PIXELS / (x(step) - x(0)));
    for (let point = first - (first % stride); point <= last; point += stride) {
      const height = Math.max(...heights.slice(point, point + stride));
      pen.lineTo(x(start + (point + stride / 2) * step), floor - ((LANE - 4) * height) / 100);
    }
    pen.lineTo(x(start + (last + 1) * step), floor);
    Object.assign(pen, { fillStyle: colours[lane], globalAlpha: 0.16 });
    pen.fill();
  }
}

function paintSpan({ pen, width, bottom, x, colours, ink }, scene, span, isSelected = false) {
  const lane = scene.lanes.indexOf(span.label);
  if (lane < 0 && span.label !== null) return;
  const left = Math.max(-10, x(span.start_seconds));
  const length = Math.max(LEAST_SPAN_PIXELS, Math.min(width + 10, x(span.end_seconds)) - left);
  const inset = span.is_negative ? 15 : 6;
  const [top, height] = lane < 0 ? [RULER + 2, bottom - RULER - 4] : [RULER + lane * LANE + inset, LANE - 2 * inset];
  const colour = span.is_negative ? GREY : colours[lane];
  pen.beginPath();
  pen.roundRect(left, top, length, height, 5);
  Object.assign(pen, {
    fillStyle: colour,
    globalAlpha: isSuggestion(span) || lane < 0 ? 0.16 : span.is_negative ? 0.6 : 1,
  });
  pen.fill();
  Object.assign(pen, { strokeStyle: colour, globalAlpha: 1, lineWidth: 1.5 });
  if (isSuggestion(span)) {
    pen.setLineDash([4, 3]);
    pen.stroke();
    pen.setLineDash([]);
  }
  if (!isSelected) return;
  pen.beginPath();
  pen.roundRect(left - 2.5, top - 2.5, length + 5, height + 5, 7);
  pen.strokeStyle = ink;
  pen.stroke();
  if (length > 22)
    for (const grip of [left + 3, left + length - 5]) fill(pen, ink, 0.6, grip, top + height / 4, 2, height / 2);
}

function paintOverview({ pen, width, bottom, view, ink }, { seconds }) {
  if (view[1] - view[0] >= seconds) return;
  fill(pen, ink, 0.07, 0, bottom + 5, width, 5);
  fill(pen, ink, 0.4, (view[0] / seconds) * width, bottom + 5, Math.max(8, ((view[1] - view[0]) / seconds) * width), 5);
}
