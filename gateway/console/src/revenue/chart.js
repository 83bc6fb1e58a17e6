// Revenue by the month. What is taken off hangs below the axis.

import { monthText } from "../statements/period.js";
import { chart } from "../ui/chart.js";
import { h } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { PARTS, packageName } from "./parts.js";

/** @typedef {{ label: string, style: string, total: Api.Amount, values: [month: string | null, Api.Amount][] }} Series */

const COLOURS = 6;

/** @param {Api.Revenue} total @param {Api.Revenue[]} months @returns {Series[]} */
export const byKind = (total, months) =>
  PARTS.map(([name, label, style]) => ({
    label,
    style,
    total: total[name],
    values: months.map((it) => [it.month, it[name]]),
  }));

/** Largest first. @param {Api.Revenue[]} packages @param {Api.Revenue[]} rows @returns {Series[]} */
export const byPackage = (packages, rows) =>
  packages
    .toSorted((a, b) => Number(b.total) - Number(a.total))
    .map((sums, place) => ({
      label: packageName(sums),
      style: `series-${place < COLOURS ? place : "rest"}`,
      total: sums.total,
      values: rows.filter((it) => it.package === sums.package).map((it) => [it.month, it.total]),
    }));

/** @param {Series[]} series @param {string[]} months @param {string} currency */
export function revenueChart(series, months, currency) {
  const [tops, bottoms] = [months.map(() => 0), months.map(() => 0)];
  const bars = series.flatMap(({ label, style, values }) =>
    values.flatMap(([month, amount]) => {
      const [slot, size] = [months.indexOf(month ?? ""), Number(amount)];
      const ends = size < 0 ? bottoms : tops;
      const [low, high] = [ends[slot], (ends[slot] += size)].sort((a, b) => a - b);
      const tip = `${monthText(months[slot])}\n${label}: ${money(amount, currency)}`;
      return size ? { slot, place: 0, style, tip, low, high } : [];
    }),
  );
  const title = `Revenue by the month, in ${currency}. The table below has its figures.`;
  const label = (/** @type {number} */ slot) => (months[slot] ? monthText(months[slot]) : "");
  const key = (/** @type {Series} */ { label, style, total }) =>
    h("li", { class: style }, h("bdi", {}, label), ` ${money(total, currency)}`);
  const plot = chart({ title, bars, abreast: 1, first: 0, last: months.length - 1, label });
  return h("div", { class: "panel" }, plot, h("ul", { class: "legend" }, ...series.map(key)));
}
