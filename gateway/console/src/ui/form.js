// Fields and forms. The API judges what was typed, and a refusal loses none of it.

import { button, h } from "./dom.js";
import { problem } from "./panel.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {object} FieldOptions
 * @property {"text" | "password" | "number" | "date" | "checkbox" | "lines"} [type]
 * @property {string | number | boolean | null} [value]
 * @property {[value: string, text: string][]} [choices] Makes it a drop-down list.
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [required]
 * @property {boolean} [readonly]
 */

let fields = 0;

/** @param {[value: string, text: string][]} choices @param {string} chosen */
export const options = (choices, chosen) =>
  choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

/** @param {string} label @param {string} name @param {FieldOptions} options */
export function field(label, name, { type = "text", value, choices, hint, ...rest } = {}) {
  const id = `field-${++fields}`;
  const common = {
    id,
    name,
    "aria-describedby": hint && `${id}-hint`,
    autocomplete: "off",
    spellcheck: "false",
    ...rest,
  };
  const text = String(value ?? "");
  const control = choices
    ? h("select", common, ...options(choices, text))
    : type === "lines"
      ? h("textarea", { ...common, rows: 2 }, text)
      : h("input", { ...common, type, ...(type === "checkbox" ? { checked: value } : { value: text }) });
  const help = hint && h("small", { id: `${id}-hint` }, hint);
  return h("div", { class: `field ${type}` }, h("label", { for: id }, label), control, help);
}

/** Fields side by side, where there is room. @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {Partial<Api.Limits>} limits */
export const limitFields = ({ max_requests, window_seconds = 60 } = {}) => [
  field("Max requests", "max_requests", { type: "number", value: max_requests, required: true }),
  field("Window (seconds)", "window_seconds", { type: "number", value: window_seconds, required: true }),
];

/**
 * Rows of fields that can be added and removed. Read them by position, with `Values.count`.
 * @template T
 * @param {string} legend @param {string} noun @param {T[]} items @param {(item?: T) => Child[]} fieldsOf
 */
export function repeated(legend, noun, items, fieldsOf) {
  /** @param {T} [item] */
  function line(item) {
    const element = row(...fieldsOf(item));
    const remove = () => {
      element.remove();
      add.focus();
    };
    element.append(button("Remove", remove, { class: "quiet", "aria-label": `Remove this ${noun}` }));
    return element;
  }
  const add = button(`Add ${noun}`, () => {
    const added = line();
    add.before(added);
    added.querySelector("input")?.focus();
  });
  return h("fieldset", {}, h("legend", {}, legend), ...items.map(line), add);
}

/** What a form holds. `index` picks among fields of one name. */
export class Values {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.data = new FormData(form);
  }
  /** @param {string} name */
  count = (name) => this.data.getAll(name).length;
  /** @param {string} name */
  flag = (name) => this.data.has(name);
  /** @param {string} name */
  text = (name, index = 0) => String(this.data.getAll(name)[index] ?? "");
  /** @param {string} name */
  lines = (name) => this.text(name).split(/\r?\n/).filter(Boolean);
  /** Null if it is empty. @param {string} name */
  number = (name, index = 0) => (this.text(name, index) ? Number(this.text(name, index)) : null);

  limits = (index = 0) => ({
    max_requests: this.number("max_requests", index),
    window_seconds: this.number("window_seconds", index),
  });
}

/**
 * @param {Child[]} children
 * @param {string} verb The text of its button.
 * @param {(values: Values) => Promise<unknown>} submit
 * @param {Child[]} otherButtons
 */
export function form(children, verb, submit, ...otherButtons) {
  const [failure, send] = [h("div"), h("button", { class: "primary" }, verb)];
  const element = h("form", {}, ...children, failure, h("div", { class: "buttons" }, send, ...otherButtons));
  // The browser cannot point at a field that is folded away.
  const unfold = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).closest("details")?.toggleAttribute("open", true);
  element.addEventListener("invalid", unfold, { capture: true });
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    // Not `disabled`, which would drop the keyboard's focus.
    if (send.ariaDisabled) return;
    send.ariaDisabled = "true";
    failure.replaceChildren();
    await submit(new Values(element)).catch((error) => {
      failure.append(problem(error));
      failure.scrollIntoView({ block: "nearest" });
    });
    send.ariaDisabled = null;
  });
  return element;
}
