// JSON in which no amount passes through a double.

import { refuseFloat } from "./amount.js";

/** Strings are matched too, so that the digits inside them are passed over. */
const STRING_OR_FRACTION = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+\.\d+(?:[eE][+-]?\d+)?/g;
/** These fields of a package or a customer hold any JSON, so their numbers are no amounts. */
const FREE_FORM = ["features", "metadata"];

/** Snug writes every amount with a point, and no other number. A reviver sees the digits only from Node.js 21 on. */
export function parse(text: string): unknown {
  const quote = (token: string) => (token.startsWith('"') ? token : `"${token.replace(/\.0+$/, "")}"`);
  const exact: unknown = JSON.parse(text.replace(STRING_OR_FRACTION, quote));
  if (FREE_FORM.some((name) => text.includes(`"${name}":`))) restoreFreeForm(exact, JSON.parse(text));
  return exact;
}

function restoreFreeForm(exact: unknown, plain: unknown): void {
  if (!isObject(exact) || !isObject(plain)) return;
  for (const name of Object.keys(exact)) {
    // A map of prices has no id, and may name a metric `features`.
    if (FREE_FORM.includes(name) && typeof exact.id === "string") exact[name] = plain[name];
    else restoreFreeForm(exact[name], plain[name]);
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function stringify(body: unknown): string {
  const freeForm = new Set<unknown>();
  return JSON.stringify(body, function (this: unknown, name, value: unknown) {
    if (this === body ? FREE_FORM.includes(name) : freeForm.has(this)) freeForm.add(value);
    else refuseFloat(name, value);
    return typeof value === "bigint" ? String(value) : value;
  });
}
