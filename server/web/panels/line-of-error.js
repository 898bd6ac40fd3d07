/**
 * The line of a model file that an error is about, counted from 1, or 0 if that is unclear.
 * An error gives either the line itself, or a key such as `component.potential:`.
 * @param {string} source
 * @param {string} error
 */
export function lineOfError(source, error) {
  const stated = /\bline (\d+)/.exec(error);
  if (stated) return Number(stated[1]);
  const keys = [...error.matchAll(/(\w+): /g)].map((match) => match[1]);
  const lines = source.split("\n").map((text, index) => ({ text, number: index + 1 }));
  const keyed = lines.filter(({ text }) => keys.includes(/^\s*(\w+)\s*=/.exec(text)?.[1] ?? ""));
  const quoted = /"(\w+)"/.exec(error)?.[1] ?? "";
  const found =
    keyed.length > 1 ? keyed.filter(({ text }) => text.split(/\W+/).includes(quoted)) : keyed;
  return found.length === 1 ? found[0].number : 0;
}
