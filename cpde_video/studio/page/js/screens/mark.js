// One video: its player, its timeline, and what is marked in it.

import { get, oneAtATime } from "../lib/api.js";
import { h, iconButton, redraw } from "../lib/dom.js";
import { byStart, isSuggestion, keyOf, trimmed } from "../lib/spans.js";
import { what, when } from "../lib/words.js";
import { laneNames } from "../parts/action_buttons.js";
import { addAction } from "../parts/action_dialogs.js";
import { say, toast } from "../parts/notices.js";
import { Player } from "../parts/player.js";
import { drawRegion } from "../parts/region.js";
import { Timeline } from "../parts/timeline.js";
import { createTransport } from "../parts/transport.js";
import { explain } from "../parts/why.js";
import { accept, addMark, declareComplete, move, reject, relabel, removeMark } from "../state/marking.js";
import { changed, store } from "../state/store.js";
import { actions, colourOf, isComplete, marksOf, suggestionsIn, usableVideos } from "../state/work.js";
import { markKeys } from "./mark_keys.js";
import { createSidebar } from "./mark_sidebar.js";
import { nothingHere } from "./videos.js";

export function markScreen() {
  let [id, selected, spans, isFitted] = [null, null, [], false];
  let curves = { id: null, count: -1, list: [] };
  const recording = new Map(); // from each action that is being marked to its start
  const places = new Map(); // where each video was left

  const player = new Player(onTime);
  const timeline = new Timeline({
    seek: (time) => player.seek(time),
    select,
    draw: (span) => select(addMark(id, span)),
    move: (span, moved) => select(move(id, span, moved)),
  });
  const fit = () => timeline.look(0, Infinity);
  const transport = createTransport(
    player,
    iconButton("minus", "Zoom out (−)", () => timeline.zoom(0.5)),
    iconButton("plus", "Zoom in (+)", () => timeline.zoom(2)),
    iconButton("fit", "Show the whole video (0)", fit),
  );
  const withSelected = (run) => (argument) =>
    selected ? run(argument) : toast("Choose a mark or a suggestion first, with ↑ and ↓.");
  const commands = {
    visit,
    visitNext,
    turn,
    toggle,
    fit,
    zoom: (factor) => timeline.zoom(factor),
    drop: () => (recording.clear(), select(null)),
    trim: withSelected(
      (edge) =>
        player.facts && select(move(id, selected, trimmed(selected, edge, player.frameTime, player.facts.seconds))),
    ),
    accept: withSelected(() => isSuggestion(selected) && select(accept(id, selected))),
    reject: withSelected(() => selected.is_negative || select(reject(id, selected))),
    remove: withSelected(() => select(isSuggestion(selected) ? reject(id, selected) : removeMark(id, selected))),
    relabel: withSelected((label) => label && select(relabel(id, selected, label))),
    replay: withSelected(() => player.play(selected.start_seconds)),
    explain: withSelected(() => (player.pause(), explain(id, selected))),
    complete: () => declareComplete(id, !isComplete(id)),
    region: () => player.facts && drawRegion(store.byId.get(id), player.facts),
  };
  const sidebar = createSidebar(commands);
  const [names, empty] = [h(".lane-names"), h("div")];
  const desk = h(
    ".desk",
    {},
    player.element,
    h(".deck", {}, transport.element, h(".lanes", {}, names, timeline.element)),
    sidebar.element,
  );

  function select(span) {
    selected = span;
    changed();
  }

  function visit(span) {
    select(span);
    player.seek(span.start_seconds);
    say(`${isSuggestion(span) ? "suggested " : ""}${what(span)}, ${when(span)}`);
  }

  function visitNext(direction) {
    const place = selected ? spans.findIndex((span) => keyOf(span) === keyOf(selected)) : -1;
    const nearest =
      direction > 0
        ? spans.find((span) => span.start_seconds >= player.frameTime)
        : spans.findLast((span) => span.start_seconds < player.frameTime);
    const span = place < 0 ? nearest : spans[place + direction];
    if (span) visit(span);
  }

  function turn(direction) {
    const videos = usableVideos();
    const video = videos[videos.findIndex((each) => each.id === id) + direction];
    if (video) location.hash = `mark/${video.id}`;
  }

  /** The first press starts a mark, and the second ends it. */
  function toggle(action) {
    if (!action) return addAction();
    if (!player.facts && store.byId.get(id)?.problem !== null) return;
    const start = recording.get(action);
    if (recording.delete(action))
      return select(addMark(id, { start_seconds: start, end_seconds: player.frameTime, label: action }));
    recording.set(action, player.frameTime);
    say(`${action} starts`);
    select(null);
  }

  function onTime(time) {
    transport.showTime();
    if (recording.size) showTimeline();
    if (isFitted) timeline.showTime(time);
    const now = spans.filter((span) => !span.is_negative && span.start_seconds <= time && time < span.end_seconds);
    const badges = [
      ...[...recording.keys()].map((label) => [label, "recording"]),
      ...now.map((span) => [span.label, isSuggestion(span) ? "suggested" : "confirmed"]),
    ];
    redraw(player.badge, badges, () =>
      badges.map(([label, kind]) =>
        h(`span.badge.${kind}`, { style: `--colour: ${colourOf(label)}` }, kind === "suggested" ? `${label}?` : label),
      ),
    );
  }

  function showTimeline() {
    const [video, { facts, frameTime }] = [store.byId.get(id), player];
    const growing = [...recording].map(([label, start]) => ({
      label,
      start_seconds: Math.min(start, frameTime),
      end_seconds: Math.max(start, frameTime),
    }));
    timeline.show({
      seconds: facts?.seconds || 1,
      frameRate: facts?.frame_rate ?? 1,
      readSeconds: video?.is_indexed ? Infinity : (video?.indexed_seconds ?? 0),
      lanes: actions(),
      spans: [...spans, ...growing],
      curves: curves.id === id ? curves.list : [],
      selected,
    });
  }

  const fetchCurves = oneAtATime(async () => {
    const wanted = { id, count: store.foundCount };
    if (!id || (curves.id === id && curves.count === wanted.count)) return;
    curves = { ...wanted, list: await get(`videos/${id}/curves`) };
    showTimeline();
  });

  function render() {
    if (!id && usableVideos().length) enter();
    desk.hidden = !id;
    redraw(empty, !id, () => !id && nothingHere());
    if (!id) return;
    const marks = marksOf(id);
    spans = [...marks, ...suggestionsIn(id)].sort(byStart);
    // A suggestion stays while it is being looked at, even if the model has changed its mind.
    if (
      selected &&
      !(isSuggestion(selected)
        ? actions().includes(selected.label)
        : marks.some((mark) => keyOf(mark) === keyOf(selected)))
    )
      selected = null;
    for (const action of recording.keys()) if (!actions().includes(action)) recording.delete(action);
    const begun = [...recording.keys()];
    redraw(names, [actions(), begun], () => laneNames(begun, toggle));
    transport.render();
    player.showRegion(store.project.region);
    showTimeline();
    if (player.facts && !isFitted) fit();
    isFitted = Boolean(player.facts);
    sidebar.render(id, spans, selected, begun);
    onTime(player.time);
    fetchCurves();
  }

  function enter(wanted, time) {
    id = [wanted, id, usableVideos()[0]?.id].find((each) => store.byId.has(each)) ?? null;
    if (!id) return;
    history.replaceState(null, "", `#mark/${id}`);
    [selected, spans, isFitted] = [null, [], false];
    player.open(id, Number(time) || places.get(id) || 0);
  }

  /** Marks that were begun end where the user stopped watching. */
  function leave() {
    for (const action of [...recording.keys()]) toggle(action);
    places.set(id, player.frameTime);
    player.close();
  }
  addEventListener("pagehide", () => [...recording.keys()].forEach(toggle));

  return {
    name: "mark",
    title: "Mark",
    key: "m",
    element: h("section.filling", {}, desk, empty),
    render,
    enter,
    leave,
    keys: markKeys(commands, player),
  };
}
