import { runtime } from "#runtime";
import { type Id, toText } from "./id.js";

const LONGEST = 256;
/** What leaves room for `~` and a hash. */
const KEPT = 191;
const RESERVED = "%*?[]";
/** No escaped text ends like this. */
const PREFLIGHT = "%preflight";

/** Makes any text into a valid subject, just as Snug's other clients do. Different texts stay different. */
export async function toSubject(id: Id): Promise<string> {
  return encode(toText("subject", id), "");
}

/** The subject from which a caller's CORS preflights spend. */
export async function toPreflightSubject(id: Id): Promise<string> {
  return encode(toText("subject", id), PREFLIGHT);
}

async function encode(text: string, suffix: string): Promise<string> {
  const encoder = new TextEncoder();
  const escaped = (Array.from(encoder.encode(text), escapeByte).join("") || "%") + suffix;
  if (escaped.length <= LONGEST) return escaped;
  const hash = new Uint8Array(await runtime.crypto.subtle.digest("SHA-256", encoder.encode(text + suffix)));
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
