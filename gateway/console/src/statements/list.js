import { METER } from "../api.js";
import { empty } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { customerLink, statementLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";
import { periodText } from "./period.js";

export const STATEMENTS = `${METER}/statements`;

/** Newest first. @param {() => import("../api.js").Query} query */
export const statementsList = (query) =>
  cursorList({
    route: STATEMENTS,
    things: "statements",
    query,
    /** @type {import("../ui/table.js").Column<Api.Statement>[]} */
    columns: [
      ["Period", (statement) => statementLink(statement.id ?? "", periodText(statement))],
      ["Customer", (statement) => customerLink(statement.user_id)],
      ["Total", (statement) => money(statement.total, statement.currency), "figure"],
    ],
    none: () => empty("No statements", "Closing a period makes them."),
  });
