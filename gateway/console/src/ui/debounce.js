/** Calls `act` once calls have paused for a while. @param {number} pauseMs @param {() => unknown} act */
export function debounced(pauseMs, act) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, pauseMs);
  };
}
