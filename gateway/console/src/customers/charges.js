import { METER, call, newKey } from "../api.js";
import { ask } from "../ui/dialog.js";
import { badge, button, card, empty } from "../ui/dom.js";
import { field, row } from "../ui/form.js";
import { money } from "../ui/format.js";
import { statementLink } from "../ui/links.js";
import { fromApi, pagedList } from "../ui/list.js";

const ROUTE = `${METER}/charges`;

/** @param {Api.Charge} charge */
const state = ({ statement_id: id, voided }) =>
  id ? statementLink(id, "Billed") : badge(voided ? "void" : "to be billed");

/** @param {string} user */
export function chargesCard(user) {
  const list = pagedList({
    things: "charges",
    source: fromApi(ROUTE, "charges", () => ({ user_id: user })),
    /** @type {import("../ui/table.js").Column<Api.Charge>[]} */
    columns: [
      ["For", (charge) => charge.description],
      ["State", state, "whole"],
      ["Amount", (charge) => money(charge.amount, charge.currency), "figure"],
    ],
    none: () => empty("No charges", "A charge, or a refund, goes on the next statement."),
  });

  function add() {
    // One for the form, so that sending it again after a lost reply charges nothing twice.
    const idempotency_key = newKey();
    /** @param {import("../ui/values.js").Values} values */
    async function submit(values) {
      const typed = Object.fromEntries(["amount", "currency", "description"].map((name) => [name, values.text(name)]));
      const { amount, currency } = await call("POST", ROUTE, { body: { user_id: user, idempotency_key, ...typed } });
      return `Put ${money(amount, currency)} on the next statement of ${user}.`;
    }
    const fields = [
      row(
        field("Amount", "amount", { type: "amount", required: true, hint: "Negative for a refund." }),
        field("Currency", "currency", { hint: "Empty is that of its last statement, or else USD." }),
      ),
      field("Description", "description", { required: true, hint: "The statement shows it." }),
    ];
    ask({ title: `Charge ${user}`, fields, verb: "Charge", submit, done: list.reload });
  }
  return card("Charges", [button("New charge", add)], list.element);
}
