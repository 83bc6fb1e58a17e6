// Numbers and times, in the reader's locale.

const EXACT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 9 });
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
const SHORT = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });
const EVERY_DIGIT = { maximumFractionDigits: 18 };
const UNLISTED = new Intl.NumberFormat(undefined, { ...EVERY_DIGIT, minimumFractionDigits: 2 });
/** By currency, since one is slow to make and a table has thousands of cells. @type {Map<string, Intl.NumberFormat>} */
const moneyFormats = new Map();

/** @param {Api.Amount} value */
export const number = (value) => EXACT.format(value);

/** With every digit, and at least those of the currency's minor unit. @param {Api.Amount} value @param {string} currency */
export function money(value, currency) {
  if (!CURRENCIES.has(currency.toUpperCase())) return `${UNLISTED.format(value)} ${currency}`;
  const format =
    moneyFormats.get(currency) ?? new Intl.NumberFormat(undefined, { ...EVERY_DIGIT, style: "currency", currency });
  moneyFormats.set(currency, format);
  return format.format(value);
}

/** How a metric's amounts are written: as money, if it counts cost. @param {Api.Metric} metric @returns {typeof number} */
export const amount = ({ sources }) =>
  sources?.measure === "cost" ? (value) => money(value, sources.currency) : number;

/** As in "model: large, kind: output". @param {Record<string, string>} dimensions */
export const conditions = (dimensions = {}) =>
  Object.entries(dimensions)
    .map(([name, value]) => `${name}: ${value}`)
    .join(", ");

/** @param {number} value */
export const short = (value) => SHORT.format(value);

/** @type {[number, string][]} */
const UNITS = [
  [86_400, "day"],
  [3600, "hour"],
  [60, "minute"],
];

/** As in "100 per minute" or "5 per 90 seconds". @param {Pick<Api.Limits, "max_requests" | "window_seconds">} limits */
export function rate({ max_requests, window_seconds }) {
  const [size, unit] = UNITS.find(([size]) => window_seconds % size === 0) ?? [1, "second"];
  const count = window_seconds / size;
  return `${number(max_requests)} per ${count === 1 ? unit : `${number(count)} ${unit}s`}`;
}

const KINDS = { token_bucket: "", fixed_window: "fixed window", sliding_window: "sliding window", concurrency: "" };

/** A plan's limit, as in "rpm: 60 per minute, sliding window, counts calls". @param {Api.Limits} limit */
export function limitText(limit) {
  const { name, algorithm, max_requests, window_seconds, burst, timezone, counts } = limit;
  const size =
    algorithm === "concurrency" ? `${number(max_requests)} at once, for ${number(window_seconds)} s` : rate(limit);
  const notes = [
    algorithm && KINDS[algorithm],
    timezone,
    burst && `burst ${number(burst)}`,
    counts && `counts ${counts}`,
  ];
  return (name ? `${name}: ` : "") + [size, ...notes].filter(Boolean).join(", ");
}

/** @param {{ limits: Api.Limits, extra_limits?: Api.Limits[] }} set */
export const limitsText = ({ limits, extra_limits = [] }) => [limits, ...extra_limits].map(limitText).join("; ");

/** A wait, rounded up to its largest unit. @param {number} seconds */
export function wait(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds > 2 * size) ?? [1, "second"];
  const count = Math.ceil(seconds / size);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}

/** @param {string} time @param {string} [timeZone] */
export const moment = (time, timeZone) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });

/** To the second, with its date unless that is today. @param {string | number} time */
export function clock(time) {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return new Date(time).toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

/** To the second, and with its zone. @param {string | number} time @param {string} [timeZone] */
export const instant = (time, timeZone) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long", timeZone });
