import { webcrypto } from "#crypto";

const LONGEST = 256;
/** What leaves room for `~` and a hash. */
const KEPT = 191;
const RESERVED = "%*?[]";

/** Makes any text into a valid subject, just as Snug's other clients do. Different texts stay different. */
export async function toSubject(text: string): Promise<string> {
  if (text === "") return "%";
  const bytes = new TextEncoder().encode(text);
  const escaped = Array.from(bytes, escapeByte).join("");
  if (escaped.length <= LONGEST) return escaped;
  const hash = new Uint8Array(await webcrypto.subtle.digest("SHA-256", bytes));
  return `${escaped.slice(0, KEPT)}~${Array.from(hash, hex).join("")}`;
}

function escapeByte(byte: number): string {
  const character = String.fromCharCode(byte);
  const isPlain = byte >= 0x21 && byte <= 0x7e && !RESERVED.includes(character);
  return isPlain ? character : `%${hex(byte).toUpperCase()}`;
}

function hex(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}
