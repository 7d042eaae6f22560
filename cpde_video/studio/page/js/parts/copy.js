// Playing a video that the browser cannot, from pieces that the studio encodes as they are needed.

import { oneAtATime, request } from "../lib/api.js";

const TYPES = { h264: 'video/mp4; codecs="avc1.640028"', vp9: 'video/mp4; codecs="vp09.00.40.08"' };
const PIECES_AHEAD = 3;

const next = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

/** Feed `element` until `signal` aborts. `now()` is the time that is wanted, also before the element can seek. */
export async function playCopy(element, id, facts, now, signal, onError) {
  const codec = Object.keys(TYPES).find((name) => window.MediaSource?.isTypeSupported(TYPES[name]));
  if (!codec) return onError("This browser plays neither H.264 nor VP9. Try Firefox or Chromium.");
  const source = new MediaSource();
  const address = (element.src = URL.createObjectURL(source));
  await next(source, "sourceopen");
  URL.revokeObjectURL(address);
  const buffer = source.addSourceBuffer(TYPES[codec]);
  source.duration = facts.seconds;
  const pieceSeconds = facts.piece_frames / facts.frame_rate;
  const last = Math.max(0, Math.ceil((facts.seconds - 0.25 / facts.frame_rate) / pieceSeconds) - 1);

  const pieceNow = () => Math.min(last, Math.floor(now() / pieceSeconds));

  function has(number) {
    const moment = number * pieceSeconds + Math.min(pieceSeconds, facts.seconds - number * pieceSeconds) / 2;
    const { buffered } = buffer;
    return Array.from({ length: buffered.length }).some(
      (_, range) => buffered.start(range) <= moment && moment < buffered.end(range),
    );
  }

  async function feed() {
    const first = pieceNow();
    const stop = Math.min(last, first + Math.ceil(PIECES_AHEAD * Math.max(1, element.playbackRate)));
    for (let number = first; number <= stop; number++) {
      if (signal.aborted || pieceNow() !== first) return;
      if (has(number)) continue;
      const piece = await (await request(`videos/${id}/pieces/${number}?codec=${codec}`, { signal })).arrayBuffer();
      buffer.timestampOffset = number * pieceSeconds;
      buffer.appendBuffer(piece);
      await next(buffer, "updateend");
      // Asked for a time just before what it has, Chromium settles for the first frame that it does have.
      if (element.readyState && !element.seeking && number === pieceNow()) element.currentTime = now();
    }
    if (stop === last && source.readyState === "open") source.endOfStream();
  }

  const fill = oneAtATime(() => feed().catch((error) => signal.aborted || onError(error.message)));
  for (const name of ["seeking", "timeupdate", "waiting", "loadedmetadata"])
    element.addEventListener(name, fill, { signal });
  fill();
}
