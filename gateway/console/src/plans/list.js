import { badge, button, empty, h, heading } from "../ui/dom.js";
import { rate } from "../ui/format.js";
import { pagedList } from "../ui/table.js";
import { createPlan } from "./editor.js";

export function plansPage() {
  const list = pagedList({
    route: "/api/v1/throttle/plans",
    things: "plans",
    searched: "Only descriptions are searched.",
    query: { page_size: 20 },
    /** @type {import("../ui/table.js").Column<Api.Plan>[]} */
    columns: [
      ["Plan", (plan) => h("a", { class: "name", href: `#/plans/${plan.id}` }, plan.id)],
      ["Limit", (plan) => rate(plan.limits)],
      ["Enforcement", (plan) => (plan.shadow ? badge("shadow", "warn") : badge(plan.enforcement))],
      ["Description", (plan) => plan.description],
      ["Tags", (plan) => plan.tags.length > 0 && h("span", {}, ...plan.tags.map((tag) => badge(tag)))],
    ],
    none: () =>
      empty(
        "You have no plans yet",
        "A plan is a rate limit that your own code checks, such as 100 calls a minute for each user.",
        button("Create your first plan", createPlan),
      ),
  });
  list.search.placeholder = "Search descriptions";
  return [
    heading("Plans", list.search, button("New plan", createPlan, { class: "primary" })),
    h("section", { class: "card" }, list.element),
  ];
}
