// Reads what a form holds, or one of its rows.

/** Without the spaces and invisible marks that come with pasted text. @param {string} text */
export const tidy = (text) => text.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");

export class Values {
  /** @param {Element} root A form, or a row of `repeated`. */
  constructor(root) {
    this.root = root;
  }

  /** Those that are in no row of their own, and are in use. @param {string} selector */
  #own(selector) {
    const isOwn = (/** @type {Element} */ found) => found.parentElement?.closest("form, [data-row]") === this.root;
    return [...this.root.querySelectorAll(selector)].filter((found) => isOwn(found) && !found.closest(":disabled"));
  }

  /** @param {string} name */
  #control = (name) => /** @type {HTMLInputElement | undefined} */ (this.#own(`[name="${name}"]`)[0]);

  /** @param {string} name */
  rows = (name) => this.#own(`[data-row="${name}"]`).map((row) => new Values(row));
  /** @param {string} name */
  flag = (name) => this.#control(name)?.checked ?? false;
  /** @param {readonly (readonly string[])[]} table Each row starts with a name. */
  flags = (table) => Object.fromEntries(table.map(([name]) => [name, this.flag(name)]));

  /** What was typed is tidied. What the form came with, or offered as a choice, is exact. @param {string} name */
  text(name) {
    const control = this.#control(name);
    if (!control) return "";
    return control.tagName === "SELECT" || control.value === control.defaultValue ? control.value : tidy(control.value);
  }

  /** @param {string} name */
  lines = (name) => this.text(name).split("\n").map(tidy).filter(Boolean);
  /** For items that cannot hold a comma. @param {string} name */
  words = (name) => this.text(name).split(/[\n,]/).map(tidy).filter(Boolean);
  /** A whole number, or null. @param {string} name */
  number = (name) => (this.text(name) ? Number(this.text(name)) : null);
  /** A decimal as its text, which no double has rounded; or null. @param {string} name */
  amount = (name) => this.text(name) || null;
  /** @param {string} name */
  time = (name) => (this.text(name) ? new Date(this.text(name)).toISOString() : null);

  /** Of `dayFields`: a bare date, a time, or null. @param {string} name */
  day(name) {
    const [date, clock] = [this.text(name), this.text(`${name}-clock`)];
    if (clock && !date) throw new Error("a time of day needs its date");
    return clock ? new Date(`${date}T${clock}`).toISOString() : date || null;
  }

  limits = () => ({ max_requests: this.number("max_requests"), window_seconds: this.number("window_seconds") });

  /**
   * An object with an entry for each row.
   * @template T
   * @param {string} name That of the rows, and of the field that names each. @param {(row: Values) => T} read
   */
  named(name, read) {
    const entries = this.rows(name).map((row) => /** @type {const} */ ([row.text(name), read(row)]));
    const twice = entries.find(([key], place) => entries.findIndex(([other]) => other === key) < place);
    if (twice) throw new Error(`the ${name} "${twice[0]}" is listed twice`);
    return Object.fromEntries(entries);
  }
}
