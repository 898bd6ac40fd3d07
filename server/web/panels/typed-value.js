import { readValue } from "../address.js";

/** @import { Parameter, Value } from "../wire/messages.js" */

/**
 * What someone means by the text in a parameter's field.
 * @param {string} typed
 * @param {Pick<Parameter, "kind" | "off">} parameter
 * @returns {{value: Value} | {problem: string}}
 */
export function readTyped(typed, { kind, off }) {
  const text = typed.trim().replaceAll("−", "-");
  if (off && text.toLowerCase() === "off") return { value: 0 };
  if (kind === "point") return { value: readValue(text) };
  const [whole, decimal] = [text.replaceAll(",", ""), text.replace(",", ".")];
  if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(text)) {
    if (kind === "integer" || Number.isNaN(Number(decimal))) return { value: Number(whole) };
    return { problem: `${text} could mean ${whole} or ${decimal}. Type one of those.` };
  }
  const value = readValue(decimal);
  return {
    value: typeof value === "string" || Array.isArray(value) ? /** @type {Value} */ (text) : value,
  };
}
