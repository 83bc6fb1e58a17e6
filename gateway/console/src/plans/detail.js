// One plan: its settings and counters, a check to try, its activity and its overrides.

import { PLANS, call, path } from "../api.js";
import { may } from "../permissions.js";
import { confirm } from "../ui/dialog.js";
import { button, card, columns, facts, heading } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { asOf, keepFresh } from "../ui/fresh.js";
import { backLink } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { activityCard } from "./activity.js";
import { editPlan } from "./editor.js";
import { PLAN_FIELDS } from "./fields.js";
import { overridesCard } from "./overrides.js";
import { trialCard } from "./trial.js";

const FRESH_MS = 30_000;

/** @param {string} id */
export function planPage(id) {
  const route = PLANS + path`/${id}`;
  const lastTried = {};
  const page = panel(async (read) => {
    /** @type {Api.Plan} */
    const plan = await read(route);
    const counters = panel(async (read) => [tiles(await read(`${route}/stats`)), asOf()]);
    const activity = activityCard(route);
    const refresh = () => Promise.all([counters.reload(), activity.reload()]);
    keepFresh(counters.element, FRESH_MS, refresh);
    const remove = () =>
      confirm(
        "Delete",
        `the plan ${id}`,
        "Its buckets, overrides and counters go with it, and checks of it will fail.",
        () => call("DELETE", route, { etag: plan.etag }),
        () => (location.hash = "#/plans"),
      );
    const tools = may("full")
      ? [action("Edit plan", () => editPlan(id, page.reload)), button("Delete plan", remove)]
      : [];
    const trial = trialCard(plan, route, lastTried, refresh);
    return [
      card(
        "Counters",
        [button("Refresh", counters.reload, { class: "quiet", "aria-label": "Refresh the counters" })],
        counters.element,
      ),
      columns(trial.element, card("Settings", tools, settings(plan))),
      activity.element,
      overridesCard(plan, route, trial.forget),
    ];
  });
  return [backLink("plans", "All plans"), heading(id), page.element];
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
  return facts([...all, ["Updated", moment(plan.updated_at)]]);
}
