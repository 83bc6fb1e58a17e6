// The packages, side by side.

import { may } from "../permissions.js";
import { empty, h, heading, name, note } from "../ui/dom.js";
import { fromApi, pagedList } from "../ui/list.js";
import { action } from "../ui/notice.js";
import { allMetrics } from "../usage/catalog.js";
import { PACKAGES, packageLink } from "./catalog.js";
import { createPackage } from "./editor.js";
import { TIERS, featureText, versionedTerms } from "./words.js";

const ABREAST = 6;

/** @param {Api.Package[]} packages @param {Api.Metric[]} metrics */
function comparison(packages, metrics) {
  const names = [...new Set(packages.flatMap(({ features = {} }) => Object.keys(features)))].sort();
  /** @param {string} name @returns {import("./words.js").Term} */
  const feature = (name) => [
    name,
    ({ features = {} }) => (Object.hasOwn(features, name) ? featureText(features[name]) : ""),
  ];
  /** One that none of them has is left out. @param {import("./words.js").Term} term */
  function row([label, text]) {
    const cells = packages.map((offer) => h("td", { "data-title": offer.name }, text(offer) || "–"));
    return packages.some(text) && h("tr", {}, h("th", { scope: "row" }, label), ...cells);
  }
  /** @param {Api.Package} offer */
  const title = ({ id, name: called, version }) =>
    h("th", { scope: "col" }, packageLink(id, called), note(name(id), `, version ${version}`));
  const head = h("thead", {}, h("tr", {}, h("td"), ...packages.map(title)));
  const body = h("tbody", {}, ...[...versionedTerms(metrics), ...TIERS, ...names.map(feature)].map(row));
  return h("div", { class: "scroll" }, h("table", { class: "comparison" }, head, body));
}

export function comparisonPage() {
  const packages = fromApi(PACKAGES, "packages", () => ({
    page_size: ABREAST,
    sort_by: "created_at",
    sort_order: "asc",
  }));
  /** They say which credit is money. @type {Api.Metric[] | undefined} */
  let metrics;
  const list = pagedList({
    things: "packages",
    async source(read, page, q) {
      metrics ??= await allMetrics(read);
      return packages(read, page, q);
    },
    view: (found) => comparison(found, metrics ?? []),
    none: () =>
      empty("No packages yet", "A package is what you sell: a fee, credit that renews, prices, limits and features."),
  });
  const create = may("full", "meter:admin") && action("New package", createPackage, { class: "primary" });
  return [heading("Packages", list.search, create), h("section", { class: "card" }, list.element)];
}
