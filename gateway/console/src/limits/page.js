// The platform limiter, for admins.

import { call, hasCode } from "../api.js";
import { card, columns, command, empty, facts, h, heading } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { problem, warnings } from "../ui/problem.js";
import { ADMIN, collectionCard } from "./collection.js";
import { resolverCard } from "./resolver.js";
import { ENDPOINTS, MODULES, TIERS, lockOut } from "./rules.js";
import { USERS } from "./users.js";

const DEFAULT = `${ADMIN}/default`;

export function limitsPage() {
  const page = panel(async (read) => {
    try {
      // One request finds a missing scope, where each list would otherwise fail by itself.
      const limit = await read(DEFAULT);
      const resolver = resolverCard();
      const rules = [MODULES, ENDPOINTS].map((kind) => collectionCard(kind, resolver.clear));
      // Where a rule does nothing depends on the tiers.
      const tierChanged = () => [resolver.clear(), ...rules.map((list) => list.reload())];
      return [
        resolver.element,
        columns(collectionCard(TIERS, tierChanged).element, defaultCard(limit, tierChanged)),
        columns(...rules.map((list) => list.element)),
        collectionCard(USERS, resolver.clear).element,
      ];
    } catch (error) {
      if (!hasCode(error, "forbidden")) throw error;
      const token = command("snug token --sub me --scope rate-limit:admin");
      return [
        problem(error),
        empty("This page is for admins", "Sign out, and paste a token such as this one's:", token),
      ];
    }
  });
  return [heading("Platform limits"), page.element];
}

/** @param {Api.Limits} first @param {() => unknown} changed */
function defaultCard(first, changed) {
  const shown = h("div");
  /** @param {Api.Limits} limit */
  const show = (limit) =>
    shown.replaceChildren(facts([["For every principal that has no tier", rate(limit)]], "tiles"));
  function change() {
    const warn = warnings();
    return edit({
      what: "the default tier",
      read: () => call("GET", DEFAULT),
      fields: (/** @type {Api.Limits} */ limit) => [row(...limitFields(limit))],
      body: (values) => values.limits(),
      async save({ whole, etag }) {
        warn(lockOut(/** @type {Api.Limits} */ (whole)));
        show(await call("PUT", DEFAULT, { body: whole, etag }));
      },
      done: changed,
    });
  }
  show(first);
  return card("Default tier", [action("Edit default", change)], shown);
}
