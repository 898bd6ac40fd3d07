// The units of a model that has them, as people write them.

/** @type {Record<string, string>} */
const RAISED = { "-": "⁻", ...Object.fromEntries([..."⁰¹²³⁴⁵⁶⁷⁸⁹"].map((small, n) => [n, small])) };
const PREFIXES = [..."yzafpnum", "", ..."kMGTP"];

/**
 * `um^2` as `µm²`. A pure number has no unit to show.
 * @param {string | null | undefined} unit
 */
export function printed(unit) {
  if (!unit || unit === "1") return "";
  return unit
    .replace(/\bu(?=[A-Za-z])/g, "µ")
    .replace(/\bhbar\b/g, "ħ")
    .replace(/\^(-?\d+)(?![.\d])/g, (_, power) => [...power].map((sign) => RAISED[sign]).join(""))
    .replaceAll("*", "·");
}

/**
 * A label, with its unit in brackets.
 * @param {string} name
 * @param {string | null | undefined} unit
 */
export function labelled(name, unit) {
  return printed(unit) ? `${name} (${printed(unit)})` : name;
}

/**
 * A number, with its unit after it.
 * @param {string} number
 * @param {string | null | undefined} unit
 */
export function quantity(number, unit) {
  return `${number} ${printed(unit).replace(/^1\//, "/")}`.trim();
}

/**
 * The seconds in a unit of time such as `ms`, or 0 if it is none that is known.
 * @param {string | null | undefined} unit
 */
export function secondsIn(unit) {
  const prefix = /^(\p{L}?)s$/u.exec(unit ?? "")?.[1].replace(/[µμ]/, "u");
  const index = PREFIXES.indexOf(prefix ?? "none");
  return index < 0 ? 0 : Number(`1e${3 * (index - PREFIXES.indexOf(""))}`);
}
