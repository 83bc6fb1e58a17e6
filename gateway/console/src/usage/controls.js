// The form that sets the usage page's filter.

import { debounced } from "../ui/debounce.js";
import { h } from "../ui/dom.js";
import { Values, field, options } from "../ui/form.js";
import { STEPS } from "./filter.js";

/** @typedef {import("./filter.js").Filter} Filter */

/** @param {string[]} values @returns {[string, string][]} */
const choices = (values) => [...new Set(values)].map((value) => [value, value]);

/** @param {Filter} filter @returns {[string, string][]} */
const splitChoices = (filter) => [["", "Nothing"], ...choices(filter.splits)];

/**
 * @param {Filter} filter
 * @param {Api.Metric[]} metrics
 * @param {(given: URLSearchParams) => Filter} changed
 */
export function controls(filter, metrics, changed) {
  const zones = [
    "UTC",
    Intl.DateTimeFormat().resolvedOptions().timeZone,
    filter.zone,
    ...Intl.supportedValuesOf("timeZone"),
  ];
  const split = field("Split by", "split", { value: filter.split, choices: splitChoices(filter) });
  const element = h(
    "form",
    { class: "filters", "aria-label": "Filters", submit: (event) => event.preventDefault() },
    field("Metric", "metric", { value: filter.metric.name, choices: choices(metrics.map(({ name }) => name)) }),
    field("From", "from", { type: "date", value: filter.from }),
    field("To", "to", { type: "date", value: filter.to }),
    field("Step", "step", { value: filter.step, choices: [["", "Automatic"], ...choices(STEPS)] }),
    split,
    field("User", "user", { value: filter.user, placeholder: "Everyone", readonly: !!filter.onlyUser }),
    field("Time zone", "zone", { value: filter.zone, choices: choices(zones) }),
  );

  let metric = filter.metric;
  function apply() {
    const next = changed(new URLSearchParams([...new Values(element).data].map(([name, value]) => [name, `${value}`])));
    if (next.metric !== metric)
      split.querySelector("select")?.replaceChildren(...options(splitChoices(next), next.split));
    metric = next.metric;
  }
  // A date changes with each digit that is typed, and each change would spend platform budget.
  const applySoon = debounced(350, () => element.isConnected && apply());
  element.addEventListener("change", applySoon);
  return element;
}
