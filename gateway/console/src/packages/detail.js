// One package: its terms, its versions and who is on them.

import { call } from "../api.js";
import { may } from "../permissions.js";
import { addressOf } from "../ui/address.js";
import { ask, confirm } from "../ui/dialog.js";
import { badge, button, card, facts, h, heading, name, note } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { backLink } from "../ui/links.js";
import { fromItems, pagedList } from "../ui/list.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { allMetrics } from "../usage/catalog.js";
import { packageRoute } from "./catalog.js";
import { editPackage } from "./editor.js";
import { TIERS, featuresText, feeText, versionedTerms } from "./words.js";

/** @param {Api.Package} offer */
function deletePackage({ id, etag }) {
  const effect =
    "No one can subscribe to it again, and statements stay. It is refused while anyone is on it, or is due to be.";
  const remove = () => call("DELETE", packageRoute(id), { etag });
  confirm("Delete", `the package ${id}`, effect, remove, () => (location.hash = "#/packages"));
}

/** @param {Api.Package} offer @param {Api.PackageVersion[]} behind @param {() => unknown} done */
function migrate(offer, behind, done) {
  const { id, version, etag } = offer;
  async function submit() {
    await call("POST", `${packageRoute(id)}/migrate`, { body: {}, etag });
    return `The subscribers of ${id} will move to version ${version}.`;
  }
  const line = (/** @type {Api.PackageVersion} */ old) =>
    h("li", {}, `${number(old.subscribers)} on version ${old.package.version} (${feeText(old.package)})`);
  const fields = [
    h("p", {}, `Each of these moves to version ${version} (${feeText(offer)}) when its term ends:`),
    h("ul", {}, ...behind.map(line)),
    note("Nothing is billed now. It cannot be withdrawn."),
  ];
  ask({ title: `Migrate the subscribers of ${id}?`, fields, verb: "Migrate", submit, done, style: "destructive" });
}

/** @param {Api.PackageVersion[]} versions Newest first. @param {Api.Metric[]} metrics */
function versionsList(versions, metrics) {
  /** The first has all of its terms, and any other those that changed. @param {Api.PackageVersion} version */
  function changes(version) {
    const before = versions[versions.indexOf(version) + 1]?.package;
    const lines = versionedTerms(metrics).flatMap(([label, text]) => {
      const [was, is] = [before ? text(before) : "", text(version.package)];
      return was === is ? [] : h("div", {}, `${label}: ${is || "none"}`, before && note(`Was ${was || "none"}`));
    });
    return h("div", {}, ...(lines.length ? lines : ["Details of its prices"]));
  }
  return pagedList({
    things: "versions",
    source: fromItems(versions, () => ""),
    columns: [
      [
        "Version",
        (it) => h("span", {}, `${it.package.version} `, it === versions[0] && badge("Latest", "good")),
        "whole",
      ],
      ["What changed", changes],
      ["Subscribers", (it) => number(it.subscribers), "figure"],
      ["Due to migrate", (it) => number(it.migrating), "figure"],
    ],
    none: () => null,
  }).element;
}

/** @param {string} id */
export function packagePage(id) {
  const title = heading(id, h("a", { href: addressOf("customers", { package: id }) }, "See its subscribers"));
  /** @type {ReturnType<typeof panel>} */
  const page = panel(async (read) => {
    /** @type {[Api.Package, { versions: Api.PackageVersion[] }, Api.Metric[]]} */
    const [offer, { versions }, metrics] = await Promise.all([
      read(packageRoute(id)),
      read(`${packageRoute(id)}/versions`),
      allMetrics(read),
    ]);
    title.firstElementChild?.replaceChildren(offer.name);
    const mayChange = may("full", "meter:admin");
    const behind = versions.filter((it) => it.package.version < offer.version && it.subscribers > 0);
    // Those who are two versions behind may be due to move only to the one between.
    const isDue =
      behind.some((it) => it.subscribers > it.migrating) || behind.some((it) => it.package.version < offer.version - 1);
    const tools = [
      mayChange && action("Edit package", () => editPackage(id, page.reload)),
      mayChange && button("Delete package", () => deletePackage(offer)),
    ];
    const migrating = mayChange && isDue && button("Migrate subscribers", () => migrate(offer, behind, page.reload));
    /** @type {[string, string][]} */
    const terms = [...versionedTerms(metrics), ...TIERS].map(([label, text]) => [label, text(offer)]);
    const all = facts([
      ["Id", name(id)],
      ...terms,
      ["Features", featuresText(offer)],
      ["Updated", moment(offer.updated_at)],
    ]);
    return [card("Terms", tools, all), card("Versions", [asOf(), migrating], versionsList(versions, metrics))];
  });
  return [backLink("packages", "All packages"), title, page.element];
}
