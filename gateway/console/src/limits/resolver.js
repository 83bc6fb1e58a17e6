// Which limits apply to a principal at a path, and why.

import { call, session } from "../api.js";
import { badge, card, h, name, note } from "../ui/dom.js";
import { field, form, row } from "../ui/form.js";
import { number, rate } from "../ui/format.js";
import { table } from "../ui/table.js";
import { ADMIN } from "./collection.js";

const SOURCES = {
  custom_limit: "Own limit",
  tier: "Tier",
  default: "Default tier",
  module: "Module rule",
  endpoint: "Endpoint rule",
};

/** @type {import("../ui/table.js").Column<Api.MatchedLimit>[]} */
const COLUMNS = [
  ["Source", (limit) => h("span", {}, SOURCES[limit.source], " ", name(limit.name))],
  ["Limit", rate],
  ["Applies", (limit) => (limit.charged ? badge("yes", "good") : badge("no"))],
  ["Why", (limit) => limit.reason],
  ["Left now", (limit) => limit.remaining !== null && number(limit.remaining), "figure"],
];

/** @param {string} path */
const isMetered = (path) => /^\/(api|admin)\//.test(path) && !/^\/api\/v1\/rate-limits\/(me|authorize)$/.test(path);

/** As a rule or a log writes one: a path or a URL, perhaps after a method. @param {string} text */
function requestOf(text) {
  const [, method = "GET", target] = text.match(/^(?:([a-z]+)\s+)?(\S+)(?:\s+HTTP\/[\d.]+)?$/i) ?? [];
  const endpoint = target?.replace(/^https?:\/\/[^/?#]*\/?/i, "/");
  if (!endpoint?.startsWith("/")) throw new Error("a request is a path, perhaps after one method, such as POST /login");
  return { method: method.toUpperCase(), endpoint };
}

/** `clear` takes away an answer that a change may have outdated. */
export function resolverCard() {
  const answer = h("div", { role: "status" });
  let changes = 0;
  const clear = () => [changes++, answer.replaceChildren()];

  /** @param {import("../ui/values.js").Values} values */
  async function resolve(values) {
    clear();
    const asked = changes;
    const query = { principal_id: values.text("principal_id"), ...requestOf(values.text("request")) };
    /** @type {{ principal_id: string, endpoint: string, limits: Api.MatchedLimit[] }} */
    const { principal_id, endpoint, limits } = await call("GET", `${ADMIN}/resolve`, { query });
    if (asked !== changes) return resolve(values);
    const rates = limits.filter((limit) => limit.charged).map(rate);
    const outcome = h("strong", {}, rates.length ? rates.join(" and ") : "no limit");
    answer.append(
      h("p", {}, name(principal_id), " at ", name(`${query.method} ${endpoint}`), " has ", outcome, "."),
      isMetered(endpoint)
        ? ""
        : note("The gateway does not meter this path. That holds only where a proxy asks about it."),
      table(COLUMNS, limits),
    );
  }

  const fields = row(
    field("Principal", "principal_id", { value: session.principal, required: true }),
    field("Request", "request", { value: "POST /api/v1/meter/events", placeholder: "POST /login", required: true }),
  );
  const question = form([fields], "Explain", resolve);
  question.classList.add("inline");
  return { element: card("Which limit applies?", [], question, answer), clear };
}
