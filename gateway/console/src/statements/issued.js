// The statements that have been issued, by month, payment and customer.

import { call, session } from "../api.js";
import { may } from "../permissions.js";
import { remember, settings } from "../ui/address.js";
import { card, empty } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { field, form, row } from "../ui/form.js";
import { action } from "../ui/notice.js";
import { Values } from "../ui/values.js";
import { statementsList } from "./list.js";
import { PAYMENTS } from "./payment.js";
import { STATEMENTS } from "./route.js";

/** @param {string} user */
const whyNone = (user) =>
  user.includes("/")
    ? `A team's usage is billed to the team: try ${user.split("/")[0]}.`
    : "A subscriber gets one as each cycle ends, and anyone else when a period is closed.";

export function issuedCard() {
  const [given, seesAll] = [settings(), may("read", "meter:delegate")];
  const fields = row(
    field("Month", "month", { type: "month", value: given.get("month") }),
    field("Payment", "payment", { value: given.get("payment"), choices: [["", "Any"], ...Object.entries(PAYMENTS)] }),
    seesAll && field("Customer's id", "user", { value: given.get("user"), placeholder: "Everyone" }),
  );
  const filter = form([fields], "Show", async () => apply());
  filter.classList.add("inline");

  const typed = () =>
    Object.fromEntries(["month", "payment", "user"].map((name) => [name, new Values(filter).text(name)]));
  let chosen = typed();
  function query() {
    const { month, payment, user } = chosen;
    const user_id = seesAll ? user : session.principal;
    return { month, payment, user_id, all_users: !user_id };
  }
  const list = statementsList({
    query: () => ({ ...query(), page_size: 20 }),
    none: () => empty("No statements", whyNone(chosen.user)),
  });
  function apply() {
    remember((chosen = typed()));
    return list.restart();
  }

  /** Of what the fields hold now, which the list is brought in line with. */
  async function save() {
    if (!filter.reportValidity()) return;
    if (JSON.stringify(chosen) !== JSON.stringify(typed())) apply();
    const asked = query();
    const { total } = await call("GET", STATEMENTS, { query: { ...asked, page_size: 1 } });
    if (!total) throw new Error(`there are no such statements. ${whyNone(asked.user_id)}`);
    const name = ["statements", asked.user_id, asked.month, asked.payment].filter(Boolean);
    await download(STATEMENTS, { ...asked, all_pages: true }, name);
  }
  return card("Issued", [action("Download CSV", save)], filter, list.element);
}
