// What the studio last said, and the edits that it has yet to confirm.

import { get, pause, post } from "../lib/api.js";

const POLL_GAP_MILLISECONDS = 40;
const RETRY_MILLISECONDS = 1500;

export const store = {
  project: null,
  videos: null,
  found: null,
  foundCount: -1,
  isSettled: false,
  byId: new Map(),
  pending: [],
  saveTrouble: null,
  linkTrouble: null,
};

let render = () => {};
let isScheduled = false;

export function onChange(listener) {
  render = listener;
}

/** Draw the page again, once, before the next frame. */
export function changed() {
  if (isScheduled) return;
  isScheduled = true;
  requestAnimationFrame(() => {
    isScheduled = false;
    render();
  });
}

/** Answers may overtake one another, so an older project never replaces a newer. */
export function receive({ project, videos, found, counts }) {
  if (project && project.revision >= (store.project?.revision ?? 0)) store.project = project;
  if (videos) Object.assign(store, { videos, byId: new Map(videos.list.map((video) => [video.id, video])) });
  if (found) Object.assign(store, { found, foundCount: counts.found });
  if (project || videos || found) changed();
}

/** Resolves when the first state is in, and goes on following it. */
export function follow() {
  const refresh = () => post("refresh").catch(() => {});
  addEventListener("focus", refresh);
  return new Promise((resolve) => poll(resolve)).then(() => void refresh());
}

async function poll(onAnswer) {
  let counts = {};
  for (;;) {
    const trouble = store.linkTrouble;
    try {
      const answer = await get("state", counts);
      receive(answer);
      counts = answer.counts;
      if (store.isSettled !== answer.is_settled) changed();
      store.isSettled = answer.is_settled;
      store.linkTrouble = null;
      onAnswer();
    } catch (error) {
      store.linkTrouble = error.message;
    }
    if (store.linkTrouble !== trouble) changed();
    await pause(store.linkTrouble ? RETRY_MILLISECONDS : POLL_GAP_MILLISECONDS);
    // A browser has few connections for all its tabs, so one that is out of sight holds none.
    if (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
  }
}
