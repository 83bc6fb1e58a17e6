// Work that goes on after a reply, in a host that would cancel or freeze it.

import { runtime } from "#runtime";
import { setting } from "./setting.js";
import { Countdown } from "./time.js";

/** A reply is held up no longer, so that an outage does not use up a function's time. The work goes on at the thaw. */
const LONGEST_HOLD_UP_MS = 2000;

/** AWS Lambda freezes the process as soon as it has a reply. */
export const FREEZES = setting("AWS_LAMBDA_FUNCTION_NAME") !== undefined;

/** Keeps work from being cancelled with its request. */
export function keepAlive<Result>(work: Promise<Result>): Promise<Result> {
  runtime.waitUntil?.(work.catch(() => {}));
  return work;
}

/** Resolves when a reply may end without losing this work, which must not reject. */
export async function handOff(work: Promise<unknown>): Promise<void> {
  void keepAlive(work);
  if (!FREEZES) return;
  await new Promise<void>((resolve) => {
    const countdown = new Countdown(LONGEST_HOLD_UP_MS, resolve);
    void work.then(() => {
      countdown.cancel();
      resolve();
    });
  });
}
