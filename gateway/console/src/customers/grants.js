// Giving credit, and all the grants that a customer has had under one metric.

import { call, mayHaveHappened, metricRoute, newKey } from "../api.js";
import { may } from "../permissions.js";
import { ask, confirm, ifStillWanted, rowTool } from "../ui/dialog.js";
import { badge, card, empty } from "../ui/dom.js";
import { dayFields, field, folded, row } from "../ui/form.js";
import { amount, moment } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";
import { Caution } from "../ui/problem.js";
import { readNow } from "../ui/read.js";
import { allMetrics } from "../usage/catalog.js";

/** Only a team's root holds a wallet's grants. @param {Api.Metric} metric @param {string} user */
export const takesGrants = (metric, user) => (metric.wallet ? !(metric.nested && user.includes("/")) : !!metric.quota);

/**
 * The customer's own come first, and among those and the rest: wallets, other budgets, and other quotas.
 * @param {Api.Metric[]} metrics @param {Api.Overview} overview
 */
export function byWeight(metrics, { budgets }) {
  const isOwn = (/** @type {Api.Metric} */ { name }) => Number(budgets.some(({ metric }) => metric === name));
  const weight = (/** @type {Api.Metric} */ { wallet, sources, quota }) => (wallet ? 3 : sources ? 2 : quota ? 1 : 0);
  return metrics.toSorted((a, b) => isOwn(b) - isOwn(a) || weight(b) - weight(a));
}

/** @param {Api.Metric} metric */
const kindText = ({ name, wallet, sources, unit }) =>
  wallet
    ? `${name}: ${sources?.currency} that pays the bill`
    : `${name}: more ${sources?.currency || unit || "units"} under its limit, still billed`;

/** @param {Api.Overview} overview @param {() => unknown} done */
export async function giveCredit(overview, done) {
  const [user, all] = [overview.user_id, await ifStillWanted(allMetrics(readNow))];
  if (!all) return;
  const metrics = byWeight(all, overview).filter((metric) => takesGrants(metric, user));
  if (!metrics.length)
    throw new Error("credit needs a metric with a quota, or a wallet; a team's wallet is not a member's");
  // One for the form, so that sending it again after a lost reply gives nothing twice.
  const idempotency_key = newKey();
  /** A key counts once only under one metric. @type {Api.Metric | undefined} */
  let doubtful;

  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    const metric = metrics.find(({ name }) => name === values.text("metric")) ?? metrics[0];
    if (doubtful && doubtful !== metric) {
      throw new Caution(
        `Your first attempt may have given credit for ${doubtful.name}. Cancel, and look before you give more.`,
      );
    }
    const times = { effective_at: values.day("effective_at"), expires_at: values.day("expires_at") };
    const rest = {
      units: values.amount("units"),
      priority: values.number("priority"),
      description: values.text("description"),
    };
    const body = { user_id: user, idempotency_key, ...times, ...rest };
    const grant = await call("POST", `${metricRoute(metric)}/grants`, { body }).catch((error) => {
      if (mayHaveHappened(error)) doubtful = metric;
      throw error;
    });
    const given = amount(metric)(grant.units);
    if (!grant.differs) return `Gave ${user} ${given} of credit.`;
    done();
    throw new Caution(`Your first attempt was saved, for ${given}, so this one added nothing.`);
  }
  const zone = "the zone of the metric's quota";
  const fields = [
    field("Credit for", "metric", { choices: metrics.map((metric) => [metric.name, kindText(metric)]) }),
    row(
      field("Amount", "units", { type: "amount", required: true }),
      field("Description", "description", { hint: "The customer reads it." }),
    ),
    dayFields("Expires", "expires_at", "never", zone),
    folded(
      "Start and order",
      false,
      dayFields("From", "effective_at", "now", zone),
      field("Priority", "priority", { type: "number", placeholder: "50", hint: "Lower pays first." }),
    ),
  ];
  ask({ title: `Give ${user} credit`, fields, verb: "Give", submit, done });
}

/** @param {Api.Metric} metric @param {string} user @param {() => unknown} changed */
export function grantsCard(metric, user, changed) {
  const route = `${metricRoute(metric)}/grants`;
  const format = amount(metric);

  /** @param {Api.Grant} grant */
  function voiding({ status, description, idempotency_key, remaining }) {
    const what = description || idempotency_key;
    const act = () => call("POST", `${route}/void`, { body: { user_id: user, idempotency_key } });
    const effect = `What is left of it, now ${format(remaining)}, is taken back.`;
    const done = () => [list.reload(), changed()];
    const isLive = status === "active" || status === "pending";
    return isLive && rowTool("Void", what, () => confirm("Void", `the grant ${what}`, effect, act, done));
  }

  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things: "grants",
    source: fromApi(route, "grants", () => ({ user_id: user })),
    /** @type {import("../ui/table.js").Columns<Api.Grant>} */
    columns: [
      ["Grant", (grant) => grant.description || grant.idempotency_key],
      ["Status", ({ status }) => badge(status, status === "active" ? "good" : ""), "whole"],
      ["From", (grant) => moment(grant.effective_at ?? grant.created_at), "whole"],
      ["Until", (grant) => grant.expires_at && moment(grant.expires_at), "whole"],
      ["Given", (grant) => format(grant.units), "figure"],
      ["Left", (grant) => format(grant.remaining), "figure"],
      may("full", "meter:customers") && ["Actions", voiding, "tools"],
    ],
    none: () => empty("No grants"),
  });
  return { element: card("Grants", [], list.element), reload: list.reload };
}
