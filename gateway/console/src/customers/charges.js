// Charges and refunds, which go on the next statement.

import { METER, call, newKey } from "../api.js";
import { may } from "../permissions.js";
import { ask, confirm, rowTool } from "../ui/dialog.js";
import { badge, empty, note } from "../ui/dom.js";
import { field, row } from "../ui/form.js";
import { moment, money } from "../ui/format.js";
import { statementLink } from "../ui/links.js";
import { fromApi, pagedList } from "../ui/list.js";
import { Caution, warnings } from "../ui/problem.js";

const ROUTE = `${METER}/charges`;
const KINDS = { "": "A charge", "-": "A refund" };

/** Why it would not be on the statement that one expects. @param {Api.Overview} overview @param {string} typed Its currency. */
const strayText = ({ user_id, billed_to, currency }, typed) =>
  [
    billed_to.includes("/") &&
      `${user_id} is not billed with ${user_id.split("/")[0]}, so this goes on a statement of its own.`,
    typed.toUpperCase() !== currency.toUpperCase() &&
      `${billed_to} is billed in ${currency}, so this makes a separate statement in ${typed}. Nothing is converted.`,
  ]
    .filter(Boolean)
    .join(" ");

/** @param {Api.Overview} overview @param {() => unknown} done */
export function charge(overview, done) {
  const { user_id, billed_to, currency } = overview;
  // One for the form, so that sending it again after a lost reply charges nothing twice.
  const [idempotency_key, warn] = [newKey(), warnings()];
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    if (values.text("amount").startsWith("-")) throw new Error("give the amount with no sign, and choose A refund");
    const [amount, description] = [values.text("sign") + values.text("amount"), values.text("description")];
    warn(strayText(overview, values.text("currency")));
    const body = { user_id, idempotency_key, amount, description, currency: values.text("currency") };
    const made = await call("POST", ROUTE, { body });
    const sum = money(made.amount, made.currency);
    if (!made.differs) return `Put ${sum} on the next statement of ${billed_to}.`;
    done();
    throw new Caution(
      `Your first attempt was saved, for ${sum}, so this one added nothing. You can void it under Charges.`,
    );
  }
  const fields = [
    row(
      field("This is", "sign", { choices: Object.entries(KINDS) }),
      field("Amount", "amount", { type: "amount", required: true }),
      field("Currency", "currency", { value: currency, required: true }),
    ),
    field("Description", "description", { required: true, hint: "The customer reads it." }),
    note(`It goes on the next statement of ${billed_to}.`),
  ];
  ask({ title: `Charge or refund ${user_id}`, fields, verb: "Add to the bill", submit, done });
}

/** @param {Api.Charge} charge */
const state = ({ statement_id: id, voided }) =>
  id ? statementLink(id, "Billed") : badge(voided ? "Void" : "To be billed");

/** @param {string} user_id @param {() => unknown} changed */
export function chargesList(user_id, changed) {
  /** @param {Api.Charge} charge */
  function voiding({ description, idempotency_key, statement_id, voided }) {
    const act = () => call("POST", `${ROUTE}/void`, { body: { user_id, idempotency_key } });
    const done = () => [list.reload(), changed()];
    const ask = () => confirm("Void", `the charge ${description}`, "It will be on no statement.", act, done);
    return !statement_id && !voided && rowTool("Void", description, ask);
  }
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things: "charges",
    source: fromApi(ROUTE, "charges", () => ({ user_id })),
    /** @type {import("../ui/table.js").Columns<Api.Charge>} */
    columns: [
      ["When", (charge) => charge.created_at && moment(charge.created_at), "whole"],
      ["For", (charge) => charge.description],
      ["State", state, "whole"],
      ["Amount", (charge) => money(charge.amount, charge.currency), "figure"],
      may("full", "meter:customers") && ["Actions", voiding, "tools"],
    ],
    none: () => empty("No charges or refunds"),
  });
  return list;
}
