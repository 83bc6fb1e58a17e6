/** A subject or a user: text, such as a UUID, or an integer. */
export type Id = string | number | bigint;

/** Any other value is refused, since all objects would have the same text, and so the same limit or bill. */
export function toText(name: string, id: unknown): string {
  if (typeof id === "string") return id;
  if (typeof id === "bigint" || Number.isSafeInteger(id)) return String(id);
  const found = id === null || id === undefined || typeof id === "number" ? String(id) : `of type ${typeof id}`;
  throw new TypeError(`a ${name} must be text or an exact integer, but this one is ${found}`);
}

/** Only a user that is left out means the token's own. A missing value must not bill the token's owner. */
export function userIn(options: { user?: Id }): string | undefined {
  if (!("user" in options)) return undefined;
  const user = toText("user", options.user);
  if (user === "") throw new TypeError("a user must not be empty");
  return user;
}
