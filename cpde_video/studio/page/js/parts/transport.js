import { h, iconButton, redraw } from "../lib/dom.js";
import { clock } from "../lib/words.js";
import { SPEEDS } from "./player.js";

/** The row of buttons under a player. `extras` go at its far end. */
export function createTransport(player, ...extras) {
  const [toggle, now, length] = [h("span"), h("b"), h("span.faint")];
  const speed = h(
    "select",
    { "aria-label": "Speed", title: "Speed (S and F)", onchange: () => (player.speed = Number(speed.value)) },
    SPEEDS.map((rate) => h("option", { value: rate }, `${rate}×`)),
  );
  const element = h(
    ".transport",
    {},
    iconButton("earlier", "Back one frame (,)", () => player.step(-1)),
    toggle,
    iconButton("later", "Forward one frame (.)", () => player.step(1)),
    h("span.time", {}, now, length),
    speed,
    h(".extras", {}, extras),
  );

  function showTime() {
    now.textContent = clock(player.frameTime, 2);
  }

  function render() {
    redraw(toggle, player.isPlaying, () => {
      const button = iconButton(
        player.isPlaying ? "pause" : "play",
        player.isPlaying ? "Pause (Space)" : "Play (Space)",
        () => player.toggle(),
      );
      button.dataset.key = "toggle";
      button.classList.add("round");
      return button;
    });
    length.textContent = ` / ${clock(player.facts?.seconds ?? 0)}`;
    speed.value = player.speed;
    showTime();
  }

  return { element, render, showTime };
}
