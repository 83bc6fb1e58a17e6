// Sends recorded events before the process ends. It ends as it would have, and the host's handlers run as they would.

import process from "node:process";
import type { Backlog } from "./types.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;
/** A signal and then an exit take less than the 10 seconds that Docker allows, even if Snug is down. */
const AT_SIGNAL_MS = 3000;
const AT_EXIT_MS = 5000;

type Signal = (typeof SIGNALS)[number];

export class ExitGuard {
  readonly #backlogs = new Set<Backlog>();
  readonly #listening = new Set<Signal>();
  readonly #received = new Set<Signal>();
  #watchesExit = false;

  add(backlog: Backlog): void {
    this.#backlogs.add(backlog);
    if (!this.#watchesExit) process.on("exit", () => this.#sendLast());
    this.#watchesExit = true;
    for (const signal of SIGNALS) {
      // It goes first and then leaves, since some handlers end the process only if they find no other.
      if (!this.#listening.has(signal)) process.prependOnceListener(signal, this.#listeners[signal]);
      this.#listening.add(signal);
    }
  }

  delete(backlog: Backlog): void {
    this.#backlogs.delete(backlog);
    // Removing a listener drops a signal that is on its way, so they stay. But a host that has had a signal may raise
    // it again as its last act, and no listener would be run then.
    if (this.#backlogs.size === 0) for (const signal of this.#received) this.#stopListening(signal);
  }

  readonly #listeners = { SIGTERM: () => this.#onSignal("SIGTERM"), SIGINT: () => this.#onSignal("SIGINT") };

  #onSignal(signal: Signal): void {
    this.#listening.delete(signal);
    this.#received.add(signal);
    // The host's handler may end the process at once, or leave it to run and report its own losses.
    if (process.listenerCount(signal) > 0) this.#sendSync(AT_SIGNAL_MS);
    else void this.#endWith(signal);
  }

  async #endWith(signal: Signal): Promise<void> {
    // Only with the event loop can a token be renewed.
    await Promise.all([...this.#backlogs].map((backlog) => backlog.flush(AT_SIGNAL_MS)));
    this.#sendLast();
    this.#stopListening(signal);
    process.kill(process.pid, signal);
  }

  #sendLast(): void {
    for (const reportLosses of this.#sendSync(AT_EXIT_MS)) reportLosses();
  }

  #sendSync(timeoutMs: number): (() => void)[] {
    const deadline = performance.now() + timeoutMs;
    return [...this.#backlogs].map((backlog) => backlog.sendSync(deadline - performance.now()));
  }

  #stopListening(signal: Signal): void {
    if (this.#listening.delete(signal)) process.off(signal, this.#listeners[signal]);
  }
}
