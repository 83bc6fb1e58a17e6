// One metric: what it counts, its quota and its prices.

import { call, metricRoute } from "../api.js";
import { may } from "../permissions.js";
import { addressOf } from "../ui/address.js";
import { ask } from "../ui/dialog.js";
import { button, card, columns, h, heading } from "../ui/dom.js";
import { checkbox } from "../ui/form.js";
import { backLink } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { explainStale } from "../ui/problem.js";
import { addsUp, allMetrics, budgetsOf } from "../usage/catalog.js";
import { definitionFacts, editMetric } from "./definition.js";
import { pricesCard } from "./prices.js";
import { editQuota, quotaFacts } from "./quota.js";

/** @param {Api.Metric} metric */
function deleteMetric({ name, etag }) {
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    await call("DELETE", metricRoute({ name }), { query: { force: values.flag("force") }, etag }).catch(explainStale);
    return `Deleted the metric ${name}.`;
  }
  const effect = "Its quota and prices go with it, and its events will be refused. Statements stay.";
  const fields = [h("p", {}, effect), checkbox("Delete its usage too, and give up what is not yet billed", "force")];
  const done = () => (location.hash = "#/metrics");
  ask({ title: `Delete the metric ${name}?`, fields, verb: "Delete", submit, done, style: "destructive" });
}

/** @param {string} name */
export function metricPage(name) {
  const page = panel(async (read) => {
    // The others say which budgets it feeds.
    const metrics = await allMetrics(read);
    /** @type {Api.Metric} */
    const metric = metrics.find((other) => other.name === name) ?? (await read(metricRoute({ name })));
    const mayChange = may("full", "meter:admin");
    const tools = [
      mayChange && action("Edit metric", () => editMetric(name, page.reload)),
      mayChange && button("Delete metric", () => deleteMetric(metric)),
    ];
    const quotaTool =
      mayChange && action(metric.quota ? "Edit quota" : "Set a quota", () => editQuota(metric, page.reload));
    return [
      columns(
        card("Definition", tools, definitionFacts(metric)),
        addsUp(metric) && card("Quota", [quotaTool], ...quotaFacts(metric, budgetsOf(metric, metrics))),
      ),
      !metric.sources && pricesCard(metric, "", page.reload),
    ];
  });
  const usage = h("a", { href: addressOf("usage", { metric: name }) }, "See its usage");
  return [backLink("metrics", "All metrics"), heading(name, usage), page.element];
}
