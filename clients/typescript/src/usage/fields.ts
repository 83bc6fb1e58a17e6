/** Reads an SDK's object and parsed JSON alike. A field that is absent or null reads as empty. */
export class Fields {
  readonly #source?: Record<string, unknown>;

  constructor(source?: unknown) {
    if (typeof source === "object" && source !== null) this.#source = source as Record<string, unknown>;
  }

  get exists(): boolean {
    return this.#source !== undefined;
  }

  child(name: string): Fields {
    return new Fields(this.#get(name));
  }

  children(name: string): Fields[] {
    const value = this.#get(name);
    return Array.isArray(value) ? value.map((each) => new Fields(each)) : [];
  }

  text(name: string): string {
    const value = this.#get(name);
    return typeof value === "string" ? value : "";
  }

  count(name: string): number {
    return toCount(name, this.#get(name) ?? 0);
  }

  /** A copy, with each field that is not null in `newer`. */
  updated(newer: Fields): Fields {
    const present = Object.entries(newer.#source ?? {}).filter(([, value]) => value !== null && value !== undefined);
    return new Fields({ ...this.#source, ...Object.fromEntries(present) });
  }

  /** Gemini's JSON is in camel case. */
  #get(name: string): unknown {
    return this.#source?.[name] ?? this.#source?.[name.replace(/_(.)/g, (_, first: string) => first.toUpperCase())];
  }
}

export function toCount(name: string, value: unknown): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= 0) return value;
  throw new TypeError(`${name} must be a count of tokens, not ${String(value)}`);
}
