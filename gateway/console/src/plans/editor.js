// The form that creates and edits a plan.

import { PLANS, call, path } from "../api.js";
import { ask } from "../ui/dialog.js";
import { edit } from "../ui/edit.js";
import { field, folded, row } from "../ui/form.js";
import { PLAN_FIELDS } from "./fields.js";

/** @typedef {import("../ui/values.js").Values} Values */

/** @param {Partial<Api.Plan>} plan */
function fields(plan) {
  /** @param {string} [rareRow] */
  const inputs = (rareRow) =>
    PLAN_FIELDS.filter(([, entry]) => entry.rareRow === rareRow).map(([name, { input }]) => input(name, plan));
  const rareRows = new Set(PLAN_FIELDS.flatMap(([, { rareRow }]) => rareRow ?? []));
  return [...inputs(), folded("More settings", false, ...[...rareRows].map((name) => row(...inputs(name))))];
}

/** @param {Values} values */
const body = (values) => Object.fromEntries(PLAN_FIELDS.map(([name, { read }]) => [name, read(name, values)]));

export function createPlan() {
  let id = "";
  const hint = "Lower-case letters, digits and -.";
  /** @param {Values} values */
  async function submit(values) {
    ({ id } = await call("POST", PLANS, { body: { id: values.text("id"), ...body(values) } }));
    return `Created the plan ${id}.`;
  }
  const all = [field("Id", "id", { required: true, placeholder: "api-calls", hint }), ...fields({})];
  const done = () => (location.hash = `#/plans/${id}`);
  ask({ title: "New plan", fields: all, verb: "Create", submit, done, style: "wide" });
}

/** @param {string} id @param {() => unknown} done */
export function editPlan(id, done) {
  const route = PLANS + path`/${id}`;
  return edit({
    what: `the plan ${id}`,
    read: () => call("GET", route),
    fields,
    body,
    save: ({ changed, etag }) => call("PATCH", route, { body: changed, etag }),
    done,
    style: "wide",
  });
}
