// What the token may do, as the server said at sign-in. The server still judges each call.

import { session } from "./api.js";

/** Each allows what those before it do. */
const LEVELS = ["read", "use", "full"];

/** @param {"read" | "use" | "full"} access @param {string} [scope] */
export function may(access, scope) {
  const { caller } = session;
  return (
    !!caller && LEVELS.indexOf(caller.access) >= LEVELS.indexOf(access) && (!scope || caller.scopes.includes(scope))
  );
}
