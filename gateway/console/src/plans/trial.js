// Makes real checks, and shows the bucket that they spend from.

import { call } from "../api.js";
import { debounced } from "../ui/debounce.js";
import { badge, button, card, h, note } from "../ui/dom.js";
import { Values, field, form, row } from "../ui/form.js";
import { number, wait } from "../ui/format.js";
import { problem } from "../ui/panel.js";
import { gauge } from "./gauge.js";

/** @typedef {import("./gauge.js").Target} Target */

/**
 * @param {Api.Plan} plan
 * @param {string} route
 * @param {{ subject?: string }} last What was last tried, which outlives an edit of the plan.
 * @param {() => unknown} counted
 */
export function trialCard(plan, route, last, counted) {
  const [bucket, verdict] = [gauge(), h("div", { class: "verdict", role: "status" })];

  /** A failure takes the old gauge away, and keeps any verdict that came before it. @param {() => Promise<unknown>} act */
  async function attempt(act) {
    const stale = [...verdict.childNodes];
    await act().catch((error) => {
      bucket.element.hidden = true;
      verdict.append(problem(error));
    });
    stale.forEach((node) => node.remove());
  }

  /** @param {Values} values */
  const targetOf = (values) => ({
    subject: (last.subject = values.text("subject").trim()),
    action: values.text("action"),
  });

  /** @param {Target} target */
  const look = async (target) => bucket.show(target, await call("GET", `${route}/peek`, { query: target }));

  // A run of checks reads the counters once, at its end.
  const countSoon = debounced(700, () => element.isConnected && counted());

  /** @param {Target} target @param {number | null} cost */
  async function check(target, cost) {
    // Soft, so that a 429 here is always the platform's.
    /** @type {Api.Decision} */
    const decision = await call("POST", `${route}/check`, { query: { enforce: "soft" }, body: { ...target, cost } });
    verdict.replaceChildren(...describe(decision));
    countSoon();
    // A denial's time is until its cost fits, and the gauge needs the time until the bucket is full.
    if (!decision.allowed || decision.would_deny) return look(target);
    verdict.append(button("Refund it", () => attempt(() => refund(target, decision)), { class: "quiet" }));
    bucket.show(target, decision);
  }

  /** @param {Target} target @param {Api.Decision} decision */
  async function refund(target, { consume_token }) {
    element.querySelector("button")?.focus();
    const { cost_refunded } = await call("POST", `${route}/refund`, { body: { ...target, consume_token } });
    verdict.replaceChildren(badge("Refunded", "good"), `${number(cost_refunded)} given back.`);
    countSoon();
    await look(target);
  }

  const [actions, subject] = [
    Object.keys(plan.actions),
    last.subject ?? `${plan.subject_namespaces[0] ?? "user"}:test`,
  ];
  const fields = row(
    field("Subject", "subject", { value: subject, required: true }),
    actions.length > 0 &&
      field("Action", "action", { choices: ["", ...actions].map((action) => [action, action || "None"]) }),
    field("Cost", "cost", { type: "number", placeholder: "Usual" }),
  );
  /** @type {HTMLFormElement} */
  const element = form(
    [fields],
    "Check",
    (values) => attempt(() => check(targetOf(values), values.number("cost"))),
    button("Look without spending", () => attempt(() => look(targetOf(new Values(element))))),
  );
  return card(
    "Try a check",
    [],
    note("A check here is real: it spends and is counted."),
    element,
    bucket.element,
    verdict,
  );
}

/** @param {Api.Decision} decision */
function describe({ allowed, would_deny, exceeds_capacity, remaining, reset_after_seconds }) {
  if (allowed && !would_deny) return [badge("Allowed", "good"), `${number(remaining)} left after it.`];
  const why = exceeds_capacity
    ? "It costs more than the bucket can hold."
    : `It would pass in ${wait(reset_after_seconds)}.`;
  return [would_deny ? badge("Would be denied", "warn") : badge("Denied", "bad"), why];
}
