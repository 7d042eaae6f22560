// Suggestions one at a time, as looping clips.

import { h, keyButton, redraw } from "../lib/dom.js";
import { keyOf, lengthOf, trimmed } from "../lib/spans.js";
import { when } from "../lib/words.js";
import { say } from "../parts/notices.js";
import { Player, playerKeys } from "../parts/player.js";
import { Timeline } from "../parts/timeline.js";
import { createTransport } from "../parts/transport.js";
import { explain } from "../parts/why.js";
import { accept, join, reject, relabel } from "../state/marking.js";
import { Queue } from "../state/queue.js";
import { changed, store } from "../state/store.js";
import { actions, colourOf, marksOf, neighbourOf } from "../state/work.js";
import { ask, idle, idleReason } from "./review_question.js";
import { createSidebar } from "./review_sidebar.js";

const LEAD_SECONDS = 0.75;
const CONTEXT_SECONDS = 5;

export function reviewScreen() {
  // `current` is the suggestion that was `asked`, as the user has trimmed it.
  let [asked, current, isFramed] = [null, null, false];
  const queue = new Queue();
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
  const sidebar = createSidebar(present, restart);
  const [question, empty] = [h(".question"), h(".waiting-room")];
  const deck = h(".deck", {}, question, transport.element, timeline.element);
  const desk = h(".desk", {}, player.element, empty, deck, sidebar.element);

  const upcoming = () => queue.after(asked);

  /** What is on show is never swapped for a better suggestion: only a verdict moves on. */
  function present(item) {
    [asked, current, isFramed] = [item ?? null, item ?? null, false];
    changed();
    if (!current) return player.close();
    player.loop = loopOf(current);
    player.open(current.video, player.loop[0]);
    player.play();
    say(`Is this ${current.label}? ${store.byId.get(current.video).name}, ${when(current)}`);
  }

  function restart() {
    queue.clear();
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
    verdicts.push({ item: asked, mark });
    present(upcoming()[0]);
  };
  const [yes, no] = [judge(accept), judge(reject)];
  const other = judge((video, span, label) => label && relabel(video, span, label));
  const same = judge((video, span) => neighbourOf(span) && join(video, neighbourOf(span), span));

  function skip() {
    if (!current) return;
    queue.skipped.push(asked);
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
      if (queue.isOpen(item)) present(item);
    }
  }

  function render() {
    followUndo();
    if (asked ? !queue.isOpen(asked) : upcoming().length) present(upcoming()[0]);
    sidebar.render(
      verdicts.map(({ mark }) => !mark.is_negative),
      upcoming(),
    );
    queue.follow(sidebar.choice());
    player.element.hidden = deck.hidden = !current;
    const reason = current ? null : idleReason(queue.isFetching, queue.skipped.length);
    redraw(empty, reason, () => reason && idle(reason, () => ((queue.skipped = []), changed())));
    if (!current) return;
    redraw(question, [current, neighbourOf(current), actions()], () =>
      ask(current, { yes, no, same, other, skip, why }),
    );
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

  const keys = {
    Reviewing: [
      { keys: ["y", "Enter"], does: "Yes", run: yes },
      { keys: ["n", "Backspace"], does: "No", run: no },
      { keys: ["Digit"], does: "It is that action instead", run: (number) => other(actions()[number]) },
      { keys: ["j"], does: "Join it to the mark beside it", run: same },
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
