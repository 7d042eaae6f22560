// What Review asks, or why it has nothing to ask.

import { h, icon, keyButton } from "../lib/dom.js";
import { lengthOf } from "../lib/spans.js";
import { clock, duration, percent, strength } from "../lib/words.js";
import { actionButton } from "../parts/action_buttons.js";
import { store } from "../state/store.js";
import { actions, colourOf, hasExamples, isThinking, neighbourOf, readShare } from "../state/work.js";

export function ask(item, commands) {
  const others = actions()
    .filter((action) => action !== item.label)
    .map((action) => actionButton(action, { onclick: () => commands.other(action) }));
  const place = h(
    "a",
    { href: `#mark/${item.video}/${item.start_seconds}`, title: "See it in the whole video (C)", "data-key": "place" },
    `${store.byId.get(item.video).name} at ${clock(item.start_seconds)}`,
  );
  return [
    h(
      ".asked",
      {},
      h("h1", {}, "Is this ", h("mark", { style: `--colour: ${colourOf(item.label)}` }, item.label), "?"),
      h("p.faint", {}, place, ` · ${duration(lengthOf(item))} · ${strength(item.score)}`),
    ),
    h(
      ".answers",
      {},
      keyButton("quiet", "Why?", "W", commands.why),
      keyButton("quiet", "Skip", "K", commands.skip),
      keyButton("large", [icon("close"), "No"], "N", commands.no),
      keyButton("primary.large", [icon("yes"), "Yes"], "Y", commands.yes),
    ),
    h(
      ".others",
      {},
      others.length > 0 && [h("span.faint", {}, "No, it is"), others],
      neighbourOf(item) && keyButton("join", "Same event as the mark beside it", "J", commands.same),
    ),
  ];
}

export function idleReason(isFetching, skippedCount) {
  if (!hasExamples())
    return {
      title: "Nothing to review yet",
      text: "Mark an example or three first. The studio then brings you the moments that look like them.",
      link: ["#mark", "Start marking"],
    };
  if (store.videos.problem)
    return { title: "There are no suggestions", text: "The model is not working. The banner above says why." };
  if (store.videos.is_loading)
    return {
      title: "Loading the model",
      text: "The very first start downloads it, which takes a few minutes.",
      isBusy: true,
    };
  if (readShare() < 1)
    return {
      title: `Reading the videos: ${percent(readShare())}`,
      text: "Suggestions come as soon as it has read one of your marks.",
      isBusy: true,
    };
  if (isFetching || isThinking()) return { title: "Looking", text: "It is learning from your marks.", isBusy: true };
  return {
    title: "All reviewed",
    text: "There is nothing more to ask you about.",
    link: ["#results", "See the results"],
    skippedCount,
  };
}

export function idle({ title, text, link, isBusy, skippedCount }, unskip) {
  const buttons = [
    link && h("a.button.primary", { href: link[0] }, link[1]),
    skippedCount > 0 && h("button", { onclick: unskip }, `Show the ${skippedCount} skipped`),
  ];
  return h(".empty", {}, h("h1", {}, isBusy && h("span.spinner"), title), h("p", {}, text), h(".buttons", {}, buttons));
}
