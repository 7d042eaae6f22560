// A screen is {name, title, key, element, keys, render} and perhaps enter and leave. The address's # chooses one.

import { listen } from "./lib/keys.js";
import { createHeader, renderHeader, renderTrouble, showShortcuts } from "./parts/header.js";
import { markScreen } from "./screens/mark.js";
import { resultsScreen } from "./screens/results.js";
import { reviewScreen } from "./screens/review.js";
import { videosScreen } from "./screens/videos.js";
import { resume, travel } from "./state/outbox.js";
import { changed, follow, onChange } from "./state/store.js";

const screens = [videosScreen(), markScreen(), reviewScreen(), resultsScreen()];
let screen = null;

const showKeys = () => showShortcuts({ ...screen?.keys, Everywhere: everywhere });
const everywhere = [
  ...screens.map(({ name, title, key }) => ({
    keys: [key],
    does: `Go to ${title}`,
    run: () => (location.hash = name),
  })),
  { keys: ["Mod+z"], does: "Undo", run: () => travel("undo") },
  { keys: ["Mod+Shift+z", "Mod+y"], does: "Redo", run: () => travel("redo") },
  { keys: ["?"], does: "These shortcuts", run: showKeys },
];

function route() {
  const [name, ...details] = location.hash.slice(1).split("/");
  const earlier = screen;
  screen = screens.find((each) => each.name === name) ?? screens[0];
  earlier?.leave?.();
  if (screen !== earlier) {
    document.getElementById("main").replaceChildren(screen.element);
    screen.element.tabIndex = -1;
    screen.element.setAttribute("aria-label", screen.title);
    screen.element.focus();
  }
  screen.enter?.(...details);
  changed();
}

onChange(() => {
  renderTrouble();
  if (!screen) return;
  renderHeader(screen);
  screen.render();
});
createHeader(screens, showKeys);
await follow();
resume();
listen(() => [...Object.values(screen.keys).flat(), ...everywhere]);
addEventListener("hashchange", route);
route();
