// What the usage page shows. It is kept in the address, so that a view can be reloaded or shared.

import { DAY_MS, dateOf, isDate, isZone, later, rangeFault } from "../ui/calendar.js";
import { addsUp } from "./catalog.js";

/** @typedef {import("../ui/calendar.js").Granularity} Granularity */

/** @type {Granularity[]} */
export const STEPS = ["hour", "day", "month"];

export class Filter {
  /**
   * @param {URLSearchParams} given
   * @param {Api.Metric[]} metrics At least one.
   * @param {string} [onlyUser] The caller, if it may read no one else's usage.
   */
  constructor(given, metrics, onlyUser) {
    this.metric = metrics.find((metric) => metric.name === given.get("metric")) ?? metrics[0];
    this.onlyUser = onlyUser;
    /** Empty for everyone. */
    this.user = onlyUser ?? given.get("user") ?? "";
    this.zone = given.get("zone") || "UTC";
    /** The last day that is shown. */
    this.to = given.get("to") ?? dateOf(Date.now(), isZone(this.zone) ? this.zone : "UTC");
    this.from = given.get("from") ?? (isDate(this.to) ? later(this.to, -29) : "");
    this.splits = [...(this.metric.sources ? ["metric"] : this.metric.dimensions), ...(onlyUser ? [] : ["user"])];
    this.split = this.splits.find((split) => split === given.get("split")) ?? "";
    this.step = STEPS.find((step) => step === given.get("step"));
  }

  /** What is wrong with it, if anything. */
  get fault() {
    const fault = rangeFault(this.from, this.to, this.zone);
    if (fault) return fault;
    if (!this.from || !this.to) return "From and To must both be dates.";
    return this.step === "hour" && this.split && this.#days > 59 && "A split by the hour can cover 59 days at most.";
  }

  get #days() {
    return 1 + (Date.parse(this.to) - Date.parse(this.from)) / DAY_MS;
  }

  /** @returns {Granularity} */
  get granularity() {
    const days = this.#days;
    return this.step ?? (days <= 3 ? "hour" : days <= 124 ? "day" : "month");
  }

  /** The API's `to` is excluded. */
  get range() {
    return { from: this.from, to: later(this.to, 1), timezone: this.zone };
  }

  get whose() {
    return { user_id: this.user, all_users: !this.user };
  }

  /** Whether the metric's events add up, so that it can have a budget and its bars can be stacked. */
  get addsUp() {
    return addsUp(this.metric);
  }

  /** Whether the user is in a team, to which its usage is billed. */
  get isMember() {
    return this.metric.nested && this.user.includes("/");
  }

  /** Whether a report has rows for it. A budget has no price of its own. */
  get isBilled() {
    return !this.metric.sources && !this.isMember;
  }

  /** For the address. */
  get settings() {
    const { user, zone, from, to, split, step } = this;
    return { metric: this.metric.name, from, to, step, split, user, zone };
  }
}
