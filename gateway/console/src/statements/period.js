import { OWN_ZONE } from "../ui/calendar.js";
import { moment } from "../ui/format.js";

/** @param {string} time @param {string} timeZone */
const isMidnight = (time, timeZone) => new Date(time).toLocaleTimeString("sv", { timeZone }) === "00:00:00";

/**
 * As dates, both included, where it starts and ends at midnights. An adjustment's period has no zone, so some are tried.
 * @param {{ from: string, to: string }} period @param {string} [zone]
 */
export function periodText({ from, to }, zone = "UTC") {
  // A change of subscription is billed at an instant.
  if (from === to) return `${moment(from, "UTC")} (UTC)`;
  const timeZone = [zone, "UTC", OWN_ZONE].find((other) => isMidnight(from, other) && isMidnight(to, other));
  if (!timeZone) return `${moment(from, "UTC")} to ${moment(to, "UTC")} (UTC)`;
  const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone });
  return dates.formatRange(Date.parse(from), Date.parse(to) - 1) + (timeZone === "UTC" ? "" : ` (${timeZone})`);
}
