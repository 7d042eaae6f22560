// Edits show at once, and are sent in order. The browser keeps each until the studio has saved it.

import { pause, post } from "../lib/api.js";
import { toast } from "../parts/notices.js";
import { changed, receive, store } from "./store.js";

const RETRY_MILLISECONDS = 1500;

let sending = Promise.resolve();

const prefix = () => `cpde unsaved ${store.project.path} `;

/** `note` completes "Undo …". */
export function submit(edit, note) {
  const key = `${prefix()}${(performance.timeOrigin + performance.now()).toFixed(3)} ${store.pending.length}`;
  withStorage((storage) => storage.setItem(key, JSON.stringify({ edit, note })));
  enqueue({ key, edit, note });
}

/** For an edit that a dialog waits on, and whose failure it shows. */
export async function submitNow(edit, note) {
  if (store.saveTrouble) throw new Error(store.saveTrouble);
  await sending;
  receive(await post("edits", { edit, note }));
}

/** Take up what an earlier page left unsaved. */
export function resume() {
  withStorage((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(prefix()));
    for (const key of keys.sort()) enqueue({ key, ...JSON.parse(storage.getItem(key)) });
  });
  addEventListener("beforeunload", (event) => store.saveTrouble && event.preventDefault());
}

export const whenSaved = () => sending;

export async function travel(direction) {
  if (store.saveTrouble) return toast(`There is no ${direction} until your edits are saved.`, "bad");
  await sending;
  try {
    const answer = await post(`history/${direction}`);
    receive(answer);
    toast(answer.note ? `${direction === "undo" ? "Undone" : "Redone"}: ${answer.note}` : `Nothing to ${direction}.`);
  } catch (error) {
    toast(error.message, "bad");
  }
}

function enqueue(entry) {
  store.pending.push(entry);
  changed();
  sending = sending.then(() => send(entry));
}

async function send({ key, edit, note }) {
  for (;;) {
    try {
      receive(await post("edits", { edit, note }));
      break;
    } catch (error) {
      if (error.isFinal) {
        toast(error.message, "bad");
        break;
      }
      store.saveTrouble = error.message;
      changed();
      await pause(RETRY_MILLISECONDS);
    }
  }
  withStorage((storage) => storage.removeItem(key));
  store.pending.shift();
  store.saveTrouble = null;
  changed();
}

/** Where a browser forbids storage, the warning before the page closes still stands. */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    console.warn(error);
  }
}
