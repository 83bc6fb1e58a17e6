// Keys, who made them, and revoking them.

import { KEYS, call, path } from "../api.js";
import { may } from "../permissions.js";
import { ask, rowTool } from "../ui/dialog.js";
import { badge, button, empty, h, name, note } from "../ui/dom.js";
import { checkbox } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";
import { createCustomerKey } from "./create.js";

/** @param {Api.Key} key */
function state({ revoked_at, expires_at }) {
  if (revoked_at) return badge("revoked");
  if (!expires_at) return badge("active", "good");
  return Date.parse(expires_at) > Date.now() ? badge(`until ${moment(expires_at)}`, "good") : badge("expired");
}

/** @param {Api.Key} key */
const powers = ({ access, scopes, bypass }) =>
  h(
    "span",
    { class: "badges" },
    ...[access === "none" ? "your API only" : access, ...scopes].map((word) => badge(word)),
    bypass && badge("bypass", "warn"),
  );

/** @param {Api.Key} key */
const maker = ({ created_by, created_at, parent_id }) =>
  h("div", {}, name(created_by), note(created_at && moment(created_at), parent_id && ", with a key"));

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

/** It needs `may("read", "keys:admin")`, and loads at once. @param {string} [sub] Only the keys that act as this one. */
export function keysList(sub) {
  /** @param {Api.Key} key */
  const revoking = (key) =>
    (!key.revoked_at || key.scopes.some((scope) => scope === "admin" || scope === "keys:admin")) &&
    rowTool(key.revoked_at ? "Revoke all" : "Revoke", key.name, () => revokeKey(key, list.reload));
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things: "keys",
    source: fromApi(KEYS, "keys", () => ({ sub, page_size: sub ? 10 : 20 })),
    /** @type {import("../ui/table.js").Columns<Api.Key>} */
    columns: [
      ["Key", (key) => h("div", {}, key.name, note(name(key.hint)))],
      !sub && ["Acts as", (key) => name(key.sub)],
      ["May use", powers],
      ["Made by", maker],
      ["State", state, "whole"],
      ["Last used", (key) => (key.last_used_at ? moment(key.last_used_at) : "Never"), "whole"],
      may("full", "keys:admin") && ["Actions", revoking, "tools"],
    ],
    none: () =>
      sub
        ? empty(may("read", "admin") ? "No keys" : "You have made it no keys")
        : empty("No keys", "A key is a token for your backend, which lasts until you revoke it."),
  });
  return list;
}

/** For a customer's page: its keys, and the button that makes one, for whoever may. @param {string} sub */
export function customerKeys(sub) {
  const { element, reload } = keysList(sub);
  const mayCreate = may("full", "keys:admin") && may("full", "meter:customers");
  return { element, reload, create: mayCreate && button("New key", () => createCustomerKey(sub, reload)) };
}
