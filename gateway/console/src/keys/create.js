// Making a key, and seeing its secret once.

import { KEYS, call, session } from "../api.js";
import { may } from "../permissions.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, onlyIf, timeField } from "../ui/form.js";
import { showSecret } from "../ui/secret.js";

/** @typedef {import("../ui/values.js").Values} Values */

const ACCESS = {
  use: "Use: checks, events and reads",
  read: "Read: changes and spends nothing",
  full: "Full",
  none: "None: a customer's key to your own API",
};
const SCOPES = {
  "meter:delegate": "See and record any customer's usage",
  "meter:customers": "Also change subscriptions, credit, charges and payments",
  "meter:admin": "Also change metrics, prices and packages, and close periods",
  "throttle:admin": "Reset the limits of its own plans",
  "rate-limit:admin": "Change platform limits",
  "keys:admin": "Make and revoke keys",
  admin: "Everything, and see the audit trail",
};
const BYPASS = { "": "Default", true: "Bypass them", false: "Apply them" };
const ONCE = "Copy it now. Snug keeps only its digest, so it cannot be shown again.";

/**
 * @param {string} title @param {import("../ui/dom.js").Child[]} fields Those between its name and its end.
 * @param {(values: Values) => object} read @param {() => unknown} done
 */
function askForKey(title, fields, read, done) {
  /** @param {Values} values */
  async function submit(values) {
    const [body, maker] = [{ name: values.text("name"), expires_at: values.time("expires_at") }, session.principal];
    const key = await call("POST", KEYS, { body: { ...body, ...read(values) } });
    // Even if the user has gone to another page, since there is no second chance.
    if (session.principal === maker) showSecret(`The key ${key.name}`, ONCE, "Secret", key.secret);
  }
  const name = field("Name", "name", { required: true, placeholder: "What it is for" });
  ask({ title, fields: [name, ...fields, timeField("Expires", "expires_at", "never")], verb: "Create", submit, done });
}

/** It offers only what its maker can give. @param {() => unknown} done */
export function createKey(done) {
  const access = field("Access", "access", { choices: Object.entries(ACCESS) });
  const scopes = Object.entries(SCOPES).filter(([scope]) => may("full", scope));
  const boxes = scopes.map(([scope, text]) => checkbox(`${text} (${scope})`, scope));
  const hint = "By default, only a use key that acts as you bypasses them.";
  const fields = [
    access,
    onlyIf(
      access,
      ({ value }) => value !== "none",
      h("fieldset", {}, h("legend", {}, "Scopes"), ...boxes),
      may("full", "rate-limit:admin") && field("Platform limits", "bypass", { choices: Object.entries(BYPASS), hint }),
    ),
    onlyIf(
      access,
      ({ value }) => may("full", value === "none" ? "meter:customers" : "admin"),
      field("Acts as", "sub", { placeholder: session.principal, hint: "Such as a customer's id. Empty is you." }),
    ),
  ];
  /** @param {Values} values */
  const read = (values) => ({
    access: values.text("access"),
    sub: values.text("sub"),
    scopes: scopes.map(([scope]) => scope).filter(values.flag),
    bypass: values.text("bypass") ? values.text("bypass") === "true" : null,
  });
  askForKey("New key", fields, read, done);
}

/** @param {string} sub @param {() => unknown} done */
export function createCustomerKey(sub, done) {
  const what = h("p", { class: "note" }, "It is for your own API, and gives no access to Snug.");
  askForKey(`New key for ${sub}`, [what], () => ({ sub, access: "none" }), done);
}
