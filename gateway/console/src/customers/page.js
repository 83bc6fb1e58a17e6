// All that the meter has about one customer.

import { METER, call, metricRoute, session } from "../api.js";
import { pricesCard } from "../metrics/prices.js";
import { statementsList } from "../statements/list.js";
import { addressOf, refresh, remember, settings } from "../ui/address.js";
import { OWN_ZONE } from "../ui/calendar.js";
import { ask } from "../ui/dialog.js";
import { button, card, columns, empty, h, heading, note, shown } from "../ui/dom.js";
import { asChoices, field, form } from "../ui/form.js";
import { amount } from "../ui/format.js";
import { backLink, customerLink } from "../ui/links.js";
import { panel } from "../ui/panel.js";
import { ranking } from "../ui/ranking.js";
import { alarmsCard } from "../usage/alarms.js";
import { addsUp, allMetrics, mayDelegate, noMetrics } from "../usage/catalog.js";
import { budgetsCard, byWeight } from "./budgets.js";
import { chargesCard } from "./charges.js";
import { creditsCard } from "./credits.js";
import { eventsCard } from "./events.js";
import { teamCard } from "./team.js";
import { termsCard } from "./terms.js";

export function customersPage() {
  const id = settings().get("id");
  return id ? customerPage(id) : searchPage();
}

function searchPage() {
  const id = field("Customer", "id", { required: true, placeholder: "A user id, such as acme or acme/ada" });
  const open = form(
    [id],
    "Open",
    async (values) => (location.hash = addressOf("customers", { id: values.text("id") })),
  );
  open.classList.add("inline");
  const leaders = panel(async (read) => {
    const [[metric], delegate] = await Promise.all([allMetrics(read).then(byWeight), mayDelegate(read)]);
    if (!metric) return [noMetrics()];
    if (!delegate)
      return [h("p", {}, "Without the meter:delegate scope, you see only ", customerLink(session.principal), ".")];
    /** @type {{ entries: Api.Entry[] }} */
    const { entries } = await read(`${metricRoute(metric)}/top`, { limit: 20 });
    const places = entries.map(({ key, value }) => ({ label: customerLink(key), value }));
    const list = places.length ? ranking(places, amount(metric)) : empty("No one has usage yet");
    return [card("Top customers", [note(`By ${metric.name}, in the last 30 days`)], list)];
  });
  return [heading("Customers"), h("section", { class: "card" }, open), leaders.element];
}

/** @param {string} id */
function customerPage(id) {
  const page = panel(async (read) => {
    const metrics = byWeight(await allMetrics(read));
    const statements = card("Statements", [], statementsList(() => ({ user_id: id })).element);
    if (!metrics.length) return [noMetrics(), columns(chargesCard(id), statements)];

    const budgets = budgetsCard(id, metrics);
    const cards = h("div", { class: "panel" });
    const named = (/** @type {string | null} */ name) => metrics.find((metric) => metric.name === name) ?? metrics[0];
    /** @param {Api.Metric} metric */
    const show = (metric) => cards.replaceChildren(h("div", { class: "panel" }, ...under(metric, id, budgets.reload)));
    const first = named(settings().get("metric"));
    const choice = field("Metric", "metric", {
      value: first.name,
      choices: asChoices(metrics.map(({ name }) => name)),
    });
    choice.addEventListener("change", ({ target }) => {
      const metric = /** @type {HTMLSelectElement} */ (target).value;
      remember({ metric });
      show(named(metric));
    });
    show(first);
    return [budgets.element, columns(chargesCard(id), statements), h("div", { class: "divider" }, choice), cards];
  });
  return [
    backLink("customers", "All customers"),
    heading(
      shown(id),
      button("Erase", () => erase(id)),
    ),
    page.element,
  ];
}

/** @param {Api.Metric} metric @param {string} id @param {() => unknown} changed */
function under(metric, id, changed) {
  const isMember = metric.nested && id.includes("/");
  const takesGrants = metric.wallet ? !isMember : !!metric.quota;
  const credits = takesGrants && creditsCard(metric, id, changed);
  return [
    columns(!!metric.quota && termsCard(metric, id, changed), metric.nested && teamCard(metric, id)),
    credits && credits.element,
    !metric.sources && !isMember && pricesCard(metric, id),
    eventsCard(metric, id, () => [changed(), credits && credits.reload()]),
    addsUp(metric) && alarmsCard(metric, id, OWN_ZONE),
  ];
}

/** @param {string} id */
function erase(id) {
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    if (values.text("id") !== id.trim()) throw new Error("that is not this customer's id");
    await call("POST", `${METER}/erase`, { body: { user_id: id } });
    return `Erased ${id}.`;
  }
  const effect =
    "Its usage, terms, credits, prices and charges go for good, under every metric, with those of its team's members. " +
    "What is not yet billed is given up, and a subscription ends with no refund. Statements stay.";
  const fields = [h("p", {}, effect), field("Type its id to go on", "id", { required: true })];
  ask({ title: `Erase ${id}?`, fields, verb: "Erase", submit, done: refresh, style: "destructive" });
}
