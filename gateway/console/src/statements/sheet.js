// One statement, as a customer is sent it.

import { facts, h } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { linesTable } from "./lines.js";
import { paymentBadge } from "./payment.js";
import { dayText, periodText } from "./period.js";

/** @param {string} role @param {string} title @param {(string | false | null | undefined)[]} lines */
const party = (role, title, ...lines) =>
  h(
    "div",
    { class: "party" },
    h("span", { class: "note" }, role),
    h("strong", {}, h("bdi", {}, title)),
    ...lines.map((line) => line && h("bdi", {}, line)),
  );

/** @param {Api.Statement} statement @param {Api.Sender} [sender] @param {Api.Customer | null} [customer] */
export function sheet(statement, sender, customer) {
  const { id, user_id, number, closed_at, currency, total, timezone, payment } = statement;
  return h(
    "article",
    { class: "sheet" },
    h(
      "header",
      { class: "spread" },
      h("h2", {}, number === null ? "Draft statement" : `Statement no. ${number}`),
      payment.status !== "open" && paymentBadge(statement),
    ),
    h(
      "div",
      { class: "parties" },
      sender?.name && party("From", sender.name, sender.address, sender.email),
      party(
        "To",
        customer?.name || user_id,
        customer?.address,
        customer?.email,
        customer?.name && `Account ${user_id}`,
      ),
    ),
    facts(
      [
        [statement.from === statement.to ? "Date" : "Period", `${periodText(statement, timezone)} (${timezone})`],
        ["Issued", closed_at && dayText(closed_at, timezone)],
        ["Amount", money(total, currency)],
      ],
      "tiles small",
    ),
    linesTable(statement),
    h("footer", {}, sender?.note && h("p", {}, sender.note), id && h("p", { class: "note" }, `Reference ${id}`)),
  );
}
