// Makes real checks, and shows the bucket that they spend from.

import { call } from "../api.js";
import { badge, button, card, h, note } from "../ui/dom.js";
import { Values, field, form, row } from "../ui/form.js";
import { number, wait } from "../ui/format.js";
import { problem } from "../ui/panel.js";
import { gauge } from "./gauge.js";

/** @param {Api.Plan} plan @param {string} route @param {() => unknown} counted */
export function trialCard(plan, route, counted) {
  const [bucket, verdict] = [gauge(), h("div", { class: "verdict", role: "status" })];
  /** @param {Values} values */
  const targetOf = (values) => ({ subject: values.text("subject").trim(), action: values.text("action") });
  /** @param {ReturnType<targetOf>} query */
  const peek = async (query) => bucket.show(await call("GET", `${route}/peek`, { query }));
  /** @param {() => Promise<unknown>} act */
  const reporting = (act) => () => act().catch((error) => verdict.replaceChildren(problem(error)));

  // A run of checks reads the counters once, at its end.
  let counting = 0;
  function countSoon() {
    clearTimeout(counting);
    counting = setTimeout(counted, 700);
  }

  /** @param {Values} values */
  async function check(values) {
    const [target, cost] = [targetOf(values), values.number("cost")];
    // Soft, so that a 429 here is always the platform's.
    /** @type {Api.Decision} */
    const decision = await call("POST", `${route}/check`, { query: { enforce: "soft" }, body: { ...target, cost } });
    const spent = decision.allowed && !decision.would_deny;
    const refund = reporting(async () => {
      const body = { ...target, consume_token: decision.consume_token };
      const { cost_refunded } = await call("POST", `${route}/refund`, { body });
      verdict.replaceChildren(badge("Refunded", "good"), `${number(cost_refunded)} given back.`);
      element.querySelector("button")?.focus();
      countSoon();
      await peek(target);
    });
    verdict.replaceChildren(...describe(decision), spent ? button("Refund it", refund, { class: "quiet" }) : "");
    countSoon();
    // A denial's time is until its cost fits, and the gauge needs the time until the bucket is full.
    if (spent) bucket.show(decision);
    else await peek(target);
  }

  const actions = Object.keys(plan.actions);
  const fields = row(
    field("Subject", "subject", { value: `${plan.subject_namespaces[0] ?? "user"}:test`, required: true }),
    actions.length > 0 &&
      field("Action", "action", { choices: ["", ...actions].map((action) => [action, action || "None"]) }),
    field("Cost", "cost", { type: "number", placeholder: "Usual" }),
  );
  const look = reporting(async () => {
    await peek(targetOf(new Values(element)));
    verdict.replaceChildren();
  });
  const element = form([fields], "Check", check, button("Look without spending", look));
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
