import { METER } from "../api.js";
import { badge, empty } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { customerLink, statementLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";
import { periodText } from "./period.js";

export const STATEMENTS = `${METER}/statements`;

const PAYMENT_STYLES = /** @type {const} */ ({ open: "", paid: "good", failed: "bad", void: "" });

/** Newest first. @param {() => import("../api.js").Query} query */
export const statementsList = (query) =>
  cursorList({
    route: STATEMENTS,
    things: "statements",
    query,
    /** @type {import("../ui/table.js").Column<Api.Statement>[]} */
    columns: [
      ["Period", (statement) => statementLink(statement.id ?? "", periodText(statement, statement.timezone))],
      ["Customer", (statement) => customerLink(statement.user_id)],
      ["Payment", ({ payment: { status } }) => badge(status, PAYMENT_STYLES[status]), "whole"],
      ["Total", (statement) => money(statement.total, statement.currency), "figure"],
    ],
    none: () => empty("No statements", "Closing a period makes them."),
  });
