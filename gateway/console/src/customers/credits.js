import { call, metricRoute, newKey } from "../api.js";
import { ask, confirm, rowTool } from "../ui/dialog.js";
import { badge, button, card, empty } from "../ui/dom.js";
import { dayFields, field, row } from "../ui/form.js";
import { amount, moment } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";

/** @param {Api.Metric} metric @param {string} user @param {() => unknown} changed */
export function creditsCard(metric, user, changed) {
  const route = `${metricRoute(metric)}/grants`;
  const format = amount(metric);
  /** @returns {void} */
  const done = () => void [list.reload(), changed()];

  function give() {
    // One for the form, so that sending it again after a lost reply gives nothing twice.
    const idempotency_key = newKey();
    /** @param {import("../ui/values.js").Values} values */
    async function submit(values) {
      const times = { effective_at: values.day("effective_at"), expires_at: values.day("expires_at") };
      const rest = {
        units: values.amount("units"),
        priority: values.number("priority"),
        description: values.text("description"),
      };
      const grant = await call("POST", route, { body: { user_id: user, idempotency_key, ...times, ...rest } });
      return `Gave ${user} ${format(grant.units)}${grant.duplicate ? ", at the first attempt" : ""}.`;
    }
    const zone = metric.quota?.timezone ?? "UTC";
    const fields = [
      row(
        field("Amount", "units", { type: "amount", required: true, hint: metric.sources?.currency ?? metric.unit }),
        field("Priority", "priority", { type: "number", placeholder: "50", hint: "Lower pays first." }),
      ),
      field("Description", "description"),
      dayFields("From", "effective_at", "now", zone),
      dayFields("Until", "expires_at", "never", zone),
    ];
    ask({ title: `Give ${user} credit`, fields, verb: "Give", submit, done });
  }

  /** @param {Api.Grant} grant */
  function voiding({ status, description, idempotency_key, remaining }) {
    const what = description || idempotency_key;
    const act = () => call("POST", `${route}/void`, { body: { user_id: user, idempotency_key } });
    const effect = `What is left of it, now ${format(remaining)}, is taken back.`;
    const isLive = status === "active" || status === "pending";
    return isLive && rowTool("Void", what, () => confirm("Void", `the grant ${what}`, effect, act, done));
  }

  const list = pagedList({
    things: "grants",
    source: fromApi(route, "grants", () => ({ user_id: user })),
    /** @type {import("../ui/table.js").Column<Api.Grant>[]} */
    columns: [
      ["Grant", (grant) => grant.description || grant.idempotency_key],
      ["Status", ({ status }) => badge(status, status === "active" ? "good" : ""), "whole"],
      ["From", (grant) => moment(grant.effective_at ?? grant.created_at), "whole"],
      ["Until", (grant) => grant.expires_at && moment(grant.expires_at), "whole"],
      ["Given", (grant) => format(grant.units), "figure"],
      ["Left", (grant) => format(grant.remaining), "figure"],
      ["Actions", voiding, "tools"],
    ],
    none: () =>
      empty("No credit", metric.wallet ? "A grant here is money, and pays first." : "A grant adds to the quota."),
  });
  return { element: card("Credits", [button("Give credit", give)], list.element), reload: list.reload };
}
