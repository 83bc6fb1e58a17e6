import { PLANS } from "../api.js";
import { may } from "../permissions.js";
import { badge, button, empty, h, heading } from "../ui/dom.js";
import { limitText } from "../ui/format.js";
import { fromItems, pagedList, readAll } from "../ui/list.js";
import { createPlan } from "./editor.js";

/** @param {Api.Plan} plan */
const limits = ({ limits, extra_limits = [] }) =>
  h("div", {}, ...[limits, ...extra_limits].map((limit) => h("div", {}, limitText(limit))));

export function plansPage() {
  /** The API searches only descriptions, and an owner has few plans. @type {Api.Plan[] | undefined} */
  let plans;
  const textOf = (/** @type {Api.Plan} */ plan) => [plan.id, plan.description, ...plan.tags].join(" ");
  const create = button("New plan", createPlan, { class: "primary", hidden: true });
  const list = pagedList({
    things: "plans",
    async source(read, page, q) {
      /** Only the reply knows whether this caller may make a plan. @type {import("../ui/panel.js").Read} */
      async function readPlans(route, query) {
        const found = await read(route, query);
        create.hidden = !may("full") || Boolean(found.read_only);
        return found;
      }
      plans ??= await readAll(readPlans, PLANS, "plans");
      return fromItems(plans, textOf, 20)(read, page, q);
    },
    /** @type {import("../ui/table.js").Column<Api.Plan>[]} */
    columns: [
      ["Plan", (plan) => h("a", { class: "name", href: `#/plans/${plan.id}` }, plan.id)],
      ["Limits", limits],
      ["Enforcement", (plan) => (plan.shadow ? badge("shadow", "warn") : badge(plan.enforcement)), "whole"],
      ["Description", (plan) => plan.description],
      ["Tags", (plan) => plan.tags.length > 0 && h("span", { class: "badges" }, ...plan.tags.map((tag) => badge(tag)))],
    ],
    none: () =>
      empty(
        "You have no plans yet",
        "A plan is a rate limit that your own code checks, such as 100 calls a minute for each user.",
        !create.hidden && button("Create your first plan", createPlan),
      ),
  });
  return [heading("Plans", list.search, create), h("section", { class: "card" }, list.element)];
}
