// What a page shows is kept in its address, so that Back, a reload and a link all find it again.

/** @typedef {Record<string, string | number | undefined>} Settings */

export const settings = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** Empty settings are left out. @param {string} page @param {Settings} given */
export function addressOf(page, given = {}) {
  const pairs = Object.entries(given).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return `#/${page}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/** Changes the address, and neither the page nor the history. @param {Settings} changes */
export function remember(changes) {
  const page = location.hash.slice(2).split("?")[0];
  history.replaceState(null, "", addressOf(page, { ...Object.fromEntries(settings()), ...changes }));
}

/** Shows the page again, from fresh reads. */
export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));
