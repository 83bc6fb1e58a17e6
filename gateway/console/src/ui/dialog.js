// Forms that open over the page.

import { button, h } from "./dom.js";
import { form } from "./form.js";

/**
 * It closes once `submit` has succeeded, and then calls `done`.
 * @param {string} title
 * @param {import("./dom.js").Child[]} children
 * @param {string} verb
 * @param {(values: import("./form.js").Values) => Promise<unknown>} submit
 * @param {() => unknown} done
 */
export function ask(title, children, verb, submit, done) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title));
  const page = location.hash;
  // What has been sent can no longer be cancelled.
  let sending = false;
  dialog.addEventListener("cancel", (event) => sending && event.preventDefault());
  dialog.addEventListener("close", () => dialog.remove());
  /** @param {import("./form.js").Values} values */
  async function finish(values) {
    sending = true;
    await submit(values).finally(() => (sending = false));
    dialog.close();
    // If the user has gone to another page, that stays.
    if (location.hash === page) done();
  }
  const cancel = button("Cancel", () => sending || dialog.close(), { autofocus: verb === "Delete" });
  dialog.append(form(children, verb, finish, cancel));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} what @param {string} effect @param {() => Promise<unknown>} remove @param {() => unknown} done */
export function askToDelete(what, effect, remove, done) {
  ask(`Delete ${what}?`, [h("p", {}, effect)], "Delete", remove, done).classList.add("destructive");
}

/** A row's buttons. @param {string} what @param {() => unknown} edit @param {() => unknown} remove */
export const rowTools = (what, edit, remove) =>
  h(
    "span",
    {},
    button("Edit", edit, { class: "quiet", "aria-label": `Edit ${what}` }),
    button("Delete", remove, { class: "quiet", "aria-label": `Delete ${what}` }),
  );
