// Shortcuts. A binding is {keys, does, run}, where `keys` are such as "y", "Shift+ArrowLeft", "Mod+z" or "Digit".

const IS_MAC = navigator.platform.startsWith("Mac");
const SHOWN = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Digit: "1…9",
  Escape: "Esc",
  Mod: IS_MAC ? "⌘" : "Ctrl",
};

export function shown(key) {
  const parts = key === "+" ? [key] : key.split("+");
  return parts.map((part) => SHOWN[part] ?? (part.length === 1 ? part.toUpperCase() : part)).join(" ");
}

/** `bindings()` gives those now in force. A "Digit" binding gets the digit less 1. Only `repeats` ones repeat. */
export function listen(bindings) {
  let isPointing = false;
  addEventListener("keydown", (event) => {
    isPointing = false;
    if (event.altKey || document.querySelector("dialog[open]") || belongsToControl(event)) return;
    // By position, since Shift changes what a digit's key types.
    const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
    const binding = bindings().find(({ keys }) => keys.includes(nameOf(event, digit)));
    if (!binding) return;
    event.preventDefault();
    if (!event.repeat || binding.repeats) binding.run(digit - 1);
  });
  // A control that was clicked keeps no focus, so that Space goes on playing rather than working it again.
  addEventListener("change", ({ target }) => {
    if (isPointing && target.matches("main select")) target.blur();
  });
  addEventListener("mousedown", (event) => {
    isPointing = true;
    if (event.target.closest("button, nav a") && !event.target.closest("dialog")) event.preventDefault();
  });
}

function nameOf(event, digit) {
  const key = digit ? "Digit" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const hasMod = event.ctrlKey || event.metaKey;
  return `${hasMod ? "Mod+" : ""}${event.shiftKey && (hasMod || key.length > 1) ? "Shift+" : ""}${key}`;
}

function belongsToControl({ target, key }) {
  if (target.matches("input:not([type=checkbox]), textarea")) return true;
  if (target.matches("select")) return key.length > 1 || key === " ";
  return target.matches("button, a, input, summary") && (key === " " || key === "Enter");
}
