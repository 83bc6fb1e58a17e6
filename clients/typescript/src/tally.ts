import { type Amount, type AmountInput, sum, toAmount } from "./amount.js";
import type { Dimensions } from "./meter.js";

export interface Usage<Units = AmountInput> {
  metric: string;
  units: Units;
  dimensions?: Dimensions;
}

/** The most events that one commit takes. */
export const COMMIT_SIZE = 100;

/** Keeps each add apart for as long as they all fit in a commit, and after that sums those of a kind. */
export class Tally {
  readonly #first: Usage<Amount>[] = [];
  readonly #sums = new Map<string, Usage<Amount>>();
  readonly #counted: Usage<Amount>[] = [];
  #isClosed = false;

  add({ metric, units, dimensions = {} }: Usage<AmountInput | undefined>): void {
    if (this.#isClosed) throw new Error("the hold is settled: add to it before its block ends");
    const pairs = Object.entries(dimensions).sort(([one], [other]) => (one < other ? -1 : 1));
    const usage = { metric, units: toAmount(units === undefined ? 1 : units), dimensions: Object.fromEntries(pairs) };
    if (units === undefined) {
      this.#counted.push(usage);
      return;
    }
    const kind = JSON.stringify([metric, pairs]);
    this.#sums.set(kind, { ...usage, units: sum(this.#sums.get(kind)?.units ?? "0", usage.units) });
    if (this.#first.length <= COMMIT_SIZE) this.#first.push(usage);
  }

  close(): Usage<Amount>[] {
    this.#isClosed = true;
    const measured = this.#first.length <= COMMIT_SIZE ? this.#first : this.#sums.values();
    return [...measured, ...this.#counted];
  }
}
