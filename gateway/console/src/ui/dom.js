// Builds elements. A string is always text: nothing here or elsewhere parses markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes
 */

/**
 * A function is a listener, as in `{ click: … }`. An attribute that is false or missing is left out.
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if ((value ?? false) !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} text @param {() => unknown} click @param {Attributes} attributes */
export const button = (text, click, attributes = {}) => h("button", { type: "button", click, ...attributes }, text);

/** A page's title, with its buttons. @param {string} title @param {Child[]} tools */
export const heading = (title, ...tools) => h("header", {}, h("h1", { tabindex: -1 }, title), ...tools);

/** @param {string} title @param {Child[]} tools @param {Child[]} children */
export const card = (title, tools, ...children) =>
  h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), ...tools), ...children);

/** @param {Child[]} cards */
export const columns = (...cards) => h("div", { class: "columns" }, ...cards);

/** @param {Child[]} children */
export const note = (...children) => h("p", { class: "note" }, ...children);

/** Says what is missing, and then what to do about it. @param {string} what @param {Child[]} next */
export const empty = (what, ...next) =>
  h(
    "div",
    { class: "empty" },
    h("strong", {}, what),
    ...next.map((step) => (typeof step === "string" ? note(step) : step)),
  );

/** @param {string} line */
export const command = (line) => h("pre", {}, h("code", {}, line));

/** In quotes, if it starts or ends with something that cannot be seen. @param {string} text */
export const shown = (text) => (/^[\s\p{Cf}]|[\s\p{Cf}]$/u.test(text) ? `“${text}”` : text);

/** A user's id or pattern, which must not reorder the text around it. @param {string} text */
export const name = (text) => h("bdi", { class: text.length > 20 ? "name" : "name short" }, shown(text));

/** @param {string} text @param {"" | "good" | "warn" | "bad"} tone */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** Those with no value are left out. @param {[label: string, value: Child][]} pairs @param {string} style */
export function facts(pairs, style = "facts") {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl",
    { class: style },
    ...known.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );
}

/**
 * Part of a track's width. It is set through the CSSOM, since the page's policy forbids `style` attributes.
 * @param {string} style @param {number} share
 */
export function bar(style, share) {
  const element = h("span", { class: style });
  element.style.width = `${100 * Math.min(1, share || 0)}%`;
  return element;
}
