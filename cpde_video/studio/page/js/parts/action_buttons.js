// Actions as buttons that show their colour and their digit.

import { h, iconButton, keyButton } from "../lib/dom.js";
import { actions, colourOf } from "../state/work.js";
import { addAction, editAction } from "./action_dialogs.js";

export function actionButton(action, attributes) {
  const number = actions().indexOf(action) + 1;
  const digit = number <= 9 && String(number);
  const own = { style: `--colour: ${colourOf(action)}`, "aria-keyshortcuts": digit, "data-key": `action ${action}` };
  const key = h("kbd", { "aria-hidden": "true" }, digit || "·");
  return h("button.quiet.action", { ...own, ...attributes }, key, h("span", {}, action));
}

/** What stands beside a timeline's lanes. Those in `begun` are being marked. */
export function laneNames(begun, toggle) {
  function name(action) {
    const isOn = begun.includes(action);
    const title = `${isOn ? "End" : "Start"} a mark of ${action}`;
    const button = actionButton(action, { title, "aria-pressed": String(isOn), onclick: () => toggle(action) });
    const edit = iconButton("more", `Edit ${action}`, () => editAction(action));
    return h(".lane-name", {}, button, edit);
  }
  return [keyButton(actions().length ? "quiet.new" : "primary.new", "New action", "A", addAction), actions().map(name)];
}
