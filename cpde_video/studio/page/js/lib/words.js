// Numbers as people read them.

/** [h:]m:ss, with so many decimals. */
export function clock(seconds, decimals = 0) {
  const rounded = Number(Math.max(0, seconds).toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export function duration(seconds) {
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.floor(100 * share)}%`;

export function when({ start_seconds: start, end_seconds: end }) {
  return start === end ? `at ${clock(start, 1)}` : `${clock(start, 1)} – ${clock(end, 1)}`;
}

export function what({ label, is_negative: isNegative }) {
  if (!isNegative) return label;
  return label === null ? "none of the actions" : `not ${label}`;
}

/** A score only ranks, so it is not shown as if it were a measured chance. */
export function strength(score) {
  if (score >= 0.6) return "strong match";
  return score >= 0.3 ? "fair match" : "weak match";
}
