// Why a plot does not follow its theory.

/** @import { Model } from "../wire/messages.js" */

/** A gap of this part of the largest value is plain to see. */
const VISIBLE_GAP = 0.1;
/** Smaller values are rounding errors, in a model whose numbers are near 1. */
const NEGLIGIBLE = 1e-3;

/** @param {number[][]} pairs each sample's measured and predicted values */
export function haveParted(pairs) {
  const [measured, predicted] = pairs[pairs.length - 1];
  const largest = Math.max(NEGLIGIBLE, ...pairs.flat().filter(Number.isFinite).map(Math.abs));
  return Math.abs(measured - predicted) > VISIBLE_GAP * largest;
}

/**
 * @param {string | null | undefined} disturbance what was first done to the fluid
 * @param {boolean} parted
 */
export function whyApart(disturbance, parted) {
  if (disturbance) return `The theory leaves out ${disturbance}. Reset to compare them afresh.`;
  if (!parted) return "";
  return "Nobody has touched the fluid. It has itself left the state that the theory describes.";
}

/**
 * @param {{when?: string | null}} prediction
 * @param {Model | null} model
 */
export function whyAbsent({ when }, model) {
  const words = when?.split(/\W+/) ?? [];
  const labels = (model?.parameters ?? [])
    .filter(({ name }) => words.includes(name))
    .map(({ name, label }) => label || name);
  const cause = labels.length > 0 ? ` It depends on ${labels.join(", ")}.` : "";
  return `The theory does not hold at these settings.${cause}`;
}
