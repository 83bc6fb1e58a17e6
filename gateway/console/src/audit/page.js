// The audit trail, with its filters, which are kept in the address.

import { remember, settings } from "../ui/address.js";
import { OWN_ZONE, later, rangeFault } from "../ui/calendar.js";
import { h, heading } from "../ui/dom.js";
import { field, form, row, zoneField } from "../ui/form.js";
import { problem } from "../ui/problem.js";
import { auditEntries } from "./entries.js";
import { KINDS } from "./kinds.js";

const NAMES = ["from", "to", "zone", "what", "id", "who", "customer"];

/** @param {Record<string, string>} filter */
function results({ from, to, zone, what, id, who, customer }) {
  const timezone = zone || OWN_ZONE;
  const fault = rangeFault(from, to, timezone);
  if (fault) return problem(fault);
  // The API's `to` is excluded.
  const range = { from, to: to && later(to, 1), timezone };
  return auditEntries({ ...range, what, id, who, user_id: customer, page_size: 20 }).element;
}

export function auditPage() {
  const given = Object.fromEntries(NAMES.map((name) => [name, settings().get(name) ?? ""]));
  const found = h("section", { class: "card", "aria-label": "Changes" }, results(given));
  /** A link may name a kind that is not listed here. @type {Map<string, string>} */
  const kinds = new Map([["", "Anything"]]);
  for (const kind of [...Object.keys(KINDS), given.what].filter(Boolean)) kinds.set(kind, KINDS[kind]?.title ?? kind);
  const fields = [
    row(
      field("What", "what", { value: given.what, choices: [...kinds] }),
      field("Its id", "id", { value: given.id, placeholder: "Any" }),
      field("Who changed it", "who", { value: given.who, placeholder: "Anyone" }),
      field("Customer", "customer", { value: given.customer, placeholder: "Any" }),
    ),
    row(
      field("From", "from", { type: "date", value: given.from }),
      field("To", "to", { type: "date", value: given.to }),
      zoneField("zone", given.zone, OWN_ZONE),
    ),
  ];
  const filters = form(fields, "Show", async (values) => {
    const filter = Object.fromEntries(NAMES.map((name) => [name, values.text(name)]));
    remember(filter);
    found.replaceChildren(results(filter));
  });
  return [heading("Audit"), h("section", { class: "card", "aria-label": "Filters" }, filters), found];
}
