// A video on the model's clock, from the file itself or else from its copy.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clamp } from "../lib/spans.js";
import { changed } from "../state/store.js";
import { playCopy } from "./copy.js";
import { outline } from "./region.js";

export const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8];

export class Player {
  facts = null;
  /** [start, end] to play over and over. */
  loop = null;
  #onTime;
  #id = null;
  #loading = new AbortController();
  #wanted = 0;
  #shouldPlay = false;
  #video = h("video", { playsinline: true, onclick: () => this.toggle() });
  #region = h(".region", { hidden: true });
  #message = h("p.stage-message", { role: "status" });
  badge = h(".badges", { "aria-hidden": "true" });
  picture = h(".picture", {}, this.#video, this.#region, this.badge);
  element = h(".stage", {}, this.picture, this.#message);

  /** `onTime` is called whenever the time moves. */
  constructor(onTime, { muted = false } = {}) {
    this.#onTime = onTime;
    const video = this.#video;
    video.muted = muted;
    for (const name of ["play", "pause", "ratechange"]) video.addEventListener(name, changed);
    for (const name of ["waiting", "seeking", "loadstart"])
      video.addEventListener(name, () => this.element.classList.add("waiting"));
    for (const name of ["canplay", "seeked"])
      video.addEventListener(name, () => this.element.classList.remove("waiting"));
    video.addEventListener("ended", () => (this.loop ? this.play(this.loop[0]) : this.pause()));
    let frame;
    const tick = () => {
      cancelAnimationFrame(frame);
      if (this.loop && !video.paused && this.time >= this.loop[1]) this.seek(this.loop[0]);
      onTime(this.time);
      if (!video.paused) frame = requestAnimationFrame(tick);
    };
    video.addEventListener("play", tick);
  }

  get time() {
    return this.#video.readyState && this.facts ? this.#video.currentTime : this.#wanted;
  }

  /** When the frame on show began. */
  get frameTime() {
    return this.#frame / (this.facts?.frame_rate ?? 1);
  }

  get #frame() {
    return Math.floor(this.time * (this.facts?.frame_rate ?? 1) + 0.01);
  }

  get isPlaying() {
    return this.#shouldPlay;
  }

  get speed() {
    return this.#video.playbackRate;
  }

  set speed(rate) {
    this.#video.playbackRate = this.#video.defaultPlaybackRate = rate;
  }

  async open(id, time = 0) {
    if (id === this.#id) return this.seek(time);
    this.close();
    const { signal } = (this.#loading = new AbortController());
    [this.#id, this.#wanted] = [id, time];
    try {
      const facts = await post(`videos/${id}/open`);
      if (signal.aborted) return;
      this.facts = facts;
      this.picture.style.setProperty("--aspect", facts.width / facts.height);
      this.#attach(facts.plays_directly, signal);
      changed();
    } catch (error) {
      if (!signal.aborted) this.#fail(error.message);
    }
  }

  /** It gives up the file, and so its connection. */
  close() {
    this.#loading.abort();
    [this.#id, this.facts, this.#shouldPlay] = [null, null, false];
    this.#message.textContent = "";
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  showRegion(region) {
    outline(this.#region, this.facts && region, this.facts);
  }

  /** It goes to the middle of the frame, where no rounding can show its neighbour. */
  seek(time) {
    const { facts } = this;
    const frames = facts && Math.max(1, Math.round(facts.seconds * facts.frame_rate));
    this.#wanted = facts
      ? (clamp(Math.floor(time * facts.frame_rate + 0.2), 0, frames - 1) + 0.5) / facts.frame_rate
      : Math.max(0, time);
    if (this.#video.readyState && facts) this.#video.currentTime = this.#wanted;
    this.#onTime(this.#wanted);
  }

  step(frames) {
    this.pause();
    if (this.facts) this.seek((this.#frame + frames) / this.facts.frame_rate);
  }

  play(from) {
    if (from !== undefined) this.seek(from);
    this.#shouldPlay = true;
    // It is refused if a pause or another video comes first.
    if (this.#video.readyState) this.#video.play().catch(() => {});
    changed();
  }

  pause() {
    this.#shouldPlay = false;
    this.#video.pause();
    changed();
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.play();
  }

  changeSpeed(notches) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + notches, 0, SPEEDS.length - 1)];
  }

  #attach(isDirect, signal) {
    const video = this.#video;
    const fallBack = () => {
      if (signal.aborted) return;
      this.#wanted = this.time;
      if (isDirect) this.#attach(false, signal);
      else this.#fail("The browser cannot play this video.");
    };
    video.onerror = fallBack;
    video.onloadedmetadata = () => {
      // Where a browser knows only the sound's codec, it plays that with no picture.
      if (!video.videoWidth) return fallBack();
      this.seek(this.#wanted);
      if (this.#shouldPlay) this.play();
    };
    if (isDirect) video.src = `api/videos/${this.#id}/file`;
    else
      playCopy(
        video,
        this.#id,
        this.facts,
        () => this.time,
        signal,
        (message) => this.#fail(message),
      );
  }

  #fail(message) {
    this.element.classList.remove("waiting");
    this.#message.textContent = message;
  }
}

/** The shortcuts that move through a video. */
export function playerKeys(player) {
  const jump = (seconds) => () => player.seek(player.frameTime + seconds);
  return [
    { keys: [" "], does: "Play or pause", run: () => player.toggle() },
    { keys: ["ArrowLeft"], does: "Back 1 s", run: jump(-1), repeats: true },
    { keys: ["ArrowRight"], does: "Forward 1 s", run: jump(1), repeats: true },
    { keys: ["Shift+ArrowLeft"], does: "Back 10 s", run: jump(-10), repeats: true },
    { keys: ["Shift+ArrowRight"], does: "Forward 10 s", run: jump(10), repeats: true },
    { keys: [","], does: "Back one frame", run: () => player.step(-1), repeats: true },
    { keys: ["."], does: "Forward one frame", run: () => player.step(1), repeats: true },
    { keys: ["Home"], does: "Go to the start", run: () => player.seek(0) },
    { keys: ["End"], does: "Go to the end", run: () => player.seek(player.facts?.seconds ?? 0) },
    { keys: ["s"], does: "Slower", run: () => player.changeSpeed(-1) },
    { keys: ["f"], does: "Faster", run: () => player.changeSpeed(1) },
  ];
}
