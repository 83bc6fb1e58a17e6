// What every page of the meter first finds out: which metrics there are, and whose usage the token may see.

import { METER, hasCode } from "../api.js";
import { empty, h } from "../ui/dom.js";
import { readAll } from "../ui/list.js";

/** @typedef {import("../ui/panel.js").Read} Read */

/** A deployment has at most 10,000. @param {Read} read @returns {Promise<Api.Metric[]>} */
export const allMetrics = (read) => readAll(read, `${METER}/metrics`, "metrics");

/** Whether its events add up, so that it can have a quota. @param {Api.Metric} metric */
export const addsUp = ({ aggregation }) => aggregation === "sum" || aggregation === "count";

/** Only the server knows which claim holds a token's scopes, so it is asked for an empty report. @param {Read} read */
export async function mayDelegate(read) {
  try {
    await read(`${METER}/reports`, { all_users: true, from: "0", to: "0" });
    return true;
  } catch (error) {
    if (hasCode(error, "forbidden")) return false;
    throw error;
  }
}

export const noMetrics = () =>
  h(
    "section",
    { class: "card" },
    empty(
      "There are no metrics yet",
      "A metric is something that you count or bill for. An admin creates one, and then your code sends it events.",
      h("a", { href: "#/metrics" }, "Go to Metrics"),
    ),
  );
