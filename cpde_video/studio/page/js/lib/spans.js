// Marks and suggestions are both {start_seconds, end_seconds, label}. Only suggestions have a score.

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const lengthOf = (span) => span.end_seconds - span.start_seconds;

export const isSuggestion = (span) => "score" in span;

export const byStart = (a, b) => a.start_seconds - b.start_seconds || a.end_seconds - b.end_seconds;

export function keyOf(span) {
  return `${span.start_seconds}|${span.end_seconds}|${span.is_negative}|${span.subject}|${span.label}`;
}

/** With times to the millisecond, so that the project's file stays readable. */
export function asMark(span, changes = {}) {
  const {
    start_seconds: start,
    end_seconds: end,
    label,
    is_negative = false,
    subject = null,
  } = { ...span, ...changes };
  const [first, last] = [start, end].map((time) => Number(time.toFixed(3))).sort((a, b) => a - b);
  return { start_seconds: first, end_seconds: last, label, is_negative, subject };
}

/** Whether one of `marks` already answers a suggestion. It hides that at once, before the model has caught up. */
export function isSettled(span, marks) {
  const shared = (mark) =>
    Math.min(mark.end_seconds, span.end_seconds) - Math.max(mark.start_seconds, span.start_seconds);
  return marks.some((mark) => (mark.label === span.label || mark.label === null) && shared(mark) > 0.01);
}

/** The span with one edge at `time`. An edge that is put past the other takes it along. */
export function trimmed(span, edge, time, seconds) {
  const [start, end] =
    edge === "start"
      ? [time, time < span.end_seconds ? span.end_seconds : Math.min(time + lengthOf(span), seconds)]
      : [time > span.start_seconds ? span.start_seconds : Math.max(time - lengthOf(span), 0), time];
  return { ...span, start_seconds: start, end_seconds: end };
}
