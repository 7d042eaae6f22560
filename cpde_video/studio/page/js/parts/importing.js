import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { whenSaved } from "../state/outbox.js";
import { openDialog } from "./dialog.js";

/** Ask for files, import them, and say how each fared. */
export function chooseImports() {
  const input = h("input", { type: "file", multiple: true, onchange: () => importFiles([...input.files]) });
  input.click();
}

async function importFiles(files) {
  const busy = h("p", {}, h("span.spinner"), "Importing…");
  openDialog("Import", "narrow", h(".outcomes", { "aria-live": "polite" }, busy));
  await whenSaved();
  for (const file of files) {
    try {
      const response = await request(`imports?${new URLSearchParams({ name: file.name })}`, {
        method: "POST",
        body: file,
      });
      const [outcome, ...warnings] = await response.json();
      busy.before(h("p", {}, outcome), ...warnings.map((warning) => h("p.faint", {}, warning)));
    } catch (error) {
      busy.before(h("p.fault", {}, error.message));
    }
  }
  busy.remove();
}
