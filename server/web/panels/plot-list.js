// Which plots a model has, and what is on each.

/** @import { Model, Spectra } from "../wire/messages.js" */
/** @import { Series } from "./chart.js" */
/** @import { Column } from "./csv.js" */

/**
 * @typedef {object} Plot of some observables against time
 * @property {string} name for its file
 * @property {string} title
 * @property {Record<string, string>} labels by the name of each observable
 * @property {"from zero" | "close"} scale
 * @property {NonNullable<Model["theory"]>[number]} [prediction]
 * @property {boolean} [isPosition]
 */

const ENERGIES = {
  energy: "total",
  kinetic: "kinetic",
  interaction: "interaction",
  potential: "potential",
};
const SPECTRA = /** @type {const} */ ([
  ["incompressible", "vortices"],
  ["compressible", "sound"],
]);

/**
 * The model's own come first.
 * @param {Model} model
 * @param {number} dimensions
 * @returns {Plot[]}
 */
export function plotsOf({ theory, observables = [], units = {}, components }, dimensions) {
  const predictions = (theory ?? []).filter(({ of }) => !SPECTRA.some(([name]) => name === of));
  /** @type {(name: string, title: string, labels: Plot["labels"], more?: Partial<Plot>) => Plot} */
  const plot = (name, title, labels, more) => ({ name, title, labels, scale: "close", ...more });
  /** @param {string} name */
  const alongAxes = (name) =>
    Object.fromEntries([..."xyz".slice(0, dimensions)].map((axis) => [`${name}_${axis}`, axis]));
  const each = Array.from({ length: components > 1 ? components : 0 }, (_, index) => {
    return [`norm_${index + 1}`, `${index + 1}:`];
  });
  const fromZero = /** @type {const} */ ({ scale: "from zero" });
  const vortices = [
    [],
    [plot("vortices", "Vortex count", { vortices: "vortices" }, fromZero)],
    [plot("vortex_length", "Vortex length", { vortex_length: "all lines" }, fromZero)],
  ];
  return [
    ...predictions.map((prediction) => {
      return plot(prediction.of, prediction.title, { [prediction.of]: "measured" }, { prediction });
    }),
    ...observables
      .filter((name) => !predictions.some(({ of }) => of === name))
      .map((name) => plot(name, name, { [name]: "now" })),
    plot("energy", units.energy ? "Energy per atom, E/h" : "Energy per atom", ENERGIES, fromZero),
    ...vortices[dimensions - 1],
    plot("centre", "Mean position", alongAxes("centre"), { isPosition: true }),
    plot("width", "Width", alongAxes("width")),
    plot("norm", "Atoms", { norm: "all", ...Object.fromEntries(each) }, fromZero),
  ];
}

/**
 * @param {Spectra} spectra
 * @param {Model} model
 * @param {number} dimensions
 * @returns {Series[]}
 */
export function spectrumSeries(spectra, model, dimensions) {
  const { k, incompressible, compressible } = spectra;
  /** @type {(values: number[]) => Series["points"]} */
  const points = (values) => k.map((at, i) => [at, values[i]]);
  const predicted = predictedSpectra(spectra, model).map(({ name, values }) => {
    return { label: name, guide: true, points: points(values) };
  });
  // A line has no vortices.
  if (dimensions === 1) return [{ label: "sound", points: points(compressible) }, ...predicted];
  // Inside vortex cores the incompressible spectrum falls as k⁻³. Pin that slope to the data.
  const pin = Math.floor(0.6 * k.length);
  const slope = k.map((at) => incompressible[pin] * (k[pin] / at) ** 3);
  return [
    ...SPECTRA.map(([name, label]) => ({ label, points: points(spectra[name]) })),
    ...(predicted.length > 0
      ? predicted
      : [{ label: "k⁻³, as in vortex cores", guide: true, points: points(slope).slice(pin >> 2) }]),
  ];
}

/**
 * @param {Spectra} spectra
 * @param {Model} model
 * @returns {Column[]}
 */
export function spectrumColumns(spectra, model) {
  const { energy: unit, wavenumber } = model.units ?? {};
  return [
    { name: "k", unit: wavenumber, values: spectra.k },
    ...SPECTRA.map(([name]) => ({ name, unit, values: spectra[name] })),
    ...predictedSpectra(spectra, model).map((column) => ({ ...column, unit })),
  ];
}

/**
 * @param {Spectra} spectra
 * @param {Model} model
 */
function predictedSpectra(spectra, { theory }) {
  return (theory ?? []).flatMap(({ of, label }) => {
    const values = spectra.theory?.[of];
    return values ? { name: label, values } : [];
  });
}
