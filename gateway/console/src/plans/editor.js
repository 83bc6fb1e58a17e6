// The form that creates and edits a plan.

import { call, path } from "../api.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Values, field, limitFields, repeated, row } from "../ui/form.js";

/** @param {Partial<Api.Plan>} plan */
function fields(plan) {
  const actions = Object.entries(plan.actions ?? {});
  return [
    field("Description", "description", { type: "lines", value: plan.description }),
    row(...limitFields(plan.limits)),
    field("When a check is denied", "enforcement", {
      value: plan.enforcement,
      choices: [
        ["soft", "Soft: answer 200, with allowed: false"],
        ["hard", "Hard: answer 429"],
      ],
    }),
    repeated("Actions", "action", actions, (action) => [
      field("Action", "action", { value: action?.[0], required: true }),
      field("Cost", "cost", { type: "number", value: action?.[1].cost ?? 1, required: true }),
    ]),
    field("Refuse other actions", "strict_actions", { type: "checkbox", value: plan.strict_actions }),
    field("Shadow: count denials, but allow everything", "shadow", { type: "checkbox", value: plan.shadow }),
    h("details", {}, h("summary", {}, "More settings"), ...rareFields(plan)),
  ];
}

/** @param {Partial<Api.Plan>} plan */
function rareFields({ subject_namespaces, tags, refund_window_seconds, max_cost, headers_mode }) {
  const [lines, optional] = /** @type {const} */ ([
    { type: "lines", hint: "One to a line." },
    { type: "number", placeholder: "Default" },
  ]);
  const modes = ["both", "standard", "legacy", "structured"];
  return [
    row(
      field("Subject namespaces", "subject_namespaces", { ...lines, value: subject_namespaces?.join("\n") }),
      field("Tags", "tags", { ...lines, value: tags?.join("\n") }),
    ),
    row(
      field("Refund window (s)", "refund_window_seconds", { ...optional, value: refund_window_seconds }),
      field("Highest cost", "max_cost", { ...optional, value: max_cost }),
      field("Headers", "headers_mode", { value: headers_mode, choices: modes.map((mode) => [mode, mode]) }),
    ),
  ];
}

/** @param {Values} values @returns {Record<string, unknown>} */
function definition(values) {
  const names = Array.from({ length: values.count("action") }, (_, n) => values.text("action", n));
  const twice = names.find((name, n) => names.indexOf(name) < n);
  if (twice) throw new Error(`the action "${twice}" is listed twice`);
  return {
    description: values.text("description"),
    limits: values.limits(),
    enforcement: values.text("enforcement"),
    actions: Object.fromEntries(names.map((name, n) => [name, { cost: values.number("cost", n) }])),
    strict_actions: values.flag("strict_actions"),
    shadow: values.flag("shadow"),
    subject_namespaces: values.lines("subject_namespaces"),
    tags: values.lines("tags"),
    refund_window_seconds: values.number("refund_window_seconds"),
    max_cost: values.number("max_cost"),
    headers_mode: values.text("headers_mode"),
  };
}

export function createPlan() {
  let id = "";
  const idField = field("Id", "id", {
    required: true,
    placeholder: "api-calls",
    hint: "Lower-case letters, digits and -.",
  });
  /** @param {Values} values */
  const create = async (values) => {
    const body = { id: values.text("id").trim(), ...definition(values) };
    ({ id } = await call("POST", "/api/v1/throttle/plans", { body }));
  };
  ask("New plan", [idField, ...fields({})], "Create", create, () => (location.hash = `#/plans/${id}`));
}

/** Sends only the fields that were changed, so that it undoes no one else's edit. @param {Api.Plan} plan @param {() => unknown} done */
export function editPlan(plan, done) {
  /** @param {Values} values */
  const save = async (values) => {
    const changed = Object.entries(definition(values)).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
    );
    if (changed.length)
      await call("PATCH", path`/api/v1/throttle/plans/${plan.id}`, { body: Object.fromEntries(changed) });
  };
  const dialog = ask(`Edit ${plan.id}`, fields(plan), "Save", save, done);
  const before = definition(new Values(/** @type {HTMLFormElement} */ (dialog.querySelector("form"))));
}
