// What a customer sees. It is made of the console's parts, without their buttons.

import { ifFound } from "../api.js";
import { billCard, statementsCard } from "../customers/bill.js";
import { budgetsCard } from "../customers/budgets.js";
import { creditCard } from "../customers/credit.js";
import { OVERVIEW } from "../customers/route.js";
import { packageCard } from "../customers/subscription.js";
import { summary } from "../customers/summary.js";
import { copyTools, fileName } from "../statements/copies.js";
import { statementRoute } from "../statements/route.js";
import { sheet } from "../statements/sheet.js";
import { columns, empty, h, heading, note } from "../ui/dom.js";
import { asOf } from "../ui/fresh.js";
import { backLink } from "../ui/links.js";
import { panel } from "../ui/panel.js";

const SUSPENDED = "Your account is suspended, so its requests are refused.";

/** The key says whose it is. @param {import("../ui/panel.js").Read} read @returns {Promise<Api.Overview | null>} */
const readOverview = (read) => ifFound(read(OVERVIEW));

/** @param {Api.Sender} sender */
const contact = ({ email }) => email && note("Questions? Write to ", h("a", { href: `mailto:${email}` }, email), ".");

export function accountPage() {
  const [brand, title] = [h("p", { class: "sender" }), heading("Usage and billing")];
  const page = panel(async (read) => {
    const overview = await readOverview(read);
    if (!overview) return [h("section", { class: "card" }, empty("This account has been closed"))];
    const { user_id, customer, sender } = overview;
    const hasSubscribed = !!customer?.history.length;
    brand.textContent = sender.name;
    return [
      h(
        "div",
        { class: "spread byline" },
        h("strong", {}, h("bdi", {}, customer?.name || user_id)),
        asOf(overview.as_of),
      ),
      customer?.suspended && h("p", { class: "problem" }, SUSPENDED),
      summary(overview),
      budgetsCard(overview),
      columns(
        billCard(overview),
        h("div", { class: "stack" }, creditCard(overview), hasSubscribed && packageCard(overview)),
      ),
      statementsCard(overview),
      contact(sender),
    ];
  });
  return [brand, title, page.element];
}

/** @param {string} id */
export function statementPage(id) {
  const title = heading("Statement");
  const page = panel(async (read) => {
    /** @type {[Api.Statement, Api.Overview | null]} */
    const [statement, overview] = await Promise.all([read(statementRoute(id)), readOverview(read)]);
    // A browser names a PDF after it.
    if (title.isConnected) document.title = fileName(statement).join(" ");
    return [copyTools(statement), sheet(statement, overview?.sender, overview?.customer)];
  });
  page.element.classList.add("paper");
  return [backLink("", "Usage and billing"), title, page.element];
}
