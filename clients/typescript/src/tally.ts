import { type Amount, type AmountInput, sum } from "./amount.js";
import type { Dimensions } from "./delivery.js";

export interface Usage<Units = AmountInput> {
  metric: string;
  units: Units;
  dimensions?: Dimensions;
}

/** The most events that one commit takes. */
export const COMMIT_SIZE = 100;

/** What has been added to a hold. */
export class Tally {
  /** In order. The adds of one metric and dimensions share a kind. */
  readonly #adds: { kind: Omit<Usage, "units">; units: Amount }[] = [];
  readonly #kinds = new Map<string, Omit<Usage, "units">>();

  add({ metric, units, dimensions = {} }: Usage<Amount>): void {
    const pairs = Object.entries(dimensions).sort(([one], [other]) => (one < other ? -1 : 1));
    const key = JSON.stringify([metric, pairs]);
    const kind = this.#kinds.get(key) ?? { metric, dimensions };
    this.#kinds.set(key, kind);
    this.#adds.push({ kind, units });
  }

  /** One for each add. If those do not fit in a commit, the adds of a kind are summed where that changes no usage. */
  async events(isSum: (metric: string) => Promise<boolean>): Promise<Usage<Amount>[]> {
    const summed = new Set<string>();
    if (this.#adds.length > COMMIT_SIZE) {
      const metrics = new Set([...this.#kinds.values()].map(({ metric }) => metric));
      for (const metric of metrics) if (await isSum(metric)) summed.add(metric);
    }
    const sums = new Map<Omit<Usage, "units">, Amount>();
    const apart: Usage<Amount>[] = [];
    for (const { kind, units } of this.#adds) {
      if (summed.has(kind.metric)) sums.set(kind, sum(sums.get(kind) ?? "0", units));
      else apart.push({ ...kind, units });
    }
    return [...Array.from(sums, ([kind, units]) => ({ ...kind, units })), ...apart];
  }
}
