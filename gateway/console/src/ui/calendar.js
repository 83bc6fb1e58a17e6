// Dates, and the hours, days and months of a time zone.

/** @typedef {"hour" | "day" | "month"} Granularity */

export const DAY_MS = 86_400_000;
const SLOT_MS = { hour: 3_600_000, day: DAY_MS };

/** The date, as 2026-08-01, that a time has in a zone. @param {number | string} time @param {string} timeZone */
export const dateOf = (time, timeZone) => new Date(time).toLocaleDateString("sv", { timeZone });

/** @param {string} date @param {number} days */
export const later = (date, days) => dateOf(Date.parse(date) + days * DAY_MS, "UTC");

/** One that the calendar has, from 1970. @param {string} date */
export const isDate = (date) => /^[12]\d{3}-\d\d-\d\d$/.test(date) && Date.parse(date) >= 0 && later(date, 0) === date;

/** @param {string} name */
export function isZone(name) {
  try {
    return /^[a-z]/i.test(name) && !!dateOf(0, name);
  } catch {
    return false;
  }
}

/** What is wrong with a range of dates, if anything. Either end may be empty. @param {string} from @param {string} to @param {string} zone */
export function rangeFault(from, to, zone) {
  if (!isZone(zone)) return `There is no time zone "${zone}". Choose one such as Europe/Paris.`;
  const odd = [from, to].find((date) => date && !isDate(date));
  if (odd) return `${odd} is not a date, in 1970 or later.`;
  return to && from > to ? "From must not be after To." : "";
}

/** Browsers list these under names that they had long ago. @type {Record<string, string>} */
const RENAMED = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Buenos_Aires": "America/Argentina/Buenos_Aires",
  "America/Godthab": "America/Nuuk",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Europe/Kiev": "Europe/Kyiv",
  "Pacific/Enderbury": "Pacific/Kanton",
  "Pacific/Ponape": "Pacific/Pohnpei",
  "Pacific/Truk": "Pacific/Chuuk",
};

/** @param {string} zone */
const currentName = (zone) => RENAMED[zone] ?? zone;

export const OWN_ZONE = currentName(Intl.DateTimeFormat().resolvedOptions().timeZone);

export const zones = () => ["UTC", OWN_ZONE, ...Intl.supportedValuesOf("timeZone").map(currentName).sort()];

/**
 * Numbers a zone's hours, days or months in order. A "wall" time is what its clocks show, read as if it were UTC.
 * @param {Granularity} granularity @param {string} timeZone
 */
export function slots(granularity, timeZone) {
  const clock = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  /** @param {number} wall */
  const ofWall = (wall) =>
    granularity === "month"
      ? 12 * new Date(wall).getUTCFullYear() + new Date(wall).getUTCMonth()
      : Math.floor(wall / SLOT_MS[granularity]);
  return {
    ofWall,
    /** @param {string} time */
    of: (time) => ofWall(Date.parse(`${clock.format(new Date(time)).replace(" ", "T")}Z`)),
    /** @param {number} slot */
    wallOf: (slot) =>
      granularity === "month" ? Date.UTC(Math.floor(slot / 12), slot % 12) : slot * SLOT_MS[granularity],
  };
}

/** Names the hour, day or month that starts at a time. @param {Granularity} granularity @param {string} timeZone @param {"short" | "full"} length */
export function slotLabel(granularity, timeZone, length) {
  const [full, hourly] = [length === "full", granularity === "hour"];
  return new Intl.DateTimeFormat(undefined, {
    timeZone,
    year: full || granularity === "month" ? "numeric" : undefined,
    month: "short",
    day: granularity === "month" ? undefined : "numeric",
    hour: hourly ? "numeric" : undefined,
    // It tells apart the two hours that have one name when the clocks go back.
    timeZoneName: full && hourly ? "short" : undefined,
  }).format;
}
