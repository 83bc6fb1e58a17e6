// The home page: finding a customer.

import { allPackages, packageChoices, packageLink } from "../packages/catalog.js";
import { may } from "../permissions.js";
import { seatsText } from "../statements/lines.js";
import { remember, settings } from "../ui/address.js";
import { badge, button, empty, h, heading, name, note } from "../ui/dom.js";
import { asChoices, options } from "../ui/form.js";
import { customerAddress } from "../ui/links.js";
import { fromApi, pagedList } from "../ui/list.js";
import { panel } from "../ui/panel.js";
import { tidy } from "../ui/values.js";
import { createCustomer } from "./details.js";
import { CUSTOMERS } from "./route.js";
import { pendingOf } from "./subscription.js";

/** @param {Api.Customer} customer */
const titled = ({ id, name: title }) =>
  h("div", {}, h("a", { href: customerAddress(id) }, title ? h("bdi", {}, title) : name(id)), title && note(name(id)));

/** @param {Api.Customer} customer */
const subscribed = ({ subscription }) =>
  subscription &&
  h("span", {}, packageLink(subscription.package), subscription.seats > 1 && `, ${seatsText(subscription.seats)}`);

/** @param {Api.Customer} customer */
function state(customer) {
  const pending = pendingOf(customer);
  if (customer.suspended) return badge("Suspended", "bad");
  if (pending) return badge(pending.package ? `Moving to ${pending.package}` : "Cancelling", "warn");
  return customer.subscription ? badge("Subscribed", "good") : badge("No package");
}

/** @type {import("../ui/table.js").Columns<Api.Customer>} */
export const CUSTOMER_COLUMNS = [
  ["Customer", titled],
  ["Email", (customer) => customer.email],
  ["Package", subscribed],
  ["State", state],
];

/** @param {string} chosen @param {(id: string) => unknown} choose */
function packageFilter(chosen, choose) {
  return panel(async (read) => {
    const known = packageChoices(await allPackages(read));
    const lost = chosen && !known.some(([id]) => id === chosen) ? asChoices([chosen]) : [];
    const choices = options([["", "Any package"], ...known, ...lost], chosen);
    const select = h("select", { "aria-label": "Package" }, ...choices);
    select.addEventListener("change", () => choose(select.value));
    return [select];
  }).element;
}

export function searchPage() {
  let chosen = settings().get("package") ?? "";
  const everyone = fromApi(CUSTOMERS, "customers", () => ({ package: chosen, page_size: 20 }));
  const member = h("div");
  const list = pagedList({
    things: "customers",
    // The list has no members, so a member's id finds its team.
    source(read, page, q) {
      const isMember = /^[^/\s]+\/./.test(q);
      member.replaceChildren(isMember ? h("a", { href: customerAddress(q) }, "Open the member ", name(q)) : "");
      return everyone(read, page, isMember ? q.split("/")[0] : q);
    },
    columns: CUSTOMER_COLUMNS,
    none: () =>
      chosen
        ? empty("No one is on this package")
        : empty("No customers yet", "One appears with its first usage, credit or subscription."),
  });
  list.search.placeholder = "Search by id, name or email";
  const filter = packageFilter(chosen, (id) => [remember({ package: (chosen = id) }), list.restart()]);
  const create = () => createCustomer(tidy(list.search.value));
  return [
    heading("Customers", may("full", "meter:customers") && button("New customer", create, { class: "primary" })),
    h(
      "section",
      { class: "card" },
      h("div", { class: "finder", role: "search" }, list.search, filter),
      member,
      list.element,
    ),
  ];
}
