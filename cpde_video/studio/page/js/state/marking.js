// The edits to marks. Each returns the mark that it leaves.

import { asMark, isSuggestion } from "../lib/spans.js";
import { what, when } from "../lib/words.js";
import { say } from "../parts/notices.js";
import { submit } from "./outbox.js";

function change(video, verb, subject, remove, add) {
  const note = `${verb} “${what(subject)}” ${when(subject)}`;
  submit({ kind: "marks", video, remove, add }, note);
  say(note);
  return add[0] ?? null;
}

export function addMark(video, span) {
  return change(video, "mark", span, [], [asMark(span)]);
}

export function accept(video, suggestion) {
  return change(video, "accept", suggestion, [], [asMark(suggestion)]);
}

/** It says nothing of the other actions. */
export function reject(video, span) {
  return change(video, "reject", span, isSuggestion(span) ? [] : [span], [asMark(span, { is_negative: true })]);
}

export function removeMark(video, mark) {
  return change(video, "delete", mark, [mark], []);
}

/** To move a suggestion is to accept it. */
export function move(video, span, moved) {
  return isSuggestion(span) ? accept(video, moved) : change(video, "move", span, [span], [asMark(moved)]);
}

/** Make one event of a mark and a suggestion beside it. */
export function join(video, mark, span) {
  const start = Math.min(mark.start_seconds, span.start_seconds);
  const end = Math.max(mark.end_seconds, span.end_seconds);
  return change(video, "lengthen", mark, [mark], [asMark(mark, { start_seconds: start, end_seconds: end })]);
}

export function relabel(video, span, label) {
  const mark = asMark(span, { label, is_negative: false });
  if (!isSuggestion(span)) return change(video, "relabel", span, [span], [mark]);
  if (label === span.label) return accept(video, span);
  return change(video, "relabel", span, [], [mark, asMark(span, { is_negative: true })]);
}

export function declareComplete(video, isComplete) {
  const note = isComplete ? "declare the video fully annotated" : "declare the video unfinished";
  submit({ kind: "complete", video, fully_annotated: isComplete }, note);
  say(note);
}
