import { show } from "./dialog.js";
import { button, h } from "./dom.js";
import { field } from "./form.js";

/** Shows what cannot be shown again, ready to copy. @param {string} title @param {string} sentence @param {string} label @param {string} value */
export function showSecret(title, sentence, label, value) {
  const box = field(label, "secret", { value, readonly: true });
  const input = /** @type {HTMLInputElement} */ (box.querySelector("input"));
  async function copy() {
    input.select();
    // A page that is not served securely has no clipboard, and the selection then has to do.
    await navigator.clipboard?.writeText(value).then(() => (copying.textContent = "Copied"));
  }
  const copying = button("Copy", copy, { class: "primary" });
  const done = button("Done", () => dialog.close());
  const buttons = h("div", { class: "buttons" }, copying, done);
  const dialog = show(title, "wide", h("div", { class: "panel" }, h("p", {}, sentence), box, buttons));
  input.select();
}
