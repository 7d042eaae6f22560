import { addAction } from "../parts/action_dialogs.js";
import { playerKeys } from "../parts/player.js";
import { actions } from "../state/work.js";

/** The Mark screen's shortcuts, under their headings on the sheet. */
export function markKeys(commands, player) {
  return {
    Marking: [
      {
        keys: ["Digit"],
        does: "Start or end a mark of that action",
        run: (number) => commands.toggle(actions()[number]),
      },
      { keys: ["a"], does: "New action", run: addAction },
      { keys: ["Escape"], does: "Drop the mark that is begun", run: commands.drop },
      { keys: ["d"], does: "Declare the video fully annotated", run: commands.complete },
      { keys: ["g"], does: "Draw the region to watch", run: commands.region },
      { keys: ["PageDown"], does: "Next video", run: () => commands.turn(1) },
      { keys: ["PageUp"], does: "Previous video", run: () => commands.turn(-1) },
    ],
    "The chosen mark or suggestion": [
      { keys: ["ArrowDown"], does: "Choose the next", run: () => commands.visitNext(1), repeats: true },
      { keys: ["ArrowUp"], does: "Choose the previous", run: () => commands.visitNext(-1), repeats: true },
      { keys: ["p"], does: "Play from its start", run: commands.replay },
      { keys: ["y", "Enter"], does: "Accept", run: commands.accept },
      { keys: ["n"], does: "Reject", run: commands.reject },
      { keys: ["Shift+Digit"], does: "Relabel", run: (number) => commands.relabel(actions()[number]) },
      { keys: ["i"], does: "Start it here", run: () => commands.trim("start") },
      { keys: ["o"], does: "End it here", run: () => commands.trim("end") },
      { keys: ["Delete", "Backspace"], does: "Delete", run: commands.remove },
      { keys: ["w"], does: "Why?", run: commands.explain },
    ],
    Playing: [
      ...playerKeys(player),
      { keys: ["+", "="], does: "Zoom in", run: () => commands.zoom(2) },
      { keys: ["-"], does: "Zoom out", run: () => commands.zoom(0.5) },
      { keys: ["0"], does: "Show the whole video", run: commands.fit },
    ],
  };
}
