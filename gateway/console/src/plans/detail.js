// One plan: its settings and counters, a check to try, and its overrides.

import { call, path } from "../api.js";
import { askToDelete } from "../ui/dialog.js";
import { button, card, columns, facts, h, heading } from "../ui/dom.js";
import { moment, number, rate } from "../ui/format.js";
import { panel } from "../ui/panel.js";
import { editPlan } from "./editor.js";
import { overridesCard } from "./overrides.js";
import { trialCard } from "./trial.js";

/** @param {string} id */
export function planPage(id) {
  const route = path`/api/v1/throttle/plans/${id}`;
  const lastTried = {};
  const page = panel(async (read) => {
    /** @type {Api.Plan} */
    const plan = await read(route);
    const counters = panel(async (read) => [tiles(await read(`${route}/stats`))]);
    const remove = () =>
      askToDelete(
        `the plan ${id}`,
        "Its buckets, overrides and counters go with it, and checks of it will fail.",
        () => call("DELETE", route),
        () => (location.hash = "#/plans"),
      );
    const tools = [button("Edit plan", () => editPlan(plan, page.reload)), button("Delete plan", remove)];
    return [
      card("Counters", [button("Refresh", counters.reload, { class: "quiet" })], counters.element),
      columns(trialCard(plan, route, lastTried, counters.reload), card("Settings", tools, settings(plan))),
      overridesCard(route),
    ];
  });
  return [h("a", { class: "back", href: "#/plans" }, "All plans"), heading(id), page.element];
}

/** @param {Record<string, number>} stats */
const tiles = (stats) =>
  facts(
    ["Checks", "Allowed", "Denied", "Refunded"].map((label) => [label, number(stats[`total_${label.toLowerCase()}`])]),
    "tiles",
  );

/** @param {Api.Plan} plan */
function settings(plan) {
  const actions = Object.entries(plan.actions).map(([action, { cost }]) => `${action} costs ${number(cost)}`);
  /** @type {[string, string | false][]} */
  const all = [
    ["Description", plan.description],
    ["Limit", rate(plan.limits)],
    ["Enforcement", plan.shadow ? "shadow: counts denials, but allows everything" : plan.enforcement],
    ["Actions", actions.join("\n")],
    ["Other actions", plan.strict_actions && "refused"],
    ["Namespaces", plan.subject_namespaces.join(", ")],
    ["Tags", plan.tags.join(", ")],
    ["Headers", plan.headers_mode],
    ["Refund window", plan.refund_window_seconds !== null && `${number(plan.refund_window_seconds)} seconds`],
    ["Highest cost", plan.max_cost !== null && number(plan.max_cost)],
    ["Updated", moment(plan.updated_at)],
  ];
  return facts(all.filter(([, value]) => value));
}
