import { METER, call } from "../api.js";
import { refresh } from "../ui/address.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/form.js";
import { tidy } from "../ui/values.js";

const OF_A_CUSTOMER =
  "Its details, usage, terms, credit, prices and charges go for good, with those of its team's members. " +
  "What is not yet billed is given up, and a subscription ends with no refund. Statements stay.";
const OF_A_MEMBER =
  "Its terms, credit and usage go for good. Under a metric with teams, its team keeps that usage and its charges, " +
  "without its name.";

/** @param {string} id */
export function erase(id) {
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    if (values.text("id") !== tidy(id)) throw new Error("that is not this customer's id");
    await call("POST", `${METER}/erase`, { body: { user_id: id } });
    return `Erased ${id}.`;
  }
  const effect = h("p", {}, id.includes("/") ? OF_A_MEMBER : OF_A_CUSTOMER);
  const fields = [effect, field("Type its id to go on", "id", { required: true })];
  ask({ title: `Erase ${id}?`, fields, verb: "Erase", submit, done: refresh, style: "destructive" });
}
