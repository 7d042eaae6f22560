// The folder's videos, and the way in for a newcomer.

import { h, icon, redraw } from "../lib/dom.js";
import { sum } from "../lib/spans.js";
import { clock, count, duration, percent } from "../lib/words.js";
import { chooseImports } from "../parts/importing.js";
import { legend, strip } from "../parts/strip.js";
import { submit } from "../state/outbox.js";
import { changed, store } from "../state/store.js";
import {
  actions,
  confirmedCount,
  confirmedIn,
  isComplete,
  isUnfamiliar,
  marksOf,
  suggestionsIn,
  UNFAMILIAR,
  usableVideos,
} from "../state/work.js";

const FEWEST_TO_FILTER = 9;
const MAX_NAMED = 10;

export function videosScreen() {
  const [heading, guide, notes, grid] = [h("div"), h("div"), h("div"), h("ul.cards")];
  const filter = h("input", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    oninput: changed,
    onkeydown: (event) => ["Enter", "ArrowDown"].includes(event.key) && (event.preventDefault(), moveFocus(0, 0)),
  });
  const cards = new Map();
  const element = h(
    "section.page",
    {},
    h("header.page-head", {}, heading, filter, h("button", { onclick: chooseImports }, "Import…")),
    guide,
    notes,
    grid,
  );

  function render() {
    const { list } = store.videos;
    const seconds = sum(list.map((video) => video.facts?.seconds ?? 0));
    const confirmed = confirmedCount();
    redraw(heading, [list.length, seconds, confirmed], () => [
      h("h1", {}, "Videos"),
      h(
        "p.faint",
        {},
        `${count(list.length, "video")} · ${duration(seconds)} · ${count(confirmed, "mark")}`,
        confirmed > 0 && legend(),
      ),
    ]);
    filter.hidden = list.length < FEWEST_TO_FILTER;
    const hasReviewed = list.some(({ id }) => marksOf(id).some((mark) => mark.is_negative) || isComplete(id));
    const step = confirmed < 3 && !store.project.has_start ? 0 : hasReviewed ? 2 : 1;
    redraw(guide, [step, usableVideos().length > 0], () => (usableVideos().length ? steps(step) : nothingHere()));
    const missing = Object.keys(store.project.videos).filter((id) => !store.byId.has(id));
    redraw(notes, missing, () => missing.length > 0 && missingNote(missing));

    const wanted = list.filter(({ name }) => name.toLowerCase().includes(filter.value.trim().toLowerCase()));
    const items = wanted.map((video) => {
      if (!cards.has(video.id)) cards.set(video.id, createCard(video));
      return cards.get(video.id)(video);
    });
    redraw(grid, [wanted.map(({ id }) => id), filter.value], () =>
      items.length || !list.length ? items : h("li.faint", {}, "No video has that in its name."),
    );
  }

  /** Up and down go by rows, however many cards fit in one. */
  function moveFocus(across, down) {
    const links = [...grid.querySelectorAll("a")];
    const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const now = links.indexOf(document.activeElement);
    links[now < 0 ? 0 : now + across + down * columns]?.focus();
  }

  const keys = {
    Videos: [
      { keys: ["ArrowRight"], does: "Next video", run: () => moveFocus(1, 0), repeats: true },
      { keys: ["ArrowLeft"], does: "Previous video", run: () => moveFocus(-1, 0), repeats: true },
      { keys: ["ArrowDown"], does: "Next row", run: () => moveFocus(0, 1), repeats: true },
      { keys: ["ArrowUp"], does: "Previous row", run: () => moveFocus(0, -1), repeats: true },
      { keys: ["/"], does: "Filter by name", run: () => filter.focus() },
    ],
  };
  return { name: "videos", title: "Videos", key: "v", element, render, keys };
}

/** A function that brings the card up to date, and returns it. The picture is made once, so it never flickers. */
function createCard({ id, name }) {
  const [picture, length, details] = [h("span"), h("span"), h(".details")];
  const item = h(
    "li",
    {},
    h(
      "a.card",
      { href: `#mark/${id}`, "data-key": id },
      h(".thumbnail", {}, picture, length),
      h("b.name", { title: name }, name),
      details,
    ),
  );
  return (video) => {
    const { facts, problem, warnings, is_indexed: isRead } = video;
    const [confirmed, suggested] = [confirmedIn(id), suggestionsIn(id)];
    redraw(picture, [Boolean(facts), Boolean(problem)], () =>
      facts ? h("img", { src: `api/videos/${id}/thumbnail`, alt: "", loading: "lazy" }) : problem && icon("warning"),
    );
    redraw(length, facts?.seconds ?? 0, () => facts && h("span.length", {}, clock(facts.seconds)));
    redraw(
      details,
      [video, confirmed, suggested, isComplete(id), isUnfamiliar(id), actions(), store.videos.problem],
      () => {
        if (problem) return h("p.fault", {}, `Cannot be read: ${problem}`);
        const share = video.indexed_seconds / (facts?.seconds || Infinity);
        const tally = [
          confirmed.length ? count(confirmed.length, "mark") : "No marks",
          suggested.length > 0 && `${suggested.length} suggested`,
        ];
        return [
          strip(facts?.seconds, confirmed, suggested),
          h(
            "p.tally",
            {},
            h("span", {}, tally.filter(Boolean).join(" · ")),
            isComplete(id) && h("span.done", {}, icon("yes"), "Done"),
          ),
          !isRead &&
            !store.videos.problem &&
            h("label.reading", {}, h("progress", { value: share }), share ? `Read ${percent(share)}` : "Waiting"),
          isUnfamiliar(id) && h("p.caution", {}, UNFAMILIAR),
          warnings.length > 0 && h("p.caution", { title: warnings.join("\n") }, warnings[0]),
        ];
      },
    );
    return item;
  };
}

function missingNote(ids) {
  const names = ids
    .slice(0, MAX_NAMED)
    .map((id) => store.project.videos[id].name)
    .join(", ");
  const rest = ids.length > MAX_NAMED ? ` and ${ids.length - MAX_NAMED} more` : "";
  const forget = () => submit({ kind: "forget", videos: ids }, "forget the missing videos");
  const text = `Not in this folder, so their marks are kept but not used: ${names}${rest}.`;
  return h("p.note", {}, icon("warning"), text, h("button", { onclick: forget }, "Forget them"));
}

function steps(current) {
  const all = [
    ["#mark", "Mark three examples", "Open a video, name an action, and show where it starts and ends."],
    ["#review", "Review the rest", "It finds others like them. Say yes or no, and it learns as you go."],
    ["#results", "Take the results", "A spreadsheet, clips, or a recogniser for new videos."],
  ];
  const step = ([href, title, text], number) =>
    h(
      "li",
      {},
      h(
        "a",
        { href, "aria-current": number === current && "step" },
        h("span.number", {}, number < current ? icon("yes") : String(number + 1)),
        h("span", {}, h("b", {}, title), h("span.faint", {}, text)),
      ),
    );
  return h("ol.steps", {}, all.map(step));
}

export function nothingHere() {
  return h(
    ".empty",
    {},
    h("h2", {}, "No video to work on"),
    h(
      "p",
      {},
      `Put videos in the folder “${store.videos.folder}”, or in folders inside it. They appear when you come back to this page.`,
    ),
  );
}
