// What the usage page shows. It is kept in the address, so that a view can be reloaded or shared.

import { DAY_MS, dateOf, later, zoneOrUtc } from "./calendar.js";

/** @typedef {import("./calendar.js").Granularity} Granularity */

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
    this.zone = zoneOrUtc(given.get("zone"));
    /** The last day that is shown. */
    this.to = given.get("to") ?? dateOf(Date.now(), this.zone);
    this.from = given.get("from") ?? later(this.to, -29);
    this.splits = [...this.metric.dimensions, ...(onlyUser ? [] : ["user"])];
    this.split = this.splits.find((split) => split === given.get("split")) ?? "";
    this.step = STEPS.find((step) => step === given.get("step"));
  }

  /** What is wrong with the dates, if anything. */
  get fault() {
    const isDate = (/** @type {string} */ date) => /^[12]\d{3}-\d\d-\d\d$/.test(date) && Date.parse(date) >= 0;
    if (!isDate(this.from) || !isDate(this.to)) return "From and To must both be dates, in 1970 or later.";
    return this.from > this.to && "From must not be after To.";
  }

  /** @returns {Granularity} */
  get granularity() {
    const days = 1 + (Date.parse(this.to) - Date.parse(this.from)) / DAY_MS;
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
    return this.metric.aggregation === "sum" || this.metric.aggregation === "count";
  }

  /** @param {Record<string, string>} changes */
  address(changes = {}) {
    const { user, zone, from, to, split, step = "" } = this;
    const all = Object.entries({ metric: this.metric.name, from, to, step, split, user, zone, ...changes });
    return `#/usage?${new URLSearchParams(all.filter(([, value]) => value))}`;
  }
}
