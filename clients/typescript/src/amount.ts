/** An exact decimal from Snug, such as `"0.4"`. It is text, since it can have more digits than a double. */
export type Amount = `${number}`;

/** An integer, or a decimal as text. A number with a fraction is refused. */
export type AmountInput = number | bigint | string;

export function refuseFloat(name: string, value: unknown): void {
  if (typeof value === "number" && !Number.isSafeInteger(value)) {
    throw new TypeError(`${name} is ${value}, which is not an exact integer; write an amount as text, such as "0.40"`);
  }
}

export function toAmount(units: AmountInput): Amount {
  refuseFloat("units", units);
  const text = String(units);
  if (!/^\d+(\.\d+)?$/.test(text)) {
    throw new TypeError(`units must be a plain decimal of 0 or more, such as "0.40", not ${JSON.stringify(text)}`);
  }
  return text as Amount;
}

export function sum(first: Amount, second: Amount): Amount {
  const places = Math.max(placesOf(first), placesOf(second));
  const total = scaled(first, places) + scaled(second, places);
  const digits = String(total).padStart(places + 1, "0");
  return (places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`) as Amount;
}

function placesOf(amount: Amount): number {
  return amount.split(".")[1]?.length ?? 0;
}

function scaled(amount: Amount, places: number): bigint {
  return BigInt(amount.replace(".", "") + "0".repeat(places - placesOf(amount)));
}
