// What is shown for an id that the meter does not know. It is most likely mistyped, so nothing can be done to it.

import { may } from "../permissions.js";
import { addressOf } from "../ui/address.js";
import { card, empty, h, note } from "../ui/dom.js";
import { table } from "../ui/table.js";
import { CUSTOMERS } from "./route.js";
import { CUSTOMER_COLUMNS } from "./search.js";

/** One slip of the keyboard leaves half of an id as it was. @param {import("../ui/panel.js").Read} read @param {string} id */
async function nearMatches(read, id) {
  /** @param {string} q @returns {Promise<Api.Customer[]>} */
  const search = async (q) => (q.trim() ? (await read(CUSTOMERS, { q, page_size: 5 })).customers : []);
  const letters = [...id.split("/")[0]];
  const whole = await search(letters.join(""));
  if (whole.length) return whole;
  const middle = Math.ceil(letters.length / 2);
  const found = await Promise.all(
    [letters.slice(0, middle), letters.slice(middle)].map((half) => search(half.join(""))),
  );
  // The half that fewer customers have says more.
  const closestFirst = found.sort((a, b) => a.length - b.length).flat();
  return [...new Map(closestFirst.map((customer) => [customer.id, customer])).values()];
}

/** @param {import("../ui/panel.js").Read} read @param {string} id */
export async function missing(read, id) {
  const near = may("read", "meter:delegate") ? await nearMatches(read, id) : [];
  const statements = h("a", { href: addressOf("statements", { user: id }) }, "its statements");
  const advice = note(
    "It has no details, usage or credit, so check the spelling. If it was erased, ",
    statements,
    " remain.",
  );
  return [
    h("section", { class: "card" }, empty("No customer has this id", advice)),
    near.length > 0 && card("Did you mean", [], table(CUSTOMER_COLUMNS, near)),
  ];
}
