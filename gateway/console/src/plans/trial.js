// Makes real checks, and shows the bucket that they spend from.

import { call } from "../api.js";
import { may } from "../permissions.js";
import { debounced } from "../ui/debounce.js";
import { badge, card, h, note } from "../ui/dom.js";
import { field, form, row } from "../ui/form.js";
import { clock, number, wait } from "../ui/format.js";
import { keepFresh } from "../ui/fresh.js";
import { action } from "../ui/notice.js";
import { problem } from "../ui/problem.js";
import { Values } from "../ui/values.js";
import { gauge } from "./gauge.js";

const FRESH_MS = 10_000;
/** Activity is about a second behind the checks. */
const COUNTED_MS = 2000;

/** @typedef {import("./gauge.js").Target} Target */

/**
 * @param {Api.Plan} plan
 * @param {string} route
 * @param {{ subject?: string }} last What was last tried, which outlives an edit of the plan.
 * @param {() => unknown} counted
 */
export function trialCard(plan, route, last, counted) {
  const [reading, verdict] = [h("div"), h("div", { class: "verdict", role: "status" })];
  /** Whom the gauge shows, while it is not full. @type {Target | undefined} */
  let watched;
  let readings = 0;

  /** @param {Target} [target] @param {Api.Bucket} [bucket] */
  function show(target, bucket) {
    readings++;
    watched = bucket && [bucket, ...(bucket.limits ?? [])].some((one) => one.reset_after_seconds) ? target : undefined;
    reading.replaceChildren(...(target && bucket ? [gauge(target, bucket)] : []));
  }

  /** If it fails, the last reading stays, with its time. */
  async function readAgain() {
    const [target, asked] = [watched, readings];
    const bucket = target && (await peek(target).catch(() => undefined));
    if (bucket && asked === readings) show(target, bucket);
  }

  /** A failure takes the old gauge away, and keeps any verdict that came before it. @param {() => Promise<unknown>} act */
  async function attempt(act) {
    const stale = [...verdict.childNodes];
    await act().catch((error) => {
      show();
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
  const peek = (target) => call("GET", `${route}/peek`, { query: target });
  /** @param {Target} target */
  const look = async (target) => show(target, await peek(target));

  // A run of checks reads the counters once, at its end.
  const countSoon = debounced(COUNTED_MS, () => element.isConnected && counted());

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
    show(target, decision);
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
    may("use") && field("Cost", "cost", { type: "number", placeholder: "Usual" }),
  );
  /** @param {Values} values */
  const onlyLook = (values) => attempt(() => look(targetOf(values)));
  /** @type {HTMLFormElement} */
  const element = may("use")
    ? form(
        [fields],
        "Check",
        (values) => attempt(() => check(targetOf(values), values.number("cost"))),
        action("Look without spending", () => onlyLook(new Values(element))),
      )
    : form([fields], "Look without spending", onlyLook);
  /** After a change of limits, which what is shown knows nothing of. */
  function forget() {
    show();
    verdict.replaceChildren();
  }
  keepFresh(element, FRESH_MS, readAgain);
  const warning = may("use") && note("A check here is real: it spends and is counted.");
  return { element: card(may("use") ? "Try a check" : "What is left", [], warning, element, reading, verdict), forget };
}

/** @param {Api.Decision} decision */
function describe({ allowed, would_deny, reason, exceeds_capacity, remaining, reset_at, reset_after_seconds }) {
  if (allowed && !would_deny) return [badge("Allowed", "good"), `${number(remaining)} left after it.`];
  const denied = would_deny ? badge("Would be denied", "warn") : badge("Denied", "bad");
  if (reason === "suspended") return [denied, "Its customer is suspended."];
  if (exceeds_capacity) return [denied, "It costs more than the limit can ever allow."];
  return [denied, `It was told to wait ${wait(reset_after_seconds)}, until ${clock(reset_at * 1000)}.`];
}
