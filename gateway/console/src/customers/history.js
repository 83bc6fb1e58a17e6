// The packages that a customer has been on, and who changed what about it.

import { auditEntries } from "../audit/entries.js";
import { packageLink } from "../packages/catalog.js";
import { may } from "../permissions.js";
import { card, empty, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { fromItems, pagedList } from "../ui/list.js";
import { cycleTime } from "./subscription.js";

/** @param {Api.Customer} customer */
const packagesList = ({ history = [] }) =>
  pagedList({
    things: "packages",
    source: fromItems(history.toReversed(), () => ""),
    columns: [
      ["Package", (span) => packageLink(span.package)],
      ["From", (span) => cycleTime(span.from)],
      ["Until", (span) => (span.to ? cycleTime(span.to) : "Now")],
      ["Version", (span) => number(span.version), "figure"],
      ["Seats", (span) => number(span.seats), "figure"],
    ],
    none: () => empty("It has never had a package"),
  }).element;

/** @param {Api.Overview} overview */
export function historySection(overview) {
  const packages = h("div");
  /** @param {Api.Overview} overview */
  const follow = ({ customer }) => customer && packages.replaceChildren(card("Packages", [], packagesList(customer)));
  follow(overview);
  const changes = may("read", "admin") && auditEntries({ user_id: overview.user_id });
  const element = h("div", { class: "panel" }, packages, changes && card("Changes", [], changes.element));
  return { element, follow, reload: () => changes && changes.restart() };
}
