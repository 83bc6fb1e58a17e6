// IP addresses as numbers of 128 bits. An IPv4 address is its IPv4-mapped one, so the two spellings are equal.

export type Ip = bigint;

export interface Network {
  first: Ip;
  hostBits: bigint;
}

const MAPPED = 0xffffn;
const IPV4 = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;
/** An address in brackets or of IPv4, with or without a port. */
const WITH_PORT = /^(?:\[([^\]]*)\]|([\d.]+))(?::\d+)?$/;

/** Ignores a port, brackets and a zone. */
export function parseIp(text: string): Ip | undefined {
  const [, bracketed, dotted] = WITH_PORT.exec(text) ?? [];
  return parseBare((bracketed ?? dotted ?? text).replace(/%.*/s, ""));
}

/** One address, or a range such as `10.0.0.0/8`. */
export function parseNetwork(text: string): Network | undefined {
  const [, address = "", prefix] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const ip = parseBare(address);
  const width = IPV4.test(address) ? 32 : 128;
  const hostBits = BigInt(width - Number(prefix ?? width));
  return ip === undefined || hostBits < 0n ? undefined : { first: ip, hostBits };
}

export function contains({ first, hostBits }: Network, ip: Ip): boolean {
  return first >> hostBits === ip >> hostBits;
}

/** An IPv4 address whole, and an IPv6 one cut to its /64, since one host can have all of those. */
export function toCaller(ip: Ip): string {
  if (ip >> 32n === MAPPED) return [24n, 16n, 8n, 0n].map((shift) => (ip >> shift) & 0xffn).join(".");
  const groups = [112n, 96n, 80n, 64n].map((shift) => ((ip >> shift) & 0xffffn).toString(16));
  // The zeros that end a /64 are its longest run.
  while (groups.at(-1) === "0") groups.pop();
  return `${groups.join(":")}::/64`;
}

function parseBare(text: string): Ip | undefined {
  if (IPV4.test(text)) return text.split(".").reduce((ip, byte) => (ip << 8n) | BigInt(byte), MAPPED);
  if (!/^[\da-f:.]+$/i.test(text)) return undefined;
  try {
    // A URL checks an IPv6 address, and writes all of it in hexadecimal.
    const halves = new URL(`http://[${text}]`).hostname.slice(1, -1).split("::");
    const [head = [], tail = []] = halves.map((half) => (half ? half.split(":") : []));
    const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
    return groups.reduce((ip, group) => (ip << 16n) | BigInt(`0x${group}`), 0n);
  } catch {
    return undefined;
  }
}
