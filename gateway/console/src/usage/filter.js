// What the usage page shows. It is kept in the address, so that a view can be reloaded or shared.

import { Values, field } from "../ui/form.js";
import { h } from "../ui/dom.js";

const DAY_MS = 86_400_000;
const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @typedef {"hour" | "day" | "month"} Granularity */

/** The date, as 2026-08-01, that a time has in a zone. @param {number | string} time @param {string} timeZone */
export const dateOf = (time, timeZone) => new Date(time).toLocaleDateString("sv", { timeZone });

/** @param {string} date @param {number} days */
const later = (date, days) => dateOf(Date.parse(date) + days * DAY_MS, "UTC");

/** @param {string[]} values @returns {[string, string][]} */
const choices = (values) => values.map((value) => [value, value]);

export class Filter {
  /**
   * @param {URLSearchParams} given
   * @param {Api.Metric[]} metrics At least one.
   * @param {string} [onlyUser] The caller, if it may read no one else's usage.
   */
  constructor(given, metrics, onlyUser) {
    const date = (/** @type {string} */ name) =>
      given.get(name)?.match(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)?.[0];
    this.metric = metrics.find((metric) => metric.name === given.get("metric")) ?? metrics[0];
    this.metrics = metrics;
    this.onlyUser = onlyUser;
    /** Empty for everyone. */
    this.user = onlyUser ?? given.get("user") ?? "";
    this.zone = (given.get("zone") ?? "UTC") === "UTC" ? "UTC" : LOCAL_ZONE;
    /** The last day that is shown. */
    this.to = date("to") ?? dateOf(Date.now(), this.zone);
    this.from = date("from") ?? later(this.to, -29);
    this.splits = [...this.metric.dimensions, ...(onlyUser ? [] : ["user"])];
    this.split = this.splits.find((split) => split === given.get("split")) ?? "";
    this.step = /** @type {Granularity[]} */ (["hour", "day", "month"]).find((step) => step === given.get("step"));
  }

  /** The first instant, and the one just after the last. */
  get span() {
    return [this.from, later(this.to, 1)].map((date) => Date.parse(`${date}T00:00${this.zone === "UTC" ? "Z" : ""}`));
  }

  /** @returns {Granularity} */
  get granularity() {
    const days = (this.span[1] - this.span[0]) / DAY_MS;
    return this.step ?? (days < 3.5 ? "hour" : days < 125 ? "day" : "month");
  }

  /** The API's `to` is excluded. */
  get range() {
    return { from: this.from, to: later(this.to, 1), timezone: this.zone };
  }

  get whose() {
    return { user_id: this.user, all_users: !this.user };
  }

  /** @param {Record<string, string>} changes */
  address(changes = {}) {
    const { user, zone, from, to, split, step = "" } = this;
    const all = Object.entries({ metric: this.metric.name, from, to, step, split, user, zone, ...changes });
    return `#/usage?${new URLSearchParams(all.filter(([, value]) => value))}`;
  }

  /** @param {(given: URLSearchParams) => unknown} changed */
  controls(changed) {
    const element = h(
      "form",
      { class: "filters", "aria-label": "Filters", submit: (event) => event.preventDefault() },
      field("Metric", "metric", { value: this.metric.name, choices: choices(this.metrics.map(({ name }) => name)) }),
      field("From", "from", { type: "date", value: this.from, required: true }),
      field("To", "to", { type: "date", value: this.to, required: true }),
      field("Step", "step", { value: this.step, choices: [["", "Automatic"], ...choices(["hour", "day", "month"])] }),
      field("Split by", "split", { value: this.split, choices: [["", "Nothing"], ...choices(this.splits)] }),
      field("User", "user", { value: this.user, placeholder: "Everyone", readonly: !!this.onlyUser }),
      field("Time zone", "zone", { value: this.zone, choices: choices([...new Set(["UTC", LOCAL_ZONE])]) }),
    );
    // A date changes with each digit that is typed, and each change would spend platform budget.
    let settling = 0;
    element.addEventListener("change", () => {
      const given = new URLSearchParams([...new Values(element).data].map(([name, value]) => [name, `${value}`]));
      clearTimeout(settling);
      if (element.checkValidity()) settling = setTimeout(() => element.isConnected && changed(given), 350);
    });
    return element;
  }
}
