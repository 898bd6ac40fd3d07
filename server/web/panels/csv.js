/** @typedef {{name: string, unit?: string, values: number[]}} Column */

/**
 * Columns of one length as a CSV file. Every number reads back to the same bits, and a missing one
 * is an empty cell.
 * @param {Column[]} columns
 */
export function toCsv(columns) {
  const header = columns.map(({ name, unit }) => {
    return textCell(unit && unit !== "1" ? `${name} (${unit})` : name);
  });
  const rows = columns[0].values.map((_, row) =>
    columns.map(({ values }) => (Number.isFinite(values[row]) ? String(values[row]) : "")),
  );
  const text = [header, ...rows].map((cells) => `${cells.join(",")}\n`).join("");
  // Excel reads UTF-8 only after a byte order mark.
  return /[^\n -~]/.test(text) ? `\ufeff${text}` : text;
}

/**
 * A spreadsheet runs a cell that begins as a formula does, and some begin a cell at a semicolon.
 * @param {string} text
 */
function textCell(text) {
  const inert = text.replace(/\p{Cc}/gu, " ").replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
