/**
 * Runs `action` at once, then at most once in each interval, always ending with the latest value.
 * @template T
 * @param {number} interval milliseconds
 * @param {(value: T) => void} action
 * @returns {(value: T) => void}
 */
export function throttle(interval, action) {
  let resting = false;
  /** @type {[T] | null} */
  let pending = null;
  /** @param {T} value */
  const call = (value) => {
    if (resting) {
      pending = [value];
      return;
    }
    resting = true;
    pending = null;
    setTimeout(() => {
      resting = false;
      if (pending) call(pending[0]);
    }, interval);
    action(value);
  };
  return call;
}
