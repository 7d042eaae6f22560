// What was found, how far to trust it, and the files to take away.

import { get, oneAtATime } from "../lib/api.js";
import { h, icon, redraw } from "../lib/dom.js";
import { percent } from "../lib/words.js";
import { changed, store } from "../state/store.js";
import { actions, colourOf, confirmedIn, hasExamples, readShare, suggestionsIn, usableVideos } from "../state/work.js";
import { ethogram, table, tile } from "./results_charts.js";
import { createFiles } from "./results_files.js";

const VIDEOS_A_PAGE = 40;

export function resultsScreen() {
  let [shownVideos, accuracy, measured] = [VIDEOS_A_PAGE, null, null];
  const [notes, findings, trust] = [h("div"), h(".findings"), h("div", { "aria-live": "polite" })];
  const files = createFiles();
  const side = h(
    ".side",
    {},
    files.downloads,
    h("section.box", {}, h("h2", {}, "How good are the suggestions?"), trust),
    files.imports,
  );
  const element = h(
    "section.page",
    {},
    h(
      "header.page-head",
      {},
      h(
        "div",
        {},
        h("h1", {}, "Results"),
        h("p.faint", {}, "What you confirmed is kept apart from what is only suggested."),
      ),
    ),
    notes,
    h(".results", {}, findings, side),
  );

  const question = () => [store.project.revision, store.videos.is_loading, store.isSettled].join();
  const measure = oneAtATime(async () => {
    const asked = question();
    if (asked === measured || store.videos.is_loading) return;
    accuracy = await get("accuracy").catch((error) => ({ summary: error.message, actions: [], advice: [] }));
    measured = asked;
    changed();
  });

  function showMore() {
    shownVideos += VIDEOS_A_PAGE;
    changed();
  }

  function render() {
    const rows = usableVideos().map(({ id, name, facts }) => ({
      id,
      name,
      seconds: facts?.seconds ?? 0,
      confirmed: confirmedIn(id),
      suggested: suggestionsIn(id),
    }));
    const share = readShare();
    redraw(
      notes,
      percent(share),
      () =>
        share < 1 &&
        h(
          "p.note",
          {},
          icon("warning"),
          `Only ${percent(share)} of the footage has been read, so the suggestions are incomplete.`,
        ),
    );
    redraw(findings, [rows, actions(), shownVideos, hasExamples()], () => {
      if (!hasExamples())
        return h(
          ".box.empty",
          {},
          h("h2", {}, "No results yet"),
          h("p", {}, "They appear with your first mark."),
          h("a.button.primary", { href: "#mark" }, "Start marking"),
        );
      const shown = rows.slice(0, shownVideos);
      const more =
        shown.length < rows.length &&
        h("button", { onclick: showMore, "data-key": "more" }, `Show more of the ${rows.length} videos`);
      return [
        h(
          "ul.tiles",
          {},
          actions().map((action) => tile(action, rows)),
        ),
        ethogram(shown),
        table(shown),
        more,
      ];
    });
    const isFresh = measured === question();
    redraw(trust, [isFresh && accuracy, actions()], () =>
      isFresh
        ? verdict(accuracy)
        : h("p.faint", {}, h("span.spinner"), "Testing it on videos that it has not learnt from…"),
    );
    files.render();
    measure();
  }

  return { name: "results", title: "Results", key: "t", element, render, keys: {} };
}

function verdict({ summary, caveat, actions: scores, advice }) {
  const score = ({ action, marked, found, words }) =>
    h(
      "li",
      { style: `--colour: ${colourOf(action)}` },
      h("p", {}, h("b", {}, action), h("span.faint", {}, ` ${words}`)),
      h("progress", { value: found, max: marked || 1, "aria-hidden": "true" }),
    );
  return [
    h("p", {}, summary),
    caveat && h("p.faint", {}, caveat),
    scores.length > 1 && h("ul.scores", {}, scores.map(score)),
    advice.length > 0 && [
      h("h3", {}, "What to do next"),
      h(
        "ul.advice",
        {},
        advice.slice(0, 5).map((text) => h("li", {}, text)),
      ),
    ],
  ];
}
