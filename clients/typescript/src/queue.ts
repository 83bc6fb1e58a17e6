// The checks that wait for a call. Time in the queue counts against no limit, so load never degrades a check.

import type { Answer, Check } from "./check.js";
import { type Decision, overloaded } from "./decision.js";
import type { Denials } from "./denials.js";
import { isPassing, Unavailable } from "./errors.js";
import { keepAlive } from "./host.js";

const CAPACITY = 10_000;
const CALLS_IN_FLIGHT = 4;
/** Small enough for a call to stay quick. */
const BATCH_SIZE = 100;

export interface Checker {
  /** Gives an answer for each check, in order, and throws if the whole call fails. */
  ask(checks: Check[]): Promise<Answer[]>;
  degrade(cause: Unavailable): Decision;
}

interface Waiter {
  check: Check;
  resolve: (answer: Answer) => void;
}

export class Queue {
  #waiting: Waiter[] = [];
  /** Those whose denial another check is asking about. They are here only while a call is in flight. */
  readonly #following: Waiter[] = [];
  #calls = 0;

  constructor(
    private readonly checker: Checker,
    private readonly denials: Denials,
    private readonly mostCalls = CALLS_IN_FLIGHT,
  ) {}

  answer(check: Check): Answer | Promise<Answer> {
    const known = this.denials.recall(check);
    if (known) return known;
    if (this.#waiting.length + this.#following.length >= CAPACITY) return overloaded();
    return new Promise((resolve) => {
      this.#waiting.push({ check, resolve });
      this.#startCalls();
    });
  }

  #startCalls(): void {
    while (this.#calls < this.mostCalls && this.#waiting.length > 0) {
      const batch = this.#takeBatch();
      if (batch.length > 0) void keepAlive(this.#call(batch));
    }
  }

  #takeBatch(): Waiter[] {
    const batch: Waiter[] = [];
    while (batch.length < BATCH_SIZE) {
      const waiter = this.#waiting.shift();
      if (!waiter) break;
      const known = this.denials.recall(waiter.check);
      if (known) {
        waiter.resolve(known);
      } else if (this.#calls + batch.length > 0 && this.denials.isInQuestion(waiter.check)) {
        this.#following.push(waiter);
      } else {
        this.denials.ask(waiter.check);
        batch.push(waiter);
      }
    }
    return batch;
  }

  async #call(batch: Waiter[]): Promise<void> {
    this.#calls += 1;
    const outcome = await this.checker.ask(batch.map(({ check }) => check)).catch((error: unknown) => error as Error);
    this.#calls -= 1;
    if (this.#following.length > 0) this.#waiting = [...this.#following.splice(0), ...this.#waiting];

    // Those that wait would meet the same fault, each after the others' time.
    const settled = isPassing(outcome) ? [...batch, ...this.#waiting.splice(0)] : batch;
    for (const [index, waiter] of settled.entries()) {
      const answer = Array.isArray(outcome) ? outcome[index] : outcome;
      waiter.resolve(this.#conclude(waiter.check, answer ?? new Error("Snug gave no result for the check")));
    }
    this.#startCalls();
  }

  #conclude(check: Check, answer: Answer): Answer {
    if (answer instanceof Unavailable) {
      const degraded = this.checker.degrade(answer);
      return this.denials.fallBack(check) ?? degraded;
    }
    this.denials.learn(check, answer);
    return answer;
  }
}
