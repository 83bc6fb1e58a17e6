// One plan: its settings and counters, a check to try, and its overrides.

import { call, path } from "../api.js";
import { askToDelete } from "../ui/dialog.js";
import { button, card, columns, facts, h, heading } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { panel } from "../ui/panel.js";
import { editPlan } from "./editor.js";
import { PLAN_FIELDS } from "./fields.js";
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
  const all = PLAN_FIELDS.flatMap(([, { fact }]) => (fact ? [fact(plan)] : []));
  return facts([...all.filter(([, text]) => text), ["Updated", moment(plan.updated_at)]]);
}
