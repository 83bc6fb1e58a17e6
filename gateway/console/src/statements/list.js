import { may } from "../permissions.js";
import { rowTool } from "../ui/dialog.js";
import { money } from "../ui/format.js";
import { customerLink, statementLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";
import { editPayment, paymentBadge, statementName } from "./payment.js";
import { periodDays } from "./period.js";
import { STATEMENTS } from "./route.js";

/**
 * Newest first.
 * @param {object} options
 * @param {() => import("../api.js").Query} options.query
 * @param {() => import("../ui/dom.js").Child} options.none
 * @param {Api.Overview["statements"]} [options.first] The first page, of one customer's.
 */
export function statementsList({ query, none, first }) {
  /** @param {Api.Statement} statement */
  const paying = (statement) =>
    rowTool("Set payment", `of ${statementName(statement)}`, () => editPayment(statement, list.reload));
  /** @type {import("../ui/table.js").Columns<Api.Statement>} */
  const columns = [
    ["Period", (statement) => statementLink(statement.id ?? "", periodDays(statement, statement.timezone)), "whole"],
    !first && ["Customer", (statement) => customerLink(statement.user_id)],
    ["Number", (statement) => `${statement.number}`, "whole"],
    ["Payment", paymentBadge, "whole"],
    ["Total", (statement) => money(statement.total, statement.currency), "figure"],
    may("full", "meter:customers") && ["Actions", paying, "tools"],
  ];
  /** @type {ReturnType<typeof cursorList>} */
  const list = cursorList({ route: STATEMENTS, things: "statements", query, columns, none, first });
  return list;
}
