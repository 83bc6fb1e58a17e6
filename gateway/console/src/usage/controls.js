// The form that sets the usage page's filter.

import { debounced } from "../ui/debounce.js";
import { h } from "../ui/dom.js";
import { asChoices, field, options, zoneField } from "../ui/form.js";
import { Values } from "../ui/values.js";
import { STEPS } from "./filter.js";

/** @typedef {import("./filter.js").Filter} Filter */

const NAMES = ["metric", "from", "to", "step", "split", "user", "zone"];

/** @param {Filter} filter @returns {[string, string][]} */
const splitChoices = (filter) => [["", "Nothing"], ...asChoices(filter.splits)];

/**
 * `current` gives the filter as the form now reads, and brings the page up to it.
 * @param {Filter} filter @param {Api.Metric[]} metrics @param {(given: URLSearchParams) => Filter} changed
 */
export function controls(filter, metrics, changed) {
  const split = field("Split by", "split", { value: filter.split, choices: splitChoices(filter) });
  const element = h(
    "form",
    { class: "filters", "aria-label": "Filters", submit: (event) => event.preventDefault() },
    field("Metric", "metric", { value: filter.metric.name, choices: asChoices(metrics.map(({ name }) => name)) }),
    field("From", "from", { type: "date", value: filter.from }),
    field("To", "to", { type: "date", value: filter.to }),
    field("Step", "step", { value: filter.step, choices: [["", "Automatic"], ...asChoices(STEPS)] }),
    split,
    field("User", "user", { value: filter.user, placeholder: "Everyone", readonly: !!filter.onlyUser }),
    zoneField("zone", filter.zone),
  );
  const read = () => new URLSearchParams(NAMES.map((name) => [name, new Values(element).text(name)]));

  let shown = `${read()}`;
  function current() {
    if (`${read()}` === shown) return filter;
    const before = filter;
    filter = changed(read());
    if (filter.metric !== before.metric) {
      split.querySelector("select")?.replaceChildren(...options(splitChoices(filter), filter.split));
    }
    shown = `${read()}`;
    return filter;
  }
  // A date changes with each digit that is typed, and each change would spend platform budget.
  const applySoon = debounced(350, () => element.isConnected && current());
  element.addEventListener("change", applySoon);
  return { element, current };
}
