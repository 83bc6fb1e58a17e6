// API keys: making one, seeing its secret once, and revoking it.

import { call, path, session } from "../api.js";
import { ask, confirm, rowTool, show } from "../ui/dialog.js";
import { badge, button, empty, h, heading, name, note } from "../ui/dom.js";
import { field, timeField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";

const KEYS = "/api/v1/keys";
const ACCESS = { use: "Use: checks, events and reads", read: "Read: changes and spends nothing", full: "Full" };

/** @param {Api.Key} key */
function state({ revoked_at, expires_at }) {
  if (revoked_at) return badge("revoked");
  if (!expires_at) return badge("active", "good");
  return Date.parse(expires_at) > Date.now() ? badge(`until ${moment(expires_at)}`, "good") : badge("expired");
}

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
    const key = await call("POST", KEYS, { body: { ...texts, scopes, expires_at: values.time("expires_at") } });
    // Even if the user has gone to another page, since there is no second chance.
    reveal(key);
  }
  const fields = [
    field("Name", "name", { required: true, placeholder: "What it is for" }),
    field("Access", "access", { choices: Object.entries(ACCESS) }),
    field("Scopes", "scopes", { placeholder: "None", hint: "Such as meter:delegate, with spaces between them." }),
    field("Acts as", "sub", {
      placeholder: session.principal,
      hint: "Only an admin can name another, such as a customer.",
    }),
    timeField("Expires", "expires_at", "never"),
  ];
  ask({ title: "New key", fields, verb: "Create", submit, done: changed });
}

export function keysPage() {
  /** @param {Api.Key} key */
  function revoking({ id, name, revoked_at }) {
    const effect = "It stops working within a second, and so does every key that was made with it.";
    const revoke = () => call("DELETE", KEYS + path`/${id}`);
    return (
      !revoked_at && rowTool("Revoke", name, () => confirm("Revoke", `the key ${name}`, effect, revoke, list.reload))
    );
  }
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things: "keys",
    source: fromApi(KEYS, "keys", () => ({ page_size: 20 })),
    /** @type {import("../ui/table.js").Column<Api.Key>[]} */
    columns: [
      ["Key", (key) => h("div", {}, key.name, note(name(key.hint)))],
      ["Acts as", (key) => name(key.sub)],
      ["May", (key) => h("span", {}, ...[key.access, ...key.scopes].map((word) => badge(word)))],
      ["State", state, "whole"],
      ["Last used", (key) => (key.last_used_at ? moment(key.last_used_at) : "Never"), "whole"],
      ["Actions", revoking, "tools"],
    ],
    none: () => empty("No keys", "A key is a token for your backend, which lasts until you revoke it."),
  });
  const create = button("New key", () => createKey(list.reload), { class: "primary" });
  return [heading("Keys", list.search, create), h("section", { class: "card" }, list.element)];
}
