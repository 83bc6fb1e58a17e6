import { call } from "../api.js";
import { ask, askToDelete, rowTools } from "../ui/dialog.js";
import { button, card, empty, name } from "../ui/dom.js";
import { field, limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";
import { pagedList } from "../ui/table.js";

/** @param {string} planRoute */
export function overridesCard(planRoute) {
  const route = `${planRoute}/overrides`;

  /** @param {Api.Override} [known] */
  function edit(known) {
    const hint = "One subject, or a prefix that ends in *. Any override that it has is replaced.";
    const subject = field("Subject", "subject", { value: known?.subject, readonly: !!known, required: true, hint });
    ask(
      known ? "Edit override" : "Set an override",
      [subject, row(...limitFields(known?.limits))],
      "Save",
      (values) => call("PUT", route, { body: { subject: values.text("subject").trim(), limits: values.limits() } }),
      list.reload,
    );
  }

  /** @param {Api.Override} override @returns {void} */
  const remove = ({ subject }) =>
    askToDelete(
      `the override for ${subject}`,
      "A shorter prefix's limit, or else the plan's, will apply.",
      () => call("DELETE", route, { query: { subject } }),
      list.reload,
    );

  const list = pagedList({
    route,
    things: "overrides",
    /** @type {import("../ui/table.js").Column<Api.Override>[]} */
    columns: [
      ["Subject", (override) => name(override.subject)],
      ["Limit", (override) => rate(override.limits)],
      [
        "Actions",
        (override) =>
          rowTools(
            override.subject,
            () => edit(override),
            () => remove(override),
          ),
        "tools",
      ],
    ],
    none: () =>
      empty("No overrides", "Add one to give a subject, or all with a prefix such as org:*, a limit of its own."),
  });
  return card("Overrides", [list.search, button("Set an override", () => edit())], list.element);
}
