// Downloads and imports.

import { request } from "../lib/api.js";
import { h, icon, redraw } from "../lib/dom.js";
import { chooseImports } from "../parts/importing.js";
import { toast } from "../parts/notices.js";
import { whenSaved } from "../state/outbox.js";
import { store } from "../state/store.js";

const DOWNLOADS = [
  ["events.csv", "Spreadsheet", "a row for each event"],
  ["totals.csv", "Totals", "by video and action"],
  ["ethogram.png", "Ethogram", "as a picture"],
  ["confirmed-clips.zip", "Confirmed clips", "as a ZIP"],
  ["suggested-clips.zip", "Suggested clips", "as a ZIP"],
  ["annotations.json", "Annotations", "for cpde learn"],
  ["recogniser.cpde", "Recogniser", "for cpde scan"],
];

export function createFiles() {
  const buttons = DOWNLOADS.map(([name, title, text], number) => {
    const button = h(
      number ? "button.quiet" : "button.primary",
      { onclick: () => download(name, button) },
      icon("download"),
      h("span.spinner"),
      h("b", {}, title),
      h("span", {}, text),
    );
    return button;
  });
  const imports = h("section.box");

  function render() {
    const { has_start: hasStart, path } = store.project;
    redraw(imports, hasStart, () => [
      h("h2", {}, "Bring in earlier work"),
      h(
        "p.faint",
        {},
        "Annotations from BORIS, ELAN, Label Studio, cpde or a CSV table are added to yours. A .cpde recogniser suggests its actions at once.",
      ),
      h(
        ".buttons",
        {},
        h("button", { onclick: chooseImports, "data-key": "import" }, "Import…"),
        hasStart && h("button.danger", { onclick: removeStart }, "Remove the imported recogniser"),
      ),
      h("p.faint.path", {}, "Your work is saved as you go, in ", h("code", {}, path)),
    ]);
  }

  return { downloads: h("section.box", {}, h("h2", {}, "Download"), h(".downloads", {}, buttons)), imports, render };
}

function removeStart() {
  request("start", { method: "DELETE" }).catch((error) => toast(error.message, "bad"));
}

async function download(name, button) {
  if (button.ariaBusy === "true") return;
  if (store.saveTrouble) return toast("It would lack the edits that are not saved yet.", "bad");
  button.ariaBusy = "true";
  try {
    await whenSaved();
    const href = URL.createObjectURL(await (await request(`downloads/${name}`)).blob());
    h("a", { href, download: `${store.videos.folder}-${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    toast(error.message, "bad");
  }
  button.ariaBusy = "false";
}
