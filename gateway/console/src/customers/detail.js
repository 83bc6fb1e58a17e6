// One customer, or one member of its team. One call gives all that is shown at first.

import { ifFound } from "../api.js";
import { may } from "../permissions.js";
import { button, columns, h, heading, name, note, shown } from "../ui/dom.js";
import { asOf } from "../ui/fresh.js";
import { backLink, customerLink } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { billCard, statementsCard } from "./bill.js";
import { budgetsCard } from "./budgets.js";
import { subscriptionTools } from "./change.js";
import { charge } from "./charges.js";
import { creditCard } from "./credit.js";
import { detailsCard } from "./details.js";
import { erase } from "./erase.js";
import { giveCredit } from "./grants.js";
import { missing } from "./missing.js";
import { moreSections } from "./more.js";
import { makePortalLink } from "./portal-link.js";
import { refusalsCard } from "./refusals.js";
import { OVERVIEW } from "./route.js";
import { packageCard } from "./subscription.js";
import { summary } from "./summary.js";

const SUSPENDED = "This customer is suspended, so its requests are refused. Its fees and credit go on.";

/** @param {Api.Overview} overview @param {() => unknown} changed */
function cards(overview, changed) {
  const { user_id: id, customer, billed_to } = overview;
  const mayChange = may("full", "meter:customers");
  const granting = mayChange && action("Give credit", () => giveCredit(overview, changed));
  const charging = mayChange && button("Charge or refund", () => charge(overview, changed));
  const team = id.slice(0, Math.max(0, id.lastIndexOf("/")));
  const identity = customer
    ? note(name(id), customer.email && ` · ${customer.email}`)
    : note(billed_to === id ? "It is billed apart from " : "A member of ", customerLink(team), ".");
  return [
    h("div", { class: "spread byline" }, identity, asOf(overview.as_of)),
    customer?.suspended && h("p", { class: "problem" }, SUSPENDED),
    customer && summary(overview),
    budgetsCard(overview),
    columns(
      h("div", { class: "stack" }, billCard(overview, charging), creditCard(overview, granting)),
      customer &&
        h(
          "div",
          { class: "stack" },
          packageCard(overview, mayChange && subscriptionTools(customer, changed)),
          detailsCard(customer, changed),
        ),
    ),
    billed_to === id && statementsCard(overview),
    refusalsCard(overview),
  ];
}

/** @param {string} id */
export function customerPage(id) {
  const tools = [
    action("Refresh", () => changed()),
    may("full", "meter:customers") && !id.includes("/") && button("Portal link", () => makePortalLink(id, more.reload)),
    may("full", "meter:admin") && button("Erase", () => erase(id)),
  ];
  const toolbar = h("div", { class: "buttons", hidden: true }, ...tools);
  const title = heading(shown(id), toolbar);
  const more = moreSections(id, () => page.reload());
  /** @returns {Promise<unknown>} */
  const changed = () => Promise.all([page.reload(), more.reload()]);

  /** @type {ReturnType<typeof panel>} */
  const page = panel(async (read) => {
    /** @type {Api.Overview | null} */
    const overview = await ifFound(read(OVERVIEW, { user_id: id }));
    toolbar.hidden = !overview;
    more.follow(overview);
    const called = overview?.customer?.name || shown(id);
    title.firstElementChild?.replaceChildren(called);
    if (title.isConnected) document.title = `${called} · Snug`;
    return overview ? cards(overview, changed) : missing(read, id);
  });
  const back = may("read", "meter:delegate") ? [backLink("customers", "All customers")] : [];
  return [...back, title, page.element, more.element];
}
