// What a customer has been billed, and what it will be. The portal shows both too.

import { linesTable } from "../statements/lines.js";
import { statementsList } from "../statements/list.js";
import { card, empty, note } from "../ui/dom.js";
import { moment } from "../ui/format.js";

/** @param {Api.Overview} overview @param {import("../ui/dom.js").Child[]} tools */
export function billCard({ user_id, billed_to, customer, upcoming }, ...tools) {
  if (billed_to !== user_id) return card("Bill so far", tools, empty(`It is billed to ${billed_to}`));
  if (!upcoming.length) return card("Bill so far", tools, empty("Nothing to bill yet"));
  const end = customer?.subscription?.cycle_end;
  const when = end ? `It is billed when the cycle ends, ${moment(end, "UTC")} UTC.` : "It goes on the next statement.";
  return card("Bill so far", tools, ...upcoming.map((statement) => linesTable(statement, "So far")), note(when));
}

/** @param {Api.Overview} overview */
export function statementsCard({ user_id, statements: first }) {
  const list = statementsList({ first, query: () => ({ user_id }), none: () => empty("No statements yet") });
  return card("Statements", [], list.element);
}
