// The console's sections, and who may see each.

import { auditPage } from "./audit/page.js";
import { customersPage } from "./customers/page.js";
import { keysPage } from "./keys/page.js";
import { limitsPage } from "./limits/page.js";
import { metricPage } from "./metrics/detail.js";
import { metricsPage } from "./metrics/list.js";
import { packagesPage } from "./packages/page.js";
import { may } from "./permissions.js";
import { planPage } from "./plans/detail.js";
import { plansPage } from "./plans/list.js";
import { revenuePage } from "./revenue/page.js";
import { statementsPage } from "./statements/page.js";
import { statementPage } from "./statements/detail.js";
import { command, empty, h, heading } from "./ui/dom.js";
import { usagePage } from "./usage/page.js";

/**
 * @typedef {object} Section
 * @property {string} name In the address.
 * @property {string} title
 * @property {(id: string) => Node[]} page
 * @property {string} [scope] What it takes to see it.
 */

/** By their headings in the navigation. @type {Record<string, Section[]>} */
const GROUPS = {
  Billing: [
    { name: "customers", title: "Customers", page: customersPage, scope: "meter:delegate" },
    { name: "packages", title: "Packages", page: packagesPage, scope: "meter:delegate" },
    { name: "statements", title: "Statements", page: (id) => (id ? statementPage(id) : statementsPage()) },
    { name: "revenue", title: "Revenue", page: revenuePage, scope: "meter:delegate" },
  ],
  Metering: [
    { name: "usage", title: "Usage", page: usagePage },
    { name: "metrics", title: "Metrics", page: (name) => (name ? metricPage(name) : metricsPage()) },
  ],
  "Rate limits": [
    { name: "plans", title: "Plans", page: (id) => (id ? planPage(id) : plansPage()) },
    { name: "limits", title: "Platform limits", page: limitsPage, scope: "rate-limit:admin" },
  ],
  Access: [
    { name: "keys", title: "Keys", page: keysPage, scope: "keys:admin" },
    { name: "audit", title: "Audit", page: auditPage, scope: "admin" },
  ],
};

/** @param {Section} section */
const isOpen = ({ scope }) => may("read", scope);

/** @param {Section} section */
const refusalPage = ({ title, scope }) => [
  heading(title),
  h(
    "section",
    { class: "card" },
    empty(
      `This page needs the ${scope} scope`,
      "Ask an admin for a key that has it, or make a token beside the server:",
      command(`snug token --sub me --scope ${scope}`),
    ),
  ),
];

/** An address that was typed may have a bare `%`. @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The section that an address names, or else the home page. @param {string} hash */
export function locate(hash) {
  const [, name, ...rest] = hash.split("?")[0].split("/");
  const find = (/** @type {string} */ wanted) =>
    Object.values(GROUPS)
      .flat()
      .find((section) => section.name === wanted);
  const named = find(name);
  const section = named ?? /** @type {Section} */ (find(may("read", "meter:delegate") ? "customers" : "plans"));
  const id = named ? decoded(rest.join("/")) : "";
  // Anyone may read its own page as a customer, and the server knows which those are.
  const isShown = isOpen(section) || (section.name === "customers" && id);
  // A page keeps its settings in the address, which must therefore name it.
  if (!named) history.replaceState(null, "", `#/${section.name}`);
  return { section, page: () => (isShown ? section.page(id) : refusalPage(section)) };
}

/** @param {Section} current */
export function navigation(current) {
  const link = (/** @type {Section} */ section) =>
    h("a", { href: `#/${section.name}`, "aria-current": section === current && "page" }, section.title);
  return Object.entries(GROUPS).flatMap(([title, sections]) =>
    sections.some(isOpen) ? h("div", {}, h("span", {}, title), ...sections.filter(isOpen).map(link)) : [],
  );
}
