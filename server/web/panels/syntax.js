// Splits a model file into the pieces that the editor colours: TOML, and the formulas in its strings.
// It takes any text, since a file is malformed for most of the time that it is being typed.

/**
 * @typedef {"comment" | "table" | "key" | "text" | "number" | "unit" | "function" | "variable" | "own" | "sign" | ""} Kind
 *   `variable` is a name that the program gives, and `own` is one that the file defines
 * @typedef {[Kind, string]} Token
 */

const KEY = String.raw`(?:[\w-]+|"[^"\n]*"|'[^'\n]*')`;
const TOML = new RegExp(
  [
    String.raw`(?<comment>#.*)`,
    String.raw`(?<table>^[ \t]*\[\[?[ \t]*[A-Za-z_][\w."' -]*\]\]?(?=[ \t]*(?:#|$)))`,
    String.raw`(?<key>${KEY}(?:\.${KEY}){0,8}(?=[ \t]*=))`,
    String.raw`(?<string>"""(?:\\[^]|[^])*?(?:"{3,5}|(?![^]))|'''[^]*?(?:'{3,5}|(?![^]))|"(?:\\.|[^"\n])*"?|'[^'\n]*'?)`,
    String.raw`(?<number>[-+]?(?:\d[\d_]*(?:\.[\d_]+)?(?:[eE][-+]?\d+)?|inf|nan|true|false)(?!\w))`,
    String.raw`(?<sign>[=,[\]{}])`,
    String.raw`[\w-]+|[^]`,
  ].join("|"),
  "gm",
);
const FORMULA =
  /(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?<name>[\p{L}_][\p{L}\d_]*)(?=(?<call>\s*\()?)|(?<space>\s+)|[^]/gu;
/** The strings of these keys, and of these tables, are not formulas. */
const TEXT_KEYS = /^(name|title|subject|description|label|help|of|show|file|atom|periodic)$/;
const TEXT_TABLES = /^(data|units)$/;
/** Each key of these tables is a name that the file defines. */
const NAMING_TABLES = /^(parameters|define|observables|data)$/;
const VARIABLES = /^(k?[xyz]|L[xyz]|[Nd][xyz]|t|n\d*|pi|hbar|h|m|kB|muB|mu0)$/;
const OPERATORS = /^(and|or|not)$/;

/**
 * @param {string} source
 * @returns {Token[][]} each line's tokens, which join to give that line
 */
export function tokenise(source) {
  const { pieces, names } = readToml(source);
  /** @type {Token[][]} */
  const lines = [[]];
  for (const [kind, text] of pieces) {
    /** @type {Token[]} */
    const tokens = kind === "formula" ? readFormula(text, names) : [[kind, text]];
    for (const [each, span] of tokens) {
      span.split("\n").forEach((part, index) => {
        if (index > 0) lines.push([]);
        const line = lines[lines.length - 1];
        const last = line.at(-1);
        if (last?.[0] === each) last[1] += part;
        else if (part) line.push([each, part]);
      });
    }
  }
  return lines;
}

/** @param {string} source */
function readToml(source) {
  /** @type {[Kind | "formula", string][]} */
  const pieces = [];
  /** @type {Set<string>} */
  const names = new Set();
  let [table, key, isText, startsLine] = ["", "", false, true];
  for (const { 0: text, groups = {} } of source.matchAll(TOML)) {
    const group = Object.keys(groups).find((name) => groups[name]) ?? "";
    /** @type {Kind | "formula"} */
    let kind = group === "string" ? (isText ? "text" : "formula") : /** @type {Kind} */ (group);
    if (group === "table") {
      table = text.replace(/[[\]\s]/g, "");
      if (table.startsWith("parameters.")) names.add(table.split(".")[1]);
    } else if (group === "key") {
      const parts = text.replace(/["']/g, "").split(".");
      key = parts[parts.length - 1];
      const defines = startsLine && NAMING_TABLES.test(table);
      if (defines) names.add(parts[0].split("(")[0]);
      if (defines) kind = "own";
      isText = TEXT_TABLES.test(table) || (TEXT_KEYS.test(key) && !(defines && parts.length === 1));
    } else if (group === "string" && table === "reservoir" && key === "name") {
      names.add(text.replace(/["']/g, ""));
    }
    pieces.push([kind, text]);
    startsLine = text === "\n" || (startsLine && !text.trim());
  }
  return { pieces, names };
}

/**
 * @param {string} formula with its quotes
 * @param {Set<string>} names those that the file defines
 */
function readFormula(formula, names) {
  let followsNumber = false;
  return [...formula.matchAll(FORMULA)].map(({ 0: text, groups = {} }) => {
    /** @type {Kind} */
    let kind = groups.number ? "number" : groups.space ? "" : "sign";
    if (groups.name && !OPERATORS.test(text)) {
      if (names.has(text)) kind = "own";
      else if (groups.call) kind = "function";
      else if (followsNumber) kind = "unit";
      else kind = VARIABLES.test(text) ? "variable" : "";
    }
    if (!groups.space) followsNumber = kind === "number";
    return /** @type {Token} */ ([kind, text]);
  });
}
