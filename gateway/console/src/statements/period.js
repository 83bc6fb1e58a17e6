// Periods and months in words. Each is in the zone that it was closed in, so every reader sees the same dates.

/** @typedef {{ from: string, to: string }} Period */

/** @param {string} time @param {string} timeZone */
const isMidnight = (time, timeZone) => new Date(time).toLocaleTimeString("sv", { timeZone }) === "00:00:00";

/** @param {string} time @param {string} timeZone */
export const dayText = (time, timeZone) =>
  new Date(time).toLocaleDateString(undefined, { dateStyle: "medium", timeZone });

/** Its first and last days. @param {Period} period @param {string} timeZone */
export function periodDays({ from, to }, timeZone) {
  const [first, end] = [Date.parse(from), Date.parse(to)];
  return new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone }).formatRange(
    first,
    Math.max(first, end - 1),
  );
}

/** With its times of day too, unless it is whole days. @param {Period} period @param {string} timeZone */
export function periodText(period, timeZone) {
  const { from, to } = period;
  if (from !== to && isMidnight(from, timeZone) && isMidnight(to, timeZone)) return periodDays(period, timeZone);
  const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });
  return times.formatRange(Date.parse(from), Date.parse(to));
}

/** @param {string} month Such as 2026-04. */
export const monthText = (month) =>
  new Date(`${month}-01`).toLocaleDateString(undefined, { year: "numeric", month: "short", timeZone: "UTC" });
