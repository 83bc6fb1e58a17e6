// JSON in which no amount passes through a double.

import { refuseFloat } from "./amount.js";

/** Strings are matched too, so that the digits inside them are passed over. */
const STRING_OR_FRACTION = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+\.\d+/g;

/** Snug writes every amount with a point, and no other number. A reviver sees the digits only from Node.js 21 on. */
export function parse(text: string): unknown {
  const quote = (token: string) => (token.startsWith('"') ? token : `"${token.replace(/\.0+$/, "")}"`);
  return JSON.parse(text.replace(STRING_OR_FRACTION, quote));
}

export function stringify(body: unknown): string {
  return JSON.stringify(body, (name, value: unknown) => {
    refuseFloat(name, value);
    return typeof value === "bigint" ? String(value) : value;
  });
}
