// API keys: making one, seeing its secret once, and revoking it.

import { call, path, session } from "../api.js";
import { ask, rowTool, show } from "../ui/dialog.js";
import { badge, button, empty, h, heading, name, note } from "../ui/dom.js";
import { checkbox, field, timeField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";

const KEYS = "/api/v1/keys";
const ACCESS = {
  use: "Use: checks, events and reads",
  read: "Read: changes and spends nothing",
  full: "Full",
  none: "None: a customer's key to your own API",
};
const BYPASS = { "": "Default", true: "Bypass them", false: "Apply them" };

/** @param {Api.Key} key */
function state({ revoked_at, expires_at }) {
  if (revoked_at) return badge("revoked");
  if (!expires_at) return badge("active", "good");
  return Date.parse(expires_at) > Date.now() ? badge(`until ${moment(expires_at)}`, "good") : badge("expired");
}

/** @param {Api.Key} key */
const powers = ({ access, scopes, bypass }) =>
  h("span", {}, ...[access, ...scopes].map((word) => badge(word)), bypass && badge("bypass", "warn"));

/** @param {Api.Key} key */
function reveal({ name, secret }) {
  const box = field("Secret", "secret", { value: secret, readonly: true });
  const input = /** @type {HTMLInputElement} */ (box.querySelector("input"));
  async function copy() {
    input.select();
    // A page that is not served securely has no clipboard, and the selection then has to do.
    await navigator.clipboard?.writeText(secret).then(() => (copying.textContent = "Copied"));
  }
  const copying = button("Copy", copy, { class: "primary" });
  const buttons = h(
    "div",
    { class: "buttons" },
    copying,
    button("Done", () => dialog.close()),
  );
  const warning = h("p", {}, "Copy it now. Snug keeps only its digest, so it cannot be shown again.");
  const dialog = show(`The key ${name}`, "wide", h("div", { class: "panel" }, warning, box, buttons));
  input.select();
}

/** @param {() => unknown} changed */
function createKey(changed) {
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    const texts = Object.fromEntries(["name", "access", "sub"].map((name) => [name, values.text(name)]));
    const scopes = values.text("scopes").match(/[^\s,]+/g) ?? [];
    const bypass = values.text("bypass") ? values.text("bypass") === "true" : null;
    const body = { ...texts, scopes, bypass, expires_at: values.time("expires_at") };
    const key = await call("POST", KEYS, { body });
    // Even if the user has gone to another page, since there is no second chance.
    reveal(key);
  }
  const fields = [
    field("Name", "name", { required: true, placeholder: "What it is for" }),
    field("Access", "access", { choices: Object.entries(ACCESS) }),
    field("Scopes", "scopes", {
      placeholder: "None",
      hint: "Such as meter:delegate or meter:customers, with spaces between them.",
    }),
    field("Acts as", "sub", {
      placeholder: session.principal,
      hint: "Only an admin can name another, such as a customer.",
    }),
    field("Platform limits", "bypass", {
      choices: Object.entries(BYPASS),
      hint: "Bypassing needs rate-limit:admin, and is then the default for a use key that acts as you.",
    }),
    timeField("Expires", "expires_at", "never"),
  ];
  ask({ title: "New key", fields, verb: "Create", submit, done: changed });
}

/** A key that is revoked already can still have customers' keys. @param {Api.Key} key @param {() => unknown} changed */
function revokeKey({ id, name, revoked_at }, changed) {
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    const query = { all: Boolean(revoked_at) || values.flag("all") };
    const { also_revoked, kept } = await call("DELETE", KEYS + path`/${id}`, { query });
    return `Revoked the key ${name}, and ${also_revoked} more. Customers' keys kept: ${kept}.`;
  }
  const effect =
    "It stops working within a second, and so do the keys that were made with it, but for customers' keys.";
  const fields = revoked_at
    ? [h("p", {}, "The customers' keys that were made with it stop working within a second.")]
    : [h("p", {}, effect), checkbox("End its customers' keys too, as after a leak", "all", false)];
  const title = `Revoke ${revoked_at ? "all keys made with" : "the key"} ${name}?`;
  ask({ title, fields, verb: "Revoke", submit, done: changed, style: "destructive" });
}

export function keysPage() {
  /** Only an admin's key makes customers' keys. @param {Api.Key} key */
  const revoking = (key) =>
    (!key.revoked_at || key.scopes.includes("admin")) &&
    rowTool(key.revoked_at ? "Revoke all" : "Revoke", key.name, () => revokeKey(key, list.reload));
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things: "keys",
    source: fromApi(KEYS, "keys", () => ({ page_size: 20 })),
    /** @type {import("../ui/table.js").Column<Api.Key>[]} */
    columns: [
      ["Key", (key) => h("div", {}, key.name, note(name(key.hint)))],
      ["Acts as", (key) => name(key.sub)],
      ["May", powers],
      ["State", state, "whole"],
      ["Last used", (key) => (key.last_used_at ? moment(key.last_used_at) : "Never"), "whole"],
      ["Actions", revoking, "tools"],
    ],
    none: () => empty("No keys", "A key is a token for your backend, which lasts until you revoke it."),
  });
  const create = button("New key", () => createKey(list.reload), { class: "primary" });
  return [heading("Keys", list.search, create), h("section", { class: "card" }, list.element)];
}
