// The suggestions that await review. A verdict takes one out at once, and the order follows when the model has.

import { get, oneAtATime, pause } from "../lib/api.js";
import { isSettled } from "../lib/spans.js";
import { changed, store } from "./store.js";
import { actions, isComplete, marksOf } from "./work.js";

const USUAL_LENGTH = 20;
const MAX_LENGTH = 200;

export class Queue {
  skipped = [];
  #items = [];
  #choice = null;
  #fetched = null;

  get isFetching() {
    return this.#fetched === null;
  }

  /** `choice` is {action, order}. */
  follow(choice) {
    this.#choice = choice;
    this.#fetch();
  }

  clear() {
    [this.#items, this.#choice, this.#fetched] = [[], null, null];
  }

  isOpen(item) {
    const { video, label } = item;
    const answered = [...marksOf(video), ...this.skipped.filter((other) => other.video === video)];
    return store.byId.has(video) && actions().includes(label) && !isComplete(video) && !isSettled(item, answered);
  }

  /** Those that are open, but for the one on show. */
  after(shown) {
    return this.#items.filter(
      (item) => this.isOpen(item) && !(shown?.video === item.video && isSettled(item, [shown])),
    );
  }

  #fetch = oneAtATime(async () => {
    const [choice, most] = [this.#choice, Math.min(MAX_LENGTH, USUAL_LENGTH + this.skipped.length)];
    const wanted = JSON.stringify([choice, most, store.foundCount, store.project.revision]);
    if (!choice || wanted === this.#fetched) return;
    const started = performance.now();
    const items = await get("queue", { ...choice, most });
    if (JSON.stringify(choice) === JSON.stringify(this.#choice)) [this.#items, this.#fetched] = [items, wanted];
    changed();
    // Ranking hundreds of videos again and again would hold up their scoring.
    await pause(2 * (performance.now() - started));
  });
}
