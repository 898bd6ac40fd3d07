import { download, make, safeName } from "../ui/dom.js";
import { labelled } from "../ui/units.js";
import { shapeOf } from "../wire/messages.js";
import { Chart } from "./chart.js";
import { toCsv } from "./csv.js";
import { plotsOf, spectrumColumns, spectrumSeries } from "./plot-list.js";
import { haveParted, whyAbsent, whyApart } from "./theory-notes.js";

/** @import { Session } from "../session.js" */
/** @import { Diagnostics, Model, Spectra, State } from "../wire/messages.js" */
/** @import { Series } from "./chart.js" */
/** @import { Column } from "./csv.js" */
/** @import { Plot } from "./plot-list.js" */

/** @typedef {Pick<Diagnostics, "time" | "observables" | "theory">} Sample */

/** These are kept for downloads, which is an hour's worth. */
const MOST_KEPT = 18_000;
const MOST_SHOWN = 300;
/** Fewer are set against theory, so that each can be seen. */
const MOST_COMPARED = 50;

/**
 * A chart of each observable against time, and of the spectrum.
 * @param {Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function plotsPanel(session, fluid) {
  const { link } = session;
  const panel = make("div", { id: "plots" });
  /** @type {Sample[]} */
  let history = [];
  /** The history, as far as the moment on show. @type {Sample[]} */
  let samples = [];
  /** @type {Spectra | null} */
  let spectra = null;
  /** @type {{plot: Plot, chart: Chart}[]} */
  let charts = [];
  /** @type {Chart | null} */
  let spectrum = null;
  let layout = "";

  /** @type {(name: string, columns: Column[]) => void} */
  const save = (name, columns) => {
    const file = new Blob([toCsv(columns)], { type: "text/csv" });
    download(safeName(`${session.model?.name}-${name}.csv`), file);
  };
  /** @type {(model: Model, state: State) => void} */
  const makeCharts = (model, state) => {
    const { units = {} } = model;
    charts = plotsOf(model, shapeOf(state).length).map((plot) => {
      const title = labelled(plot.title, units[Object.keys(plot.labels)[0]]);
      const onSave = () => save(plot.name, timeColumns(plot, samples, units));
      return { plot, chart: new Chart(title, labelled("time", units.time), plot.scale, onSave) };
    });
    spectrum = new Chart(
      labelled("Kinetic energy spectrum", units.energy),
      labelled("wavenumber k", units.wavenumber),
      "log",
      () => spectra && save("spectrum", spectrumColumns(spectra, model)),
    );
    panel.replaceChildren(...charts.map(({ chart }) => chart.element), spectrum.element);
  };
  const keepCharts = () => {
    const { model, state } = session;
    if (!model || !state || layout === shapeOf(state).length + model.text) return;
    layout = shapeOf(state).length + model.text;
    makeCharts(model, state);
  };
  link.on("model", keepCharts);
  link.on("state", keepCharts);

  let epoch = NaN;
  /** @type {Diagnostics | null} */
  let waiting = null;
  // Diagnostics come just ahead of the frame of the same instant, which has the rest.
  link.on("diagnostics", (diagnostics) => (waiting = diagnostics));
  link.on("frame", (frame) => {
    // A rewound fluid keeps its past, and its future too until it carries on.
    const isRewound = frame.rewound != null;
    if (frame.epoch !== epoch && !isRewound) history = [];
    epoch = frame.epoch;
    const [diagnostics, { model, state }] = [waiting, session];
    waiting = null;
    if (!diagnostics || !model || !state) return;
    const { time, theory, disturbed } = diagnostics;
    const vortices = fluid.view.snapshot?.vortices?.length ?? NaN;
    const sample = { time, theory, observables: { vortices, ...diagnostics.observables } };
    samples = [...history.filter((old) => old.time < time), sample].slice(-MOST_KEPT);
    if (!isRewound) history = samples;

    for (const { plot, chart } of charts) {
      showSamples(chart, plot, samples.slice(-MOST_SHOWN), state);
      if (plot.prediction) chart.explain(theoryNote(plot.prediction, samples, model, disturbed));
    }
    if (!diagnostics.spectra) return;
    spectra = diagnostics.spectra;
    spectrum?.show(spectrumSeries(spectra, model, shapeOf(state).length));
    const isPredicted = Object.keys(spectra.theory ?? {}).length > 0;
    spectrum?.explain(isPredicted ? whyApart(disturbed, false) : "");
  });
  return panel;
}

/**
 * Whether the plots want measurements. An experiment is measured unseen, to be plotted whole.
 * @param {Session} session
 * @param {boolean} areShown
 */
export function wantsMeasuring({ state }, areShown) {
  return areShown || Boolean(state?.stages?.length && state.stages_left);
}

/**
 * @param {Chart} chart
 * @param {Plot} plot
 * @param {Sample[]} samples
 * @param {State} state
 */
function showSamples(chart, { labels, prediction, isPosition }, samples, state) {
  const shown = prediction ? samples.slice(-MOST_COMPARED) : samples;
  /** @type {(read: (sample: Sample) => number | undefined) => Series["points"]} */
  const points = (read) => shown.map((each) => [each.time, read(each) ?? NaN]);
  /** @type {Series[]} */
  const series = Object.entries(labels).map(([name, label]) => {
    return { label, dotted: Boolean(prediction), points: points((each) => each.observables[name]) };
  });
  if (prediction) {
    const { of, label } = prediction;
    series.push({ label, guide: true, points: points((each) => each.theory?.[of]) });
  }
  chart.show(series, {
    marks: (state.stages ?? []).flatMap(({ start, duration }) => [start, start + duration]),
    // A cloud at rest must look so, though its centre is rounding error.
    leastSpread: isPosition ? state.size[0] / state.grid[0] : 0,
  });
}

/**
 * @param {NonNullable<Plot["prediction"]>} prediction
 * @param {Sample[]} samples
 * @param {Model} model
 * @param {Diagnostics["disturbed"]} disturbed
 */
function theoryNote(prediction, samples, model, disturbed) {
  const { of } = prediction;
  if (samples.at(-1)?.theory?.[of] === undefined) return whyAbsent(prediction, model);
  const recent = samples.slice(-MOST_SHOWN);
  const pairs = recent.map((each) => [each.observables[of], each.theory?.[of] ?? NaN]);
  return whyApart(disturbed, haveParted(pairs));
}

/**
 * @param {Plot} plot
 * @param {Sample[]} samples
 * @param {Record<string, string>} units
 * @returns {Column[]}
 */
function timeColumns({ labels, prediction }, samples, units) {
  const measured = Object.keys(labels).map((name) => {
    return { name, unit: units[name], values: samples.map((each) => each.observables[name]) };
  });
  const predicted = (prediction ? [prediction] : []).map(({ of, label }) => {
    return {
      name: label,
      unit: units[of],
      values: samples.map((each) => each.theory?.[of] ?? NaN),
    };
  });
  const times = { name: "time", unit: units.time, values: samples.map(({ time }) => time) };
  return [times, ...measured, ...predicted];
}
