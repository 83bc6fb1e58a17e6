// Fields and forms. The API judges what was typed, and a refusal loses none of it.

import { session } from "../api.js";
import { OWN_ZONE, zones } from "./calendar.js";
import { button, h } from "./dom.js";
import { reportFailure } from "./notice.js";
import { problem } from "./problem.js";
import { Values } from "./values.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {object} FieldOptions
 * @property {"text" | "password" | "number" | "amount" | "email" | "month" | "date" | "time" | "clock" | "checkbox" | "lines"} [type]
 * @property {string | number | boolean | null} [value]
 * @property {[value: string, text: string][]} [choices] Makes it a drop-down list.
 * @property {string[]} [suggestions] Are offered as the user types.
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {string} [pattern]
 * @property {boolean} [required]
 * @property {boolean} [readonly]
 * @property {boolean} [wide] Takes a line of its row to itself.
 */

export const AMOUNT = String.raw`\s*-?(\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?\s*`;

/** The browser stops what the API could only call malformed. @type {Record<string, import("./dom.js").Attributes>} */
const INPUTS = {
  number: { type: "number", min: 0, max: 1e15 },
  amount: { type: "text", pattern: AMOUNT, title: "A number such as 1234.5, with no commas" },
  // Firefox shows it as text.
  month: { type: "month", pattern: String.raw`\d{4}-\d\d`, placeholder: "YYYY-MM" },
  time: { type: "datetime-local", step: 1 },
  clock: { type: "time", step: 1 },
};

let fields = 0;

/** @param {[value: string, text: string][]} choices @param {string} chosen */
export const options = (choices, chosen) =>
  choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

/** @param {string[]} values @returns {[string, string][]} */
export const asChoices = (values) => [...new Set(values)].map((value) => [value, value]);

/** @param {string} label @param {string} name @param {FieldOptions} options */
export function field(label, name, { type = "text", value, choices, suggestions, hint, wide, ...rest } = {}) {
  const id = `field-${++fields}`;
  const described = { id, name, "aria-describedby": hint && `${id}-hint`, list: suggestions && `${id}-list` };
  const common = { ...described, autocomplete: "off", spellcheck: "false", ...rest };
  const text = type === "amount" ? String(value ?? "").replace(/\.0$/, "") : String(value ?? "");
  const content = type === "checkbox" ? { checked: value } : { value: text };
  const control = choices
    ? h("select", common, ...options(choices, text))
    : type === "lines"
      ? h("textarea", { ...common, rows: 2 }, text)
      : h("input", { type, ...INPUTS[type], ...common, ...content });
  return h(
    "div",
    { class: `field ${type}${wide ? " wide" : ""}` },
    h("label", { for: id }, label),
    control,
    suggestions && h("datalist", { id: `${id}-list` }, ...options(asChoices(suggestions), "")),
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/** @param {string} name @param {string} [value] @param {string} [placeholder] */
export const zoneField = (name, value, placeholder = "UTC") =>
  field("Time zone", name, { value, placeholder, suggestions: zones() });

/** In the browser's zone. @param {string} label @param {string} name @param {string} ifEmpty @param {string | null} [time] */
export function timeField(label, name, ifEmpty, time) {
  const value = time && new Date(time).toLocaleString("sv").replace(" ", "T");
  return field(label, name, { type: "time", value, hint: `${OWN_ZONE} time. Empty is ${ifEmpty}.` });
}

/**
 * A date, and a time of day that may stay empty.
 * @param {string} label @param {string} name @param {string} ifEmpty @param {string} zone Where the API takes a date to be.
 */
export const dayFields = (label, name, ifEmpty, zone) =>
  row(
    field(label, name, { type: "date", hint: `Empty is ${ifEmpty}.` }),
    field(`${label}, at`, `${name}-clock`, { type: "clock", hint: `${OWN_ZONE} time. Empty is midnight in ${zone}.` }),
  );

/** @param {string} label @param {string} name @param {boolean | null} [value] */
export const checkbox = (label, name, value) => field(label, name, { type: "checkbox", value });

/** Fields side by side, where there is room. @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {string} summary @param {boolean} open @param {Child[]} children */
export const folded = (summary, open, ...children) => h("details", { open }, h("summary", {}, summary), ...children);

/** Its content is made when it is first opened. @param {string} summary @param {() => Node} make */
export function foldedLazily(summary, make) {
  const details = folded(summary, false);
  details.addEventListener("toggle", () => details.append(make()), { once: true });
  return details;
}

/**
 * Fields that are shown and read only while another field passes a test.
 * @param {Element} other @param {(control: HTMLInputElement) => boolean} test @param {Child[]} children
 */
export function onlyIf(other, test, ...children) {
  const control = /** @type {HTMLInputElement} */ (other.querySelector("input, select"));
  const element = h("fieldset", { class: "plain" }, ...children);
  const follow = () => (element.hidden = element.disabled = !test(control));
  control.addEventListener("input", follow);
  follow();
  return element;
}

/** @param {Partial<Api.Limits>} limits */
export const limitFields = ({ max_requests, window_seconds = 60 } = {}) => [
  field("Max requests", "max_requests", { type: "number", value: max_requests, required: true }),
  field("Window (seconds)", "window_seconds", { type: "number", value: window_seconds, required: true }),
];

/**
 * Rows of fields that can be added and removed. `Values.rows(noun)` reads them.
 * @template T
 * @param {string} legend @param {string} noun @param {T[]} items @param {(item?: T) => Child[]} fieldsOf
 */
export function repeated(legend, noun, items, fieldsOf) {
  /** @param {T} [item] */
  function line(item) {
    const remove = () => {
      element.remove();
      add.focus();
    };
    const removal = button("Remove", remove, { class: "quiet", "aria-label": `Remove this ${noun}` });
    const element = h("div", { class: "row", "data-row": noun }, ...fieldsOf(item), removal);
    return element;
  }
  const add = button(`Add ${noun}`, () => {
    const added = line();
    add.before(added);
    /** @type {HTMLElement | null} */ (added.querySelector("input, select"))?.focus();
  });
  return h("fieldset", {}, h("legend", {}, legend), ...items.map(line), add);
}

/**
 * @param {Child[]} children
 * @param {string} verb The text of its button.
 * @param {(values: Values) => Promise<unknown>} submit
 * @param {Child[]} otherButtons
 */
export function form(children, verb, submit, ...otherButtons) {
  const [failure, send] = [h("div"), h("button", { class: "primary" }, verb)];
  const working = h("span", { class: "working note", hidden: true }, verb === "Save" ? "Saving…" : "Working…");
  const buttons = h("div", { class: "buttons" }, send, ...otherButtons, working);
  const element = h("form", {}, ...children, failure, buttons);
  // The browser cannot point at a field that is folded away.
  const unfold = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).closest("details")?.toggleAttribute("open", true);
  element.addEventListener("invalid", unfold, { capture: true });
  // The second half of a double click would accept a warning unread.
  send.addEventListener("click", (event) => event.detail > 1 && failure.hasChildNodes() && event.preventDefault());
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    // Not `disabled`, which would drop the keyboard's focus.
    if (send.ariaDisabled) return;
    const sender = session.token;
    const title = element.closest("[aria-label]")?.ariaLabel ?? verb;
    [send.ariaDisabled, working.hidden] = ["true", false];
    failure.replaceChildren();
    try {
      await submit(new Values(element));
    } catch (error) {
      if (!element.isConnected) return sender === session.token && reportFailure(title, error);
      failure.append(problem(error));
      failure.scrollIntoView({ block: "nearest" });
    } finally {
      [send.ariaDisabled, working.hidden] = [null, true];
    }
  });
  return element;
}
