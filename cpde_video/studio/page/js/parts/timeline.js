// The timeline's behaviour: seeking, zooming, and drawing, moving and trimming spans with a pointer.

import { h } from "../lib/dom.js";
import { clamp, keyOf, lengthOf } from "../lib/spans.js";
import { clock } from "../lib/words.js";
import { heightOf, LANE, OVERVIEW, paint, RULER } from "./lanes.js";

const GRIP_PIXELS = 6;
const LEAST_DRAG_PIXELS = 4;
const LEAST_VIEW_SECONDS = 1;
const CURSORS = {
  start: "ew-resize",
  end: "ew-resize",
  body: "grab",
  lane: "crosshair",
  ruler: "col-resize",
  overview: "grab",
};

export class Timeline {
  view = [0, 1];
  #scene = { seconds: 1, frameRate: 1, readSeconds: 1, lanes: [], spans: [], curves: [], selected: null };
  #time = 0;
  #drag = null;
  #canvas = h("canvas");
  #playhead = h(".playhead");
  element = h(
    ".timeline",
    { tabindex: 0, role: "slider", "aria-label": "Timeline", "aria-valuemin": 0 },
    this.#canvas,
    this.#playhead,
  );

  /** `on` has seek(time), select(span or null), move(span, moved) and perhaps draw(span). */
  constructor(on) {
    this.on = on;
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", () => this.#release());
    canvas.addEventListener("pointercancel", () => (this.#drag = null));
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    new ResizeObserver(() => this.#paint()).observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint());
  }

  show(scene) {
    this.#scene = scene;
    this.element.setAttribute("aria-valuemax", scene.seconds);
    this.#paint();
  }

  /** The view turns a page when the playhead leaves it. */
  showTime(time) {
    const [start, end] = this.view;
    this.#time = time;
    if (!this.#drag && (time < start || time > end)) this.look(time - 0.15 * (end - start), end - start);
    this.element.setAttribute("aria-valuenow", Math.floor(time));
    this.element.setAttribute("aria-valuetext", clock(time));
    this.#placePlayhead();
  }

  look(start, length) {
    const shown = Math.min(Math.max(length, LEAST_VIEW_SECONDS), this.#scene.seconds);
    const first = clamp(start, 0, this.#scene.seconds - shown);
    this.view = [first, first + shown];
    this.#paint();
  }

  /** The time `about` stays where it is. */
  zoom(factor, about = clamp(this.#time, ...this.view)) {
    const [start, end] = this.view;
    const length = Math.max((end - start) / factor, LEAST_VIEW_SECONDS);
    this.look(about - ((about - start) * length) / (end - start), length);
  }

  #paint() {
    const { span, moved } = this.#drag ?? {};
    const scene = this.#scene;
    const spans = moved && span ? scene.spans.filter((other) => keyOf(other) !== keyOf(span)) : scene.spans;
    if (this.#canvas.clientWidth)
      paint(this.#canvas, { ...scene, spans, selected: moved ?? scene.selected }, this.view);
    this.#placePlayhead();
  }

  #placePlayhead() {
    const share = (this.#time - this.view[0]) / (this.view[1] - this.view[0]);
    this.#playhead.hidden = share < 0 || share > 1;
    this.#playhead.style.left = `${100 * share}%`;
  }

  get #pixelSeconds() {
    return (this.view[1] - this.view[0]) / this.#canvas.clientWidth;
  }

  #timeAt({ offsetX }) {
    return clamp(this.view[0] + offsetX * this.#pixelSeconds, 0, this.#scene.seconds);
  }

  #target(event) {
    const [scene, time] = [this.#scene, this.#timeAt(event)];
    if (event.offsetY >= heightOf(scene) - OVERVIEW) return { part: "overview" };
    const label = scene.lanes[Math.floor((event.offsetY - RULER) / LANE)];
    if (label === undefined) return { part: "ruler" };
    const grip = GRIP_PIXELS * this.#pixelSeconds;
    const distance = (span) => Math.max(0, span.start_seconds - time, time - span.end_seconds);
    const near = (span) => span && [label, null].includes(span.label) && distance(span) <= grip;
    const span = near(scene.selected)
      ? scene.selected
      : scene.spans.filter(near).sort((a, b) => distance(a) - distance(b) || lengthOf(a) - lengthOf(b))[0];
    if (!span) return this.on.draw ? { part: "lane", label } : { part: "ruler" };
    const inside = Math.min(grip, lengthOf(span) / 4);
    return {
      span,
      part: time < span.start_seconds + inside ? "start" : time > span.end_seconds - inside ? "end" : "body",
    };
  }

  #press(event) {
    this.#canvas.setPointerCapture(event.pointerId);
    this.#drag = { ...this.#target(event), x: event.offsetX, time: this.#timeAt(event) };
    this.#move(event);
  }

  #move(event) {
    const drag = this.#drag;
    if (!drag) return void (this.#canvas.style.cursor = CURSORS[this.#target(event).part]);
    const [time, length] = [this.#timeAt(event), this.view[1] - this.view[0]];
    if (drag.part === "ruler") return this.on.seek(time);
    if (drag.part === "overview")
      return this.look((event.offsetX / this.#canvas.clientWidth) * this.#scene.seconds - length / 2, length);
    if (!drag.moved && Math.abs(event.offsetX - drag.x) < LEAST_DRAG_PIXELS) return;
    const [fixed, moving] = this.#edges(drag, time);
    drag.moved = {
      label: drag.label,
      ...drag.span,
      start_seconds: Math.min(fixed, moving),
      end_seconds: Math.max(fixed, moving),
    };
    this.on.seek(moving);
    this.#paint();
  }

  /** The two ends of what is being dragged. The player shows the second. */
  #edges({ part, span, time: from }, to) {
    const { frameRate, seconds } = this.#scene;
    const snapped = (time) => Math.min(Math.round(time * frameRate) / frameRate, seconds);
    if (part === "lane") return [snapped(from), snapped(to)];
    if (part !== "body") return [part === "start" ? span.end_seconds : span.start_seconds, snapped(to)];
    const start = Math.max(0, Math.min(snapped(span.start_seconds + to - from), seconds - lengthOf(span)));
    return [start + lengthOf(span), start];
  }

  #release() {
    if (!this.#drag) return;
    const { part, span, moved, time } = this.#drag;
    this.#drag = null;
    if (moved) return span ? this.on.move(span, moved) : this.on.draw(moved);
    if (part === "overview" || part === "ruler") return;
    this.on.select(span ?? null);
    this.on.seek(time);
  }

  /** A pinch arrives as a wheel with Ctrl held. A plain wheel is left to scroll the page. */
  #scroll(event) {
    const sideways = event.shiftKey
      ? event.deltaX || event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 100), this.#timeAt(event));
    else if (sideways) this.look(this.view[0] + sideways * this.#pixelSeconds, this.view[1] - this.view[0]);
    else return;
    event.preventDefault();
  }
}
