// A plan's checks by the minute, and who was denied, when and by which limit.

import { serverNow } from "../api.js";
import { remember, settings } from "../ui/address.js";
import { chart } from "../ui/chart.js";
import { button, card, columns, empty, h, name, note } from "../ui/dom.js";
import { field, form, options } from "../ui/form.js";
import { moment, number } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { fromItems, pagedList } from "../ui/list.js";
import { panel } from "../ui/panel.js";
import { ranking } from "../ui/ranking.js";

const MINUTE_MS = 60_000;
/** By their minutes. */
const SPANS = { 60: "Last hour", 360: "Last 6 hours", 1440: "Last day" };
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @typedef {keyof typeof SPANS} Span */

/** @param {Api.Activity} activity @param {Span} minutes */
function timeline({ series, total_allowed = 0, total_denied = 0 }, minutes) {
  const slotOf = (/** @type {number} */ time) => Math.floor(time / MINUTE_MS);
  const label = (/** @type {number} */ slot) => CLOCK.format(slot * MINUTE_MS);
  const bars = series.flatMap(({ start, allowed, denied }) => {
    const slot = slotOf(Date.parse(start));
    const shared = { slot, place: 0, tip: `${label(slot)}\n${number(allowed)} allowed, ${number(denied)} denied` };
    return [
      { ...shared, style: "used", low: 0, high: allowed },
      { ...shared, style: "denied", low: allowed, high: allowed + denied },
    ];
  });
  const slots = bars.map((bar) => bar.slot);
  const last = Math.max(slotOf(serverNow()), ...slots);
  const first = Math.min(last + 1 - minutes, ...slots);
  const legend = [
    h("li", { class: "used" }, `Allowed ${number(total_allowed)}`),
    h("li", { class: "denied" }, `Denied ${number(total_denied)}`),
  ];
  return [
    chart({ title: "Checks by the minute", bars, abreast: 1, first, last, label }),
    h("ul", { class: "legend" }, ...legend),
  ];
}

/** @param {string} subject @param {Api.Denial[]} denials */
const denialsOf = (subject, denials) =>
  pagedList({
    things: "denials",
    source: fromItems(
      denials.toSorted((a, b) => b.start.localeCompare(a.start)),
      () => "",
    ),
    columns: [
      ["Subject", () => name(subject)],
      ["Minute", (denial) => moment(denial.start)],
      ["By the limit", (denial) => name(denial.limit)],
      ["Checks denied", (denial) => number(denial.count), "figure"],
    ],
    none: () => h("p", {}, name(subject), " has no denials on record in that time."),
  }).element;

/** @param {string} planRoute */
export function activityCard(planRoute) {
  const route = `${planRoute}/activity`;
  const span = h(
    "select",
    { "aria-label": "Span" },
    ...options(Object.entries(SPANS), settings().get("minutes") ?? ""),
  );
  const minutes = () => /** @type {Span} */ (Number(span.value));

  let subject = "";
  const denials = panel(async (read) =>
    subject ? [denialsOf(subject, (await read(route, { minutes: minutes(), subject })).denials)] : [],
  );
  const subjectField = field("Denials of", "subject", { placeholder: "A subject", required: true });
  /** @param {string} chosen */
  function explain(chosen) {
    subject = /** @type {HTMLInputElement} */ (subjectField.querySelector("input")).value = chosen;
    return denials.reload();
  }
  const lookUp = form([subjectField], "Look up", (values) => explain(values.text("subject")));
  lookUp.classList.add("inline");

  /** @param {string} title @param {Api.Activity["top_denied"]} counts @param {string} style */
  function top(title, counts, style) {
    const place = (/** @type {(typeof counts)[number]} */ { subject, count }) => ({
      label: h("button", { type: "button", class: "link", click: () => explain(subject) }, name(subject)),
      value: count,
    });
    const places = counts.slice(0, 8).map(place);
    return h(
      "div",
      { class: "panel" },
      h("h3", {}, title),
      places.length ? ranking(places, number, style) : note("No one."),
    );
  }
  const overview = panel(async (read) => {
    const asked = minutes();
    /** @type {Api.Activity} */
    const activity = await read(route, { minutes: asked });
    const { series, top_denied, top_allowed } = activity;
    if (!series.length)
      return [empty("No checks in that time", "A check shows here about a second after it is made."), asOf()];
    const tops = columns(top("Most denied", top_denied, "denied"), top("Most allowed", top_allowed, "used"));
    return [...timeline(activity, asked), tops, asOf()];
  });
  const reload = () => [overview.reload(), denials.reload()];
  span.addEventListener("change", () => [remember({ minutes: span.value }), reload()]);
  const tools = [span, button("Refresh", reload, { class: "quiet", "aria-label": "Refresh the activity" })];
  return { element: card("Activity", tools, overview.element, lookUp, denials.element), reload: overview.reload };
}
