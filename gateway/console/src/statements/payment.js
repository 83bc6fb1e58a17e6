// How a statement's payment stands, and recording that.

import { call } from "../api.js";
import { badge, note } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { field } from "../ui/form.js";
import { money } from "../ui/format.js";
import { statementRoute } from "./route.js";

export const PAYMENTS = { open: "Open", paid: "Paid", failed: "Failed", void: "Void" };
const TONES = /** @type {const} */ ({ open: "warn", paid: "good", failed: "bad", void: "" });

/** @param {Api.Statement} statement */
export const paymentBadge = ({ payment: { status } }) => badge(PAYMENTS[status], TONES[status]);

/** @param {Api.Statement} statement */
export const statementName = ({ number, user_id }) => `statement ${number} of ${user_id}`;

/** @param {Api.Statement} statement @param {() => unknown} done */
export const editPayment = (statement, done) =>
  edit({
    what: `the payment of ${statementName(statement)}`,
    /** @returns {Promise<Api.Statement>} */
    read: () => call("GET", statementRoute(statement.id)),
    fields: ({ payment, total, currency }) => [
      note(`Its total is ${money(total, currency)}. This records what happened, and moves no money.`),
      field("Payment", "status", {
        value: payment.status,
        choices: Object.entries(PAYMENTS),
        hint: "A void statement is not collected, and is not revenue.",
      }),
      field("Reference", "reference", { value: payment.reference, hint: "Such as that of a bank transfer." }),
    ],
    body: (values) => ({ payment: { status: values.text("status"), reference: values.text("reference") } }),
    save: ({ whole, stored }) =>
      call("PATCH", statementRoute(statement.id), { body: { ...whole, replaces: stored.payment } }),
    done,
  });
