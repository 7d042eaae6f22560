// The work as the user should see it: what is saved, with their pending edits on top.

import { byStart, isSettled, keyOf, sum } from "../lib/spans.js";
import { store } from "./store.js";

// They stand apart on both light and dark ground.
const COLOURS = [
  "#f0703c",
  "#2f9be8",
  "#21b383",
  "#b268e8",
  "#dba311",
  "#ea5a9b",
  "#17b2c4",
  "#8aa82b",
  "#7d84f0",
  "#b5835a",
];
export const GREY = "#8b909c";
const NEIGHBOUR_SECONDS = 1.5;

const pending = (kind, video) =>
  store.pending.map(({ edit }) => edit).filter((edit) => edit.kind === kind && edit.video === video);

export function actions() {
  return [...new Set([...store.project.actions, ...pending("add action").map((edit) => edit.name)])];
}

export function colourOf(action) {
  return COLOURS[actions().indexOf(action) % COLOURS.length] ?? GREY;
}

export function marksOf(id) {
  let marks = store.project.videos[id]?.marks ?? [];
  for (const { remove, add } of pending("marks", id)) {
    const replaced = new Set([...remove, ...add].map(keyOf));
    marks = [...marks.filter((mark) => !replaced.has(keyOf(mark))), ...add].sort(byStart);
  }
  return marks;
}

export const confirmedIn = (id) => marksOf(id).filter((mark) => !mark.is_negative);

/** The mark that a suggestion may be the rest of. To accept it as well would count one event twice. */
export function neighbourOf({ video, label, start_seconds: start, end_seconds: end }) {
  const gap = (mark) => Math.max(mark.start_seconds - end, start - mark.end_seconds);
  return confirmedIn(video).find((mark) => mark.label === label && gap(mark) <= NEIGHBOUR_SECONDS);
}

export function isComplete(id) {
  return (pending("complete", id).at(-1) ?? store.project.videos[id])?.fully_annotated ?? false;
}

export function suggestionsIn(id) {
  if (isComplete(id)) return [];
  const [known, marks] = [actions(), marksOf(id)];
  return (store.found.videos[id] ?? []).filter((span) => known.includes(span.label) && !isSettled(span, marks));
}

export const UNFAMILIAR = "It looks unlike the marked videos. Mark an example in it to get suggestions.";

export const isUnfamiliar = (id) => store.found.unfamiliar.includes(id) && !isComplete(id);

export const usableVideos = () => store.videos.list.filter((video) => !video.problem);

export const confirmedCount = () => sum(usableVideos().map(({ id }) => confirmedIn(id).length));

export const hasExamples = () => store.project.has_start || usableVideos().some(({ id }) => confirmedIn(id).length);

/** How much of the footage the model has read, from 0 to 1. */
export function readShare() {
  const videos = usableVideos();
  if (videos.every((video) => video.is_indexed)) return 1;
  const seconds = sum(videos.map((video) => video.facts?.seconds ?? 60));
  return Math.min(0.99, sum(videos.map((video) => video.indexed_seconds)) / seconds);
}

export function isThinking() {
  return (
    hasExamples() &&
    !store.videos.problem &&
    (store.pending.length > 0 || store.found.revision < store.project.revision)
  );
}
