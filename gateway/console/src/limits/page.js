// The platform limiter, for admins.

import { call, hasCode } from "../api.js";
import { ask } from "../ui/dialog.js";
import { button, card, columns, command, empty, facts, heading } from "../ui/dom.js";
import { limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";
import { panel, problem } from "../ui/panel.js";
import { ADMIN, collectionCard } from "./collection.js";
import { resolverCard } from "./resolver.js";
import { ENDPOINTS, MODULES, TIERS } from "./rules.js";
import { USERS } from "./users.js";

export function limitsPage() {
  const page = panel(async (read) => {
    try {
      // One request finds a missing scope, where each list would otherwise fail by itself.
      const limit = await read(`${ADMIN}/default`);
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

/** @param {Api.Limits} limit @param {() => unknown} changed */
function defaultCard(limit, changed) {
  const shown = panel(async () => [facts([["For every principal that has no tier", rate(limit)]], "tiles")]);
  /** @param {import("../ui/form.js").Values} values */
  const save = async (values) => (limit = await call("PUT", `${ADMIN}/default`, { body: values.limits() }));
  const edit = () =>
    ask("Edit the default tier", [row(...limitFields(limit))], "Save", save, () => [shown.reload(), changed()]);
  return card("Default tier", [button("Edit default", edit)], shown.element);
}
