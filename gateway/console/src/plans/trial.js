// Makes real checks, and shows the bucket that they spend from.

import { call } from "../api.js";
import { debounced } from "../ui/debounce.js";
import { badge, card, h, note } from "../ui/dom.js";
import { field, form, row } from "../ui/form.js";
import { number, wait } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { problem } from "../ui/problem.js";
import { Values } from "../ui/values.js";
import { gauge } from "./gauge.js";

/** @typedef {import("./gauge.js").Target} Target */

/**
 * @param {Api.Plan} plan
 * @param {string} route
 * @param {{ subject?: string }} last What was last tried, which outlives an edit of the plan.
 * @param {() => unknown} counted
 */
export function trialCard(plan, route, last, counted) {
  const isLoneBucket =
    (plan.limits.algorithm ?? "token_bucket") === "token_bucket" && !plan.extra_limits && !plan.tiers;
  const [bucket, verdict] = [gauge(isLoneBucket && plan.limits), h("div", { class: "verdict", role: "status" })];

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
    subject: (last.subject = values.text("subject")),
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
    /** @param {string} text @param {"refund" | "release"} verb */
    const offer = (text, verb) => action(text, () => attempt(() => settle(verb, target, decision)), { class: "quiet" });
    verdict.append(offer("Refund it", "refund"));
    if (decision.slot_expires_at) verdict.append(offer("Release its slot", "release"));
    bucket.show(target, decision);
  }

  /** @param {"refund" | "release"} verb @param {Target} target @param {Api.Decision} decision */
  async function settle(verb, target, { consume_token }) {
    element.querySelector("button")?.focus();
    const { cost_refunded } = await call("POST", `${route}/${verb}`, { body: { ...target, consume_token } });
    verdict.replaceChildren(
      badge(verb === "refund" ? "Refunded" : "Released", "good"),
      verb === "refund" ? `${number(cost_refunded)} given back.` : "",
    );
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
    action("Look without spending", () => attempt(() => look(targetOf(new Values(element))))),
  );
  /** After a change of limits, which what is shown knows nothing of. */
  function forget() {
    bucket.element.hidden = true;
    verdict.replaceChildren();
  }
  const warning = note("A check here is real: it spends and is counted.");
  return { element: card("Try a check", [], warning, element, bucket.element, verdict), forget };
}

/** @param {number} seconds */
function countdown(seconds) {
  const [element, end] = [h("span", { "aria-live": "off" }), performance.now() + seconds * 1000];
  function tick() {
    const left = (end - performance.now()) / 1000;
    element.textContent = left > 0 ? `It would pass in ${wait(left)}.` : "It would pass now.";
    if (left > 0) setTimeout(() => element.isConnected && tick(), 250);
  }
  tick();
  return element;
}

/** @param {Api.Decision} decision */
function describe({ allowed, would_deny, reason, exceeds_capacity, remaining, reset_after_seconds }) {
  if (allowed && !would_deny) return [badge("Allowed", "good"), `${number(remaining)} left after it.`];
  const denied = would_deny ? badge("Would be denied", "warn") : badge("Denied", "bad");
  if (reason === "suspended") return [denied, "Its customer is suspended."];
  return [denied, exceeds_capacity ? "It costs more than the bucket can hold." : countdown(reset_after_seconds)];
}
