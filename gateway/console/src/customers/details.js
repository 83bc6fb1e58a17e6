// A customer's name and address, and whether it is suspended.

import { call, hasCode } from "../api.js";
import { may } from "../permissions.js";
import { ask } from "../ui/dialog.js";
import { badge, button, card, facts, h, name } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { field, row } from "../ui/form.js";
import { customerAddress, customerLink } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { Caution } from "../ui/problem.js";
import { customerRoute } from "./route.js";

/** @param {Partial<Api.Customer>} customer */
const fields = ({ name, email, address }) => [
  row(field("Name", "name", { value: name }), field("Email", "email", { type: "email", value: email })),
  field("Address and tax id", "address", { type: "lines", value: address, hint: "Its statements show these lines." }),
];

/** @param {import("../ui/values.js").Values} values */
const body = (values) =>
  Object.fromEntries(["name", "email", "address"].map((name) => [name, values.text(name) || null]));

/** @param {string} searched What was searched for, which may be its id. */
export function createCustomer(searched) {
  let id = "";
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    id = values.text("id");
    try {
      await call("PATCH", customerRoute(id), { body: body(values), etag: null });
    } catch (error) {
      if (!hasCode(error, "precondition_failed")) throw error;
      throw new Caution("A customer has this id already, and was left as it is:", customerLink(id));
    }
    return `Created the customer ${id}.`;
  }
  const hint = "Exactly as your code names it when it records usage. It cannot be changed.";
  const all = [
    field("Id", "id", { value: /[\s@/]/.test(searched) ? "" : searched, required: true, hint }),
    ...fields({}),
  ];
  ask({
    title: "New customer",
    fields: all,
    verb: "Create",
    submit,
    done: () => (location.hash = customerAddress(id)),
  });
}

/** @param {string} id @param {() => unknown} done */
const editDetails = (id, done) =>
  edit({
    what: `the details of ${id}`,
    /** @returns {Promise<Api.Customer>} */
    read: () => call("GET", customerRoute(id)),
    fields,
    body,
    save: ({ changed, etag }) => call("PATCH", customerRoute(id), { body: changed, etag }),
    done,
  });

/** It sets that one field, so it can undo no one's edit. @param {Api.Customer} customer @param {() => unknown} done */
function suspension({ id, suspended }, done) {
  const [verb, past, effect] = suspended
    ? ["Resume", "Resumed", "Its requests are allowed again within a second."]
    : [
        "Suspend",
        "Suspended",
        "Its requests are refused within a second. Its fees and credit go on: cancel its subscription to stop those.",
      ];
  async function submit() {
    // Any version will do, but one that was erased meanwhile must not be made again.
    const { etag } = await call("GET", customerRoute(id));
    await call("PATCH", customerRoute(id), { body: { suspended: !suspended }, etag });
    return `${past} ${id}.`;
  }
  const style = suspended ? undefined : "destructive";
  return button(verb, () => ask({ title: `${verb} ${id}?`, fields: [h("p", {}, effect)], verb, submit, done, style }));
}

/** @param {Api.Customer} customer @param {() => unknown} done */
export function detailsCard(customer, done) {
  const { id, email, address, suspended, metadata = {} } = customer;
  const tools = may("full", "meter:customers")
    ? [action("Edit details", () => editDetails(id, done)), suspension(customer, done)]
    : [];
  const own = Object.entries(metadata).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return card(
    "Details",
    tools,
    facts([
      ["Id", name(id)],
      ["Name", customer.name],
      ["Email", email],
      ["Address", address],
      ["State", h("span", {}, suspended ? badge("Suspended", "bad") : badge("Active", "good"))],
      ["Metadata", own.join("\n")],
    ]),
  );
}
