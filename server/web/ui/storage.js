// What this browser remembers between visits. Storage may be forbidden, and then it forgets.

const PREFIX = "super_hydro.1.";

/** @param {string} key */
export function recall(key) {
  try {
    return localStorage.getItem(PREFIX + key);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(PREFIX + key, value);
  } catch {
    // The choice still holds for this visit.
  }
}
