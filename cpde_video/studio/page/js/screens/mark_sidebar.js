// Beside the player: which video this is, what to do next, and its marks as a list.

import { h, iconButton, keyButton, redraw } from "../lib/dom.js";
import { isSuggestion, keyOf, lengthOf } from "../lib/spans.js";
import { clock, count, duration, strength, what, when } from "../lib/words.js";
import { addAction } from "../parts/action_dialogs.js";
import { swatch } from "../parts/strip.js";
import { store } from "../state/store.js";
import { actions, confirmedCount, isComplete, isUnfamiliar, UNFAMILIAR, usableVideos } from "../state/work.js";

const MAX_LISTED = 150;
const ENOUGH_MARKS = 3;

export function createSidebar(commands) {
  const [title, panel, list, options] = [
    h(".video-title"),
    h(".panel"),
    h("ul.spans", { "aria-label": "Marks and suggestions" }),
    h(".options"),
  ];
  let shownKey = null;

  function render(id, spans, selected, recording) {
    const videos = usableVideos();
    const [name, place] = [
      store.byId.get(id)?.name ?? "No longer in the folder",
      videos.findIndex((video) => video.id === id) + 1,
    ];
    redraw(title, [name, place, videos.length], () => [
      h(
        "div",
        {},
        h("h1", { title: name }, name),
        h("span.faint", {}, place ? `Video ${place} of ${videos.length}` : "Cannot be read"),
      ),
      iconButton("left", "Previous video (Page Up)", () => commands.turn(-1)),
      iconButton("right", "Next video (Page Down)", () => commands.turn(1)),
    ]);
    const confirmed = Math.min(confirmedCount(), ENOUGH_MARKS);
    redraw(panel, [selected, recording, actions(), confirmed, isUnfamiliar(id)], () =>
      selected
        ? [inspector(selected, commands), confirmed > 0 && progress(confirmed)]
        : [hint(recording, confirmed), isUnfamiliar(id) && h("p.caution", {}, UNFAMILIAR)],
    );

    const key = selected && keyOf(selected);
    const first = Math.max(0, spans.findIndex((span) => keyOf(span) === key) - MAX_LISTED / 2);
    const listed = spans.slice(first, first + MAX_LISTED);
    redraw(list, [listed, key, actions(), spans.length], () => [
      listed.map((span) => row(span, keyOf(span) === key, commands)),
      listed.length < spans.length &&
        h("li.faint.rest", {}, `and ${spans.length - listed.length} more on the timeline`),
    ]);
    if (key !== shownKey) reveal(list, list.querySelector("[aria-current=true]"));
    shownKey = key;

    redraw(options, [isComplete(id), Boolean(store.project.region)], () => {
      const complete = keyButton("toggle", "Fully annotated", "D", commands.complete);
      complete.setAttribute("aria-pressed", isComplete(id));
      complete.title = "Say that every occurrence in this video is marked, so that the rest holds none of the actions.";
      return [complete, keyButton("plain", store.project.region ? "Region set" : "Region", "G", commands.region)];
    });
  }

  return { element: h("aside.sidebar", {}, title, panel, list, options), render };
}

/** Only the list scrolls, as on a narrow screen the page would scroll the player out of sight. */
function reveal(list, item) {
  if (item)
    list.scrollTop = Math.min(
      item.offsetTop,
      Math.max(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight),
    );
}

function row(span, isSelected, commands) {
  const kind = isSuggestion(span) ? "suggested" : span.is_negative ? "rejected" : "confirmed";
  // The arrow keys go through these, so Tab need not.
  const attributes = { tabindex: -1, "aria-current": String(isSelected), onclick: () => commands.visit(span) };
  return h(
    "li",
    {},
    h(
      `button.quiet.${kind}`,
      attributes,
      swatch(span.label, kind),
      h("span.label", {}, what(span), kind === "suggested" && "?"),
      h("span.faint", {}, clock(span.start_seconds)),
    ),
  );
}

function inspector(span, commands) {
  const details = [
    when(span),
    lengthOf(span) > 0 && duration(lengthOf(span)),
    isSuggestion(span) && strength(span.score),
    span.subject,
  ];
  const label = h(
    "select",
    { "aria-label": "Action", "data-key": "label", onchange: () => commands.relabel(label.value) },
    span.is_negative && h("option", { value: "", selected: true }, what(span)),
    actions().map((action) =>
      h("option", { value: action, selected: !span.is_negative && action === span.label }, action),
    ),
  );
  const verdicts = isSuggestion(span)
    ? [keyButton("primary", "Accept", "Y", commands.accept), keyButton("plain", "Reject", "N", commands.reject)]
    : [keyButton("plain", "Play", "P", commands.replay), keyButton("plain", "Delete", "Del", commands.remove)];
  return [
    h(".chosen", {}, label, keyButton("quiet", "Why?", "W", commands.explain)),
    h("p.faint", {}, details.filter(Boolean).join(" · ")),
    h(".buttons", {}, verdicts),
  ];
}

function hint(recording, confirmed) {
  if (!actions().length) {
    return [
      h("h2", {}, "What are you looking for?"),
      h("p.faint", {}, "Name an action. Then mark three examples, and the studio looks for the rest."),
      keyButton("primary", "Name an action", "A", addAction),
    ];
  }
  if (recording.length) {
    const number = actions().indexOf(recording.at(-1)) + 1;
    return [
      h("h2", {}, `Marking “${recording.at(-1)}”`),
      h(
        "p.faint",
        {},
        "Go to where it ends, and press ",
        number <= 9 ? h("kbd", {}, String(number)) : "its name",
        " again. ",
        h("kbd", {}, "Esc"),
        " drops it.",
      ),
    ];
  }
  return [
    h(
      "p",
      {},
      "Press ",
      h("kbd", {}, "1"),
      ` where “${actions()[0]}” starts and again where it ends, or drag along its lane.`,
    ),
    progress(confirmed),
  ];
}

function progress(confirmed) {
  if (confirmed >= ENOUGH_MARKS)
    return h(
      "p.next",
      {},
      h("a", { href: "#review" }, "Review what it has found"),
      h("kbd", { "aria-hidden": "true" }, "R"),
    );
  const dots = Array.from({ length: ENOUGH_MARKS }, (_, number) =>
    h(number < confirmed ? "span.dot.full" : "span.dot"),
  );
  return h(
    "p.next.faint",
    {},
    dots,
    `${count(ENOUGH_MARKS - confirmed, confirmed ? "more example" : "example")} to go`,
  );
}
