// Ways to take a statement away: on paper, as PDF or as CSV.

import { button, h } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { action } from "../ui/notice.js";
import { statementRoute } from "./route.js";

/** @param {Api.Statement} statement */
export const fileName = ({ user_id, number }) => ["statement", user_id, `${number}`];

/** @param {Api.Statement} statement @param {import("../ui/dom.js").Child[]} others */
export const copyTools = (statement, ...others) =>
  h(
    "div",
    { class: "buttons" },
    button("Print, or save as PDF", () => print(), { class: "primary" }),
    action("Download CSV", () => download(statementRoute(statement.id), {}, fileName(statement))),
    ...others,
  );
