// What statements came to, month by month. Every sum is the server's, and this only chooses among them.

import { METER } from "../api.js";
import { remember, settings } from "../ui/address.js";
import { empty, h, heading } from "../ui/dom.js";
import { field, form, row } from "../ui/form.js";
import { panel } from "../ui/panel.js";
import { reportView } from "./report.js";

export function revenuePage() {
  const given = settings();
  let range = { from: given.get("from") ?? "", to: given.get("to") ?? "" };
  const fields = row(
    field("First month", "from", { type: "month", value: range.from }),
    field("Last month", "to", { type: "month", value: range.to }),
  );
  const report = panel(async (read) => {
    const { from, to } = range;
    /** @type {Api.RevenueReport} */
    const found = await read(`${METER}/revenue`, { first_month: from, last_month: to });
    if (!found.totals.length) {
      const why =
        "Revenue is what statements came to, so it appears when a subscriber is billed or a period is closed.";
      return [h("section", { class: "card" }, empty("No statements in these months", why))];
    }
    // The server chooses what was left empty.
    const chosen = [found.months[0].month, found.months.at(-1)?.month];
    fields.querySelectorAll("input").forEach((box, place) => (box.value ||= chosen[place] ?? ""));
    return [reportView(found)];
  });
  const question = form([fields], "Show", (values) => {
    remember((range = { from: values.text("from"), to: values.text("to") }));
    return report.reload();
  });
  question.classList.add("inline", "range");
  return [heading("Revenue"), question, report.element];
}
