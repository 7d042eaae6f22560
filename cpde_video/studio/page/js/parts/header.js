// The bar above every screen, and the banner that says what is wrong.

import { post } from "../lib/api.js";
import { h, icon, iconButton, redraw } from "../lib/dom.js";
import { shown } from "../lib/keys.js";
import { count, percent } from "../lib/words.js";
import { travel } from "../state/outbox.js";
import { store } from "../state/store.js";
import { isThinking, readShare } from "../state/work.js";
import { openDialog } from "./dialog.js";

const byId = (id) => document.getElementById(id);
const status = h("span.status");
const history = h("span.history");

export function createHeader(screens, showKeys) {
  byId("screens").append(
    ...screens.map(({ name, title, key }) =>
      h("a", { href: `#${name}`, title: `${title} (${shown(key)})`, "aria-keyshortcuts": key }, title),
    ),
  );
  byId("tools").append(status, history, iconButton("keys", "Keyboard shortcuts (?)", showKeys));
}

export function renderHeader(screen) {
  const { project, videos } = store;
  document.title = `${screen.title} · ${videos.folder} · cpde studio`;
  redraw(byId("folder"), videos.folder, () => videos.folder);
  for (const link of byId("screens").children)
    link.setAttribute("aria-current", link.hash === `#${screen.name}` ? "page" : "false");
  const [tone, words] = activity();
  redraw(status, [tone, words], () => [
    h(`span.light.${tone}`),
    h("span.words", { title: `Your work is kept in ${project.path}` }, words),
  ]);
  redraw(history, [project.undo, project.redo], () =>
    ["undo", "redo"].map((direction) => {
      const verb = direction === "undo" ? "Undo" : "Redo";
      const button = iconButton(direction, project[direction] ? `${verb}: ${project[direction]}` : verb, () =>
        travel(direction),
      );
      button.dataset.key = direction;
      button.setAttribute("aria-disabled", !project[direction]);
      return button;
    }),
  );
}

export function renderTrouble() {
  const { saveTrouble, linkTrouble, pending, videos } = store;
  const unsaved =
    saveTrouble &&
    `${count(pending.length, "edit")} not saved yet. ${saveTrouble} This browser keeps them, and keeps trying.`;
  const problem = videos?.problem && `You can mark, but there are no suggestions. ${videos.problem}`;
  const message = unsaved || linkTrouble || problem;
  redraw(
    byId("trouble"),
    message ?? "",
    () =>
      message && [
        icon("warning"),
        h("span", {}, message),
        message === problem && h("button", { onclick: () => post("refresh") }, "Try again"),
      ],
  );
}

/** `groups` maps a heading to its bindings. */
export function showShortcuts(groups) {
  const row = ({ keys, does }) =>
    h(
      "div",
      {},
      h("dt", {}, does),
      h(
        "dd",
        {},
        keys.slice(0, 2).map((key) => h("kbd", {}, shown(key))),
      ),
    );
  const sections = Object.entries(groups).map(([heading, bindings]) =>
    h("section", {}, h("h3", {}, heading), h("dl", {}, bindings.map(row))),
  );
  openDialog("Keyboard shortcuts", "sheet", h(".shortcuts", {}, sections));
}

function activity() {
  if (store.saveTrouble) return ["bad", "Not saved"];
  if (store.linkTrouble) return ["bad", "Stopped"];
  if (store.videos.is_loading) return ["busy", "Loading the model"];
  if (!store.videos.problem && readShare() < 1) return ["busy", `Reading videos ${percent(readShare())}`];
  if (isThinking()) return ["busy", "Learning"];
  return store.pending.length ? ["busy", "Saving"] : ["good", "Saved"];
}
