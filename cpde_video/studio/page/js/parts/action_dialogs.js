// Adding, renaming, merging and removing actions.

import { h } from "../lib/dom.js";
import { sum } from "../lib/spans.js";
import { count } from "../lib/words.js";
import { submitNow } from "../state/outbox.js";
import { store } from "../state/store.js";
import { actions } from "../state/work.js";
import { openForm } from "./dialog.js";
import { toast } from "./notices.js";

const nameInput = (value) =>
  h("input", {
    value,
    required: true,
    autofocus: true,
    autocomplete: "off",
    placeholder: "such as “fall” or “grooming”",
  });

export function addAction() {
  const input = nameInput("");
  const fields = [h("label.field", {}, "Name", input), h("p.faint", {}, "Something that you can see start and end.")];
  openForm("New action", "narrow", fields, h("button.primary", {}, "Add"), async () => {
    await submitNow({ kind: "add action", name: input.value }, `add the action “${input.value}”`);
  });
}

export function editAction(action) {
  const input = nameInput(action);
  const others = actions().filter((other) => other !== action);
  const target = h(
    "select",
    {},
    h("option", { value: "" }, "Keep it apart"),
    others.map((other) => h("option", { value: other }, other)),
  );
  const marks = sum(
    Object.values(store.project.videos).map(({ marks }) => marks.filter(({ label }) => label === action).length),
  );
  const fields = [h("label.field", {}, "Name", input), others.length > 0 && h("label.field", {}, "Merge into", target)];
  const buttons = [
    h("button.primary", {}, "Save"),
    h(
      "button.danger",
      { value: "remove", formnovalidate: true },
      marks ? `Remove with its ${count(marks, "mark")}` : "Remove",
    ),
  ];
  openForm("Edit action", "narrow", fields, buttons, async (choice) => {
    const name = target.value || input.value;
    const edit = choice === "remove" ? { kind: "remove action", action } : { kind: "rename action", action, name };
    const before = actions().length;
    await submitNow(edit, choice === "remove" ? `remove “${action}”` : `turn “${action}” into “${name}”`);
    if (actions().length < before)
      toast(`“${action}” is ${choice === "remove" ? "removed" : `merged into “${name}”`}. You can undo this.`);
  });
  input.select();
}
