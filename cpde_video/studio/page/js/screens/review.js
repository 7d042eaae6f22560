// Suggestions one at a time, as looping clips.

import { get, oneAtATime } from "../lib/api.js";
import { h, icon, keyButton, redraw } from "../lib/dom.js";
import { isSettled, keyOf, lengthOf, trimmed } from "../lib/spans.js";
import { clock, duration, percent, strength, when } from "../lib/words.js";
import { say } from "../parts/notices.js";
import { Player, playerKeys } from "../parts/player.js";
import { swatch } from "../parts/strip.js";
import { Timeline } from "../parts/timeline.js";
import { createTransport } from "../parts/transport.js";
import { explain } from "../parts/why.js";
import { accept, reject, relabel } from "../state/marking.js";
import { changed, store } from "../state/store.js";
import { actions, colourOf, hasExamples, isComplete, isThinking, marksOf, readShare } from "../state/work.js";

const LEAD_SECONDS = 0.75;
const CONTEXT_SECONDS = 5;
const MAX_QUEUE = 200;
const SHOWN_AHEAD = 6;
// After so many noes in a row, there is probably little more to find.
const DRY_STREAK = 10;

export function reviewScreen() {
  let [current, queue, fetched, isFramed] = [null, [], null, false];
  let skipped = [];
  const verdicts = []; // {item, mark}

  const player = new Player(onTime, { muted: true });
  const timeline = new Timeline({
    seek: (time) => player.seek(time),
    select: () => {},
    move: (_, moved) => retime(moved),
  });
  const transport = createTransport(
    player,
    keyButton("quiet", "Start here", "I", () => trim("start")),
    keyButton("quiet", "End here", "O", () => trim("end")),
  );
  const action = h("select", { onchange: restart });
  const order = h(
    "select",
    { onchange: restart },
    h("option", { value: "find" }, "Find the most"),
    h("option", { value: "teach" }, "Teach the most"),
  );
  const [question, tally, ahead, empty] = [
    h(".question"),
    h(".panel"),
    h("ul.spans", { "aria-label": "Up next" }),
    h(".waiting-room"),
  ];
  const deck = h(".deck", {}, question, transport.element, timeline.element);
  const settings = h(
    ".settings",
    {},
    h("label.field", {}, "Action", action),
    h(
      "label.field",
      { title: "The likeliest first finds the most. The most doubtful first teaches the most." },
      "Order",
      order,
    ),
  );
  const desk = h(
    ".desk",
    {},
    player.element,
    empty,
    deck,
    h("aside.sidebar", {}, settings, tally, h("h2.small", {}, "Up next"), ahead),
  );

  const query = () => ({
    action: action.value,
    order: order.value,
    most: Math.min(MAX_QUEUE, 3 * SHOWN_AHEAD + skipped.length),
  });
  const request = () => JSON.stringify([query(), store.foundCount, store.project.revision]);
  const fetchQueue = oneAtATime(async () => {
    const [asked, choice] = [request(), [action.value, order.value].join()];
    if (asked === fetched) return;
    const answer = await get("queue", query());
    if (choice === [action.value, order.value].join()) [queue, fetched] = [answer, asked];
    changed();
  });

  function isOpen(item) {
    const passed = skipped.filter(({ video }) => video === item.video);
    return (
      store.byId.has(item.video) &&
      actions().includes(item.label) &&
      !isComplete(item.video) &&
      !isSettled(item, [...marksOf(item.video), ...passed])
    );
  }

  const upcoming = () =>
    queue.filter((item) => isOpen(item) && !(current?.video === item.video && isSettled(item, [current])));

  /** What is on show is never swapped for a better suggestion: only a verdict moves on. */
  function present(item) {
    [current, isFramed] = [item ?? null, false];
    changed();
    if (!current) return player.close();
    player.loop = loopOf(current);
    player.open(current.video, player.loop[0]);
    player.play();
    say(`Is this ${current.label}? ${store.byId.get(current.video).name}, ${when(current)}`);
  }

  function restart() {
    [queue, fetched] = [[], null];
    present(null);
  }

  function retime(span) {
    current = span;
    player.loop = loopOf(span);
    changed();
  }

  function trim(edge) {
    if (current && player.facts) retime(trimmed(current, edge, player.frameTime, player.facts.seconds));
  }

  const judge = (decide) => (argument) => {
    const mark = current && decide(current.video, current, argument);
    if (!mark) return;
    verdicts.push({ item: current, mark });
    present(upcoming()[0]);
  };
  const [yes, no, other] = [
    judge(accept),
    judge(reject),
    judge((video, span, label) => label && relabel(video, span, label)),
  ];

  function skip() {
    if (!current) return;
    skipped.push(current);
    present(upcoming()[0]);
  }

  const why = () => current && (player.pause(), explain(current.video, current));
  const inContext = () => current && (location.hash = `mark/${current.video}/${current.start_seconds}`);

  function onTime(time) {
    transport.showTime();
    if (isFramed) timeline.showTime(time);
    player.picture.classList.toggle(
      "within",
      Boolean(current) && current.start_seconds <= time && time <= current.end_seconds,
    );
  }

  function followUndo() {
    const isUndone = ({ item, mark }) => !marksOf(item.video).some((each) => keyOf(each) === keyOf(mark));
    while (verdicts.length && isUndone(verdicts.at(-1))) {
      const { item } = verdicts.pop();
      if (isOpen(item)) present(item);
    }
  }

  function render() {
    redraw(action, actions(), () => [
      actions().length !== 1 && h("option", { value: "" }, "All actions"),
      actions().map((name) => h("option", { value: name, selected: name === action.value }, name)),
    ]);
    followUndo();
    if (current ? !isOpen(current) : upcoming().length) present(upcoming()[0]);
    fetchQueue();
    player.element.hidden = deck.hidden = !current;
    const reason = current ? null : idleReason(fetched === null, skipped.length);
    redraw(empty, reason, () => reason && idle(reason, () => ((skipped = []), changed())));
    renderSidebar();
    if (!current) return;
    redraw(question, [current, actions()], () => ask(current, { yes, no, skip, other, why, inContext }));
    player.picture.style.setProperty("--colour", colourOf(current.label));
    player.showRegion(store.project.region);
    transport.render();
    const { facts } = player;
    if (!facts) return;
    timeline.show({
      seconds: facts.seconds,
      frameRate: facts.frame_rate,
      readSeconds: Infinity,
      lanes: [current.label],
      spans: marksOf(current.video),
      curves: [],
      selected: current,
    });
    if (!isFramed) timeline.look(current.start_seconds - CONTEXT_SECONDS, lengthOf(current) + 2 * CONTEXT_SECONDS);
    isFramed = true;
    onTime(player.time);
  }

  function renderSidebar() {
    const answers = verdicts.map(({ mark }) => !mark.is_negative);
    const [accepted, streak] = [answers.filter(Boolean).length, answers.length - 1 - answers.lastIndexOf(true)];
    redraw(tally, answers, () => [
      h(
        ".scoreboard",
        {},
        h("p", {}, h("b", {}, String(accepted)), "accepted"),
        h("p", {}, h("b", {}, String(answers.length - accepted)), "rejected"),
      ),
      answers.length > 0 &&
        h(
          ".beads",
          { "aria-hidden": "true" },
          answers.slice(-40).map((isYes) => h(isYes ? "span.dot.full" : "span.dot")),
        ),
      streak >= DRY_STREAK && order.value === "find"
        ? h(
            "p.faint",
            {},
            `${streak} noes in a row: there may be few left. `,
            h("a", { href: "#results" }, "See the results"),
          )
        : h("p.faint", {}, "Each answer improves the rest."),
    ]);
    const next = upcoming().slice(0, SHOWN_AHEAD);
    redraw(ahead, [next, actions()], () =>
      next.map((item) =>
        h(
          "li",
          {},
          h(
            "button.quiet",
            { tabindex: -1, onclick: () => present(item) },
            swatch(item.label, "suggested"),
            h("span.label", {}, item.label, h("small.faint", {}, store.byId.get(item.video).name)),
            h("span.faint", {}, clock(item.start_seconds)),
          ),
        ),
      ),
    );
  }

  const keys = {
    Reviewing: [
      { keys: ["y", "Enter"], does: "Yes", run: yes },
      { keys: ["n", "Backspace"], does: "No", run: no },
      { keys: ["Digit"], does: "It is that action instead", run: (number) => other(actions()[number]) },
      { keys: ["k", "ArrowDown"], does: "Skip", run: skip },
      { keys: ["i"], does: "Start it here", run: () => trim("start") },
      { keys: ["o"], does: "End it here", run: () => trim("end") },
      { keys: ["w"], does: "Why?", run: why },
      { keys: ["c"], does: "See it in the whole video", run: inContext },
    ],
    Playing: playerKeys(player),
  };
  return {
    name: "review",
    title: "Review",
    key: "r",
    element: h("section.filling", {}, desk),
    render,
    leave: restart,
    keys,
  };
}

const loopOf = (span) => [Math.max(0, span.start_seconds - LEAD_SECONDS), span.end_seconds + LEAD_SECONDS];

function ask(item, commands) {
  const others = actions().map(
    (action, number) =>
      action !== item.label &&
      h(
        "button.quiet.action",
        {
          style: `--colour: ${colourOf(action)}`,
          "data-key": `other ${action}`,
          onclick: () => commands.other(action),
        },
        h("kbd", { "aria-hidden": "true" }, number < 9 ? String(number + 1) : "·"),
        h("span", {}, action),
      ),
  );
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
    actions().length > 1 && h(".others", {}, h("span.faint", {}, "No, it is"), others),
  ];
}

function idleReason(isFetching, skippedCount) {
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

function idle({ title, text, link, isBusy, skippedCount }, unskip) {
  const buttons = [
    link && h("a.button.primary", { href: link[0] }, link[1]),
    skippedCount > 0 && h("button", { onclick: unskip }, `Show the ${skippedCount} skipped`),
  ];
  return h(".empty", {}, h("h1", {}, isBusy && h("span.spinner"), title), h("p", {}, text), h(".buttons", {}, buttons));
}
