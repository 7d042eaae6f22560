import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { whenSaved } from "../state/outbox.js";
import { openDialog } from "./dialog.js";

/** The explanation's own page, in a frame where it can run nothing. */
export async function explain(id, span) {
  const body = h(
    ".explanation",
    { "aria-live": "polite" },
    h("p.empty", {}, h("span.spinner"), "Comparing it with your examples. The first time takes longest."),
  );
  const note = h(
    "p.faint",
    {},
    "This judges the stretch as a clip on its own. Suggestions also weigh what comes before and after, so the two can differ.",
  );
  openDialog("Why?", "wide", note, body);
  try {
    await whenSaved();
    const response = await request(`videos/${id}/why?start=${span.start_seconds}&end=${span.end_seconds}`);
    body.replaceChildren(h("iframe", { title: "Explanation", sandbox: "", srcdoc: await response.text() }));
  } catch (error) {
    body.replaceChildren(h("p.empty.fault", {}, error.message));
  }
}
