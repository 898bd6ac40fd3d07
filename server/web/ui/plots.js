import { Chart } from "./chart.js";
import { byId } from "./dom.js";

/** @import { Diagnostics } from "../wire/messages.js" */
/** @import { Series } from "./chart.js" */

const MOST_SAMPLES = 300;
/** The observables on each chart, with their labels. */
const ENERGIES = {
  energy: "total",
  kinetic: "kinetic",
  interaction: "interaction",
  potential: "potential",
};
const COUNTS = { vortices: "vortices" };

/** @param {import("../wire/link.js").Link} link */
export function setUpPlots(link) {
  const energy = new Chart("Energy per atom", "time", false);
  const count = new Chart("Vortex count", "time", false);
  const spectrum = new Chart("Kinetic energy spectrum", "wavenumber k", true);
  byId("plots").append(energy.element, count.element, spectrum.element);

  /** @type {Pick<Diagnostics, "time" | "observables">[]} */
  let history = [];
  let epoch = NaN;
  /** @type {Diagnostics | null} */
  let waiting = null;
  /**
   * @param {Record<string, string>} labels
   * @returns {Series[]}
   */
  const series = (labels) =>
    Object.entries(labels).map(([name, label]) => {
      return { label, points: history.map(({ time, observables }) => [time, observables[name]]) };
    });

  // Diagnostics come just ahead of the frame of the same instant, which has the rest.
  link.on("diagnostics", (diagnostics) => (waiting = diagnostics));
  link.on("frame", (frame) => {
    if (frame.epoch !== epoch) history = [];
    epoch = frame.epoch;
    if (!waiting) return;
    const { time, observables, spectra } = waiting;
    waiting = null;
    const sample = {
      time,
      observables: { vortices: frame.vortices?.shape[0] ?? NaN, ...observables },
    };
    history = [...history.filter((old) => old.time < time), sample].slice(-MOST_SAMPLES);
    energy.show(series(ENERGIES));
    count.show(series(COUNTS));
    if (spectra) spectrum.show(spectrumSeries(spectra));
  });
}

/**
 * @param {NonNullable<Diagnostics["spectra"]>} spectra
 * @returns {Series[]}
 */
function spectrumSeries({ k, compressible, incompressible }) {
  // Inside vortex cores the incompressible spectrum falls as k⁻³. Pin that slope to the data.
  const pin = Math.floor(0.6 * k.length);
  return [
    { label: "vortices", points: k.map((at, i) => [at, incompressible[i]]) },
    { label: "sound", points: k.map((at, i) => [at, compressible[i]]) },
    {
      label: "k⁻³, as in vortex cores",
      guide: true,
      points: k.slice(pin >> 2).map((at) => [at, incompressible[pin] * (k[pin] / at) ** 3]),
    },
  ];
}
