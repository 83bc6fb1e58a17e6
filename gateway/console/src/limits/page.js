// The platform limiter, for admins.

import { call } from "../api.js";
import { may } from "../permissions.js";
import { card, columns, facts, heading } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { warnings } from "../ui/problem.js";
import { ADMIN, collectionCard } from "./collection.js";
import { resolverCard } from "./resolver.js";
import { ENDPOINTS, MODULES, TIERS, lockOut } from "./rules.js";
import { USERS } from "./users.js";

const DEFAULT = `${ADMIN}/default`;

export function limitsPage() {
  const resolver = resolverCard();
  const rules = [MODULES, ENDPOINTS].map((kind) => collectionCard(kind, resolver.clear));
  // Where a rule does nothing depends on the tiers.
  const tierChanged = () => [resolver.clear(), ...rules.map((list) => list.reload())];
  return [
    heading("Platform limits"),
    resolver.element,
    columns(collectionCard(TIERS, tierChanged).element, defaultCard(tierChanged)),
    columns(...rules.map((list) => list.element)),
    collectionCard(USERS, resolver.clear).element,
  ];
}

/** @param {() => unknown} changed */
function defaultCard(changed) {
  const { element, reload } = panel(async (read) => [
    facts([["For everyone who has no tier", rate(await read(DEFAULT))]], "tiles"),
  ]);
  function change() {
    const warn = warnings();
    return edit({
      what: "the default tier",
      read: () => call("GET", DEFAULT),
      fields: (/** @type {Api.Limits} */ limit) => [row(...limitFields(limit))],
      body: (values) => values.limits(),
      async save({ whole, etag }) {
        warn(lockOut(/** @type {Api.Limits} */ (whole)));
        await call("PUT", DEFAULT, { body: whole, etag });
      },
      done: () => [reload(), changed()],
    });
  }
  return card("Default tier", [may("full") && action("Edit default", change)], element);
}
