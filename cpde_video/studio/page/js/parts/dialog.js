import { h, iconButton } from "../lib/dom.js";

/** A modal dialog, which leaves the page when it closes. `kind` adds a class. */
export function openDialog(title, kind, ...content) {
  const dialog = h(
    `dialog.${kind}`,
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", {}, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** One that closes when `save` has succeeded, and otherwise shows why not. `save` gets the pressed button's value. */
export function openForm(title, kind, fields, buttons, save) {
  const fault = h("p.fault", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await save(event.submitter?.value);
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
  }
  const dialog = openDialog(title, kind, h("form", { onsubmit }, fields, fault, h("footer", {}, buttons)));
}
