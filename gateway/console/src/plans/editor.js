// The form that creates and edits a plan.

import { call, path } from "../api.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { Values, field, row } from "../ui/form.js";
import { PLAN_FIELDS } from "./fields.js";

/** @param {Partial<Api.Plan>} plan */
function fields(plan) {
  /** @param {string} [rareRow] */
  const inputs = (rareRow) =>
    PLAN_FIELDS.filter(([, entry]) => entry.rareRow === rareRow).map(([name, { input }]) => input(name, plan));
  const rareRows = new Set(PLAN_FIELDS.flatMap(([, { rareRow }]) => rareRow ?? []));
  const rare = [...rareRows].map((name) => row(...inputs(name)));
  return [...inputs(), h("details", {}, h("summary", {}, "More settings"), ...rare)];
}

/** @param {Values} values */
const definition = (values) => Object.fromEntries(PLAN_FIELDS.map(([name, { read }]) => [name, read(name, values)]));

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
