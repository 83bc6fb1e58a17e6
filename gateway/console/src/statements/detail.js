// The console's page for one statement.

import { ifFound } from "../api.js";
import { customerRoute } from "../customers/route.js";
import { may } from "../permissions.js";
import { h, heading } from "../ui/dom.js";
import { backLink, customerAddress } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { copyTools, fileName } from "./copies.js";
import { editPayment } from "./payment.js";
import { SENDER, statementRoute } from "./route.js";
import { editSender } from "./sender.js";
import { sheet } from "./sheet.js";

/** A statement outlives its customer, and a member has no details. @param {import("../ui/panel.js").Read} read @param {string} id */
const readCustomer = (read, id) => (id.includes("/") ? null : ifFound(read(customerRoute(id))));

/** @param {() => unknown} done */
const noSender = (done) =>
  h(
    "div",
    { class: "problem caution spread" },
    "No sender is set, so this statement does not say whom it is from.",
    may("full", "meter:admin") && action("Set the sender", () => editSender(done)),
  );

/** @param {string} id */
export function statementPage(id) {
  const title = heading("Statement");
  /** @type {ReturnType<typeof panel>} */
  const page = panel(async (read) => {
    /** @type {[Api.Statement, Api.Sender]} */
    const [statement, sender] = await Promise.all([read(statementRoute(id)), read(SENDER)]);
    const customer = await readCustomer(read, statement.user_id);
    // A browser names a PDF after it.
    if (title.isConnected) document.title = fileName(statement).join(" ");
    return [
      copyTools(
        statement,
        may("full", "meter:customers") && action("Set payment", () => editPayment(statement, page.reload)),
        h("a", { href: customerAddress(statement.user_id) }, "See the customer"),
      ),
      !sender.name && noSender(page.reload),
      sheet(statement, sender, customer),
    ];
  });
  page.element.classList.add("paper");
  return [backLink("statements", "All statements"), title, page.element];
}
