// Numbers and times, in the reader's locale.

const EXACT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 9 });
const SHORT = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });

/** @param {Api.Amount} value */
export const number = (value) => EXACT.format(value);

/** @param {number} value */
export const short = (value) => SHORT.format(value);

/** @type {[number, string][]} */
const UNITS = [
  [86_400, "day"],
  [3600, "hour"],
  [60, "minute"],
];

/** As in "100 per minute" or "5 per 90 seconds". @param {Api.Limits} limits */
export function rate({ max_requests, window_seconds }) {
  const [size, unit] = UNITS.find(([size]) => window_seconds % size === 0) ?? [1, "second"];
  const count = window_seconds / size;
  return `${number(max_requests)} per ${count === 1 ? unit : `${number(count)} ${unit}s`}`;
}

/** A wait, rounded up to its largest unit. @param {number} seconds */
export function wait(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds > 2 * size) ?? [1, "second"];
  const count = Math.ceil(seconds / size);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}

/** @param {string} time @param {string} [timeZone] */
export const moment = (time, timeZone) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });
