import { context2d } from "../view/flat-painter.js";
import { PALETTE_SIZE, densityColours, partner, phaseColours } from "../view/palettes.js";
import { componentColour, spinColour } from "../view/tints.js";
import { brief, make } from "./dom.js";
import { quantity } from "./units.js";

/** @import { Fluid } from "../fluid.js" */

/**
 * A bar of colours, as RGBA bytes.
 * @typedef {{colours: Uint8ClampedArray<ArrayBuffer>, labels: [low: string, name: string, high: string]}} Scale
 */

const SWATCH = 48;
const TURN = 2 * Math.PI;

/**
 * @param {number} index
 * @param {import("../wire/messages.js").Model | null} model
 */
export function componentName(index, model) {
  if (!model?.spin) {
    return model?.components === 2 ? ["First", "Second"][index] : `Component ${index + 1}`;
  }
  const m = model.spin - index;
  return `m = ${["−", "", "+"][Math.sign(m) + 1]}${Math.abs(m)}`;
}

/**
 * What can be shown alone, as the options of a list.
 * @param {import("../wire/messages.js").Model} model
 */
export function subjectOptions(model) {
  const { components, reservoirs = [] } = model;
  const indices = components > 1 ? [...Array(components).keys()] : [];
  return [
    new Option(components > 1 ? "Total density" : "The fluid", ""),
    ...indices.map((index) => new Option(componentName(index, model), String(index))),
    ...reservoirs.map((name) => new Option(`Reservoir ${name}`, `:${name}`)),
  ];
}

/** @param {string} value of one of `subjectOptions` */
export function subjectOf(value) {
  const reservoir = value.startsWith(":") ? value.slice(1) : null;
  return { reservoir, component: value && reservoir === null ? Number(value) : null };
}

/** @param {Fluid["choices"]} choices */
export function subjectValue({ reservoir, component }) {
  return reservoir === null ? String(component ?? "") : `:${reservoir}`;
}

/**
 * @param {HTMLElement} legend
 * @param {Fluid} fluid
 * @param {import("../wire/messages.js").Model | null} model
 */
export function showLegend(legend, fluid, model) {
  const scales = scalesOf(fluid, model);
  legend.ariaLabel = scales
    .map(({ labels: [low, name, high] }) => {
      return `Colour shows ${name}${low || high ? `, from ${low} to ${high}` : ""}.`;
    })
    .join(" ");
  legend.replaceChildren(
    ...scales.map(({ colours, labels }) => {
      const bar = make("canvas", { width: PALETTE_SIZE, height: 1 });
      context2d(bar).putImageData(new ImageData(colours, PALETTE_SIZE), 0, 0);
      return make("div", {}, bar, make("p", {}, ...labels.map((label) => make("span", {}, label))));
    }),
  );
}

/**
 * @param {Fluid} fluid
 * @param {import("../wire/messages.js").Model | null} model
 * @returns {Scale[]}
 */
function scalesOf({ choices, components, space, range, decades, volume }, model) {
  const { mode, palette, gain, component, reservoir, level, projection } = choices;
  const units = model?.units ?? {};
  const unit = space === "column" && units.length ? `1/${units.length}^2` : units.density;
  /** @param {number} part of the palette's range */
  const amount = (part) => quantity(brief((part * range[1]) / gain, 2), unit);
  /** @param {number} index */
  const nameOf = (index) =>
    componentName(index, model).replace(/^\w/, (first) => first.toLowerCase());
  const whose = component === null ? "" : `${nameOf(component)}${model?.spin ? " " : "'s "}`;
  const seen = whose + (space === "column" ? "column " : "");
  /** @type {(colours: Scale["colours"], name: string) => Scale} */
  const densityScale = (colours, name) => ({ colours, labels: ["0", name, amount(1)] });
  /** @type {Scale} */
  let density = densityScale(densityColours(palette), `${seen}density`);
  if (space === "volume" && projection === "surface") {
    const colours = bar(() => componentColour(0, 1, palette));
    density = { colours, labels: ["", `${whose}density ${amount(level)}`, ""] };
  } else if (space === "volume" && volume?.showsHoles) {
    const colour = componentColour(0, 1, palette);
    const colours = bar((part) => colour.map((byte) => byte * Math.max(0.12, 1 - 1.1 * part)));
    density = { colours, labels: ["empty", `${whose}density`, "full"] };
  }
  /** @type {Scale} */
  const power = {
    colours: densityColours(partner(palette)),
    labels: [brief(10 ** -decades, 1), "atom share", "1"],
  };
  if (reservoir !== null) {
    const [low, high] = range.map((end) => brief(end, 2));
    /** @type {Scale} */
    const own = { colours: power.colours, labels: [low, `reservoir ${reservoir}`, high] };
    return mode === "momentum" ? [own, power] : [own];
  }
  if (mode === "momentum") return [density, power];
  if (mode === "phase" || mode === "both") {
    return [{ colours: phaseColours(), labels: ["0", `${seen}phase`, "2π"] }];
  }
  if (mode === "spin") {
    const inPlane = bar((part) => spinColour(Math.cos(TURN * part), Math.sin(TURN * part), 0));
    return [
      {
        colours: bar((part) => spinColour(0, 0, 2 * part - 1)),
        labels: ["down", "spin along z", "up"],
      },
      { colours: inPlane, labels: ["0", "its angle from x", "2π"] },
    ];
  }
  if (mode !== "components") return [density];

  const shown = component === null ? [...Array(components).keys()] : [component];
  /** @param {number} index */
  const colourOf = (index) => componentColour(index, components, palette);
  if (shown.length > 3) {
    const ends = model?.spin ? [0, components - 1].map(nameOf) : ["1", String(components)];
    const colours = bar((part) => colourOf(Math.floor(part * components)));
    return [{ colours, labels: [ends[0], model?.spin ? "state" : "component", ends[1]] }];
  }
  return shown.map((index) => {
    if (components < 3)
      return densityScale(densityColours(index ? partner(palette) : palette), nameOf(index));
    const colour = colourOf(index);
    return densityScale(
      bar((n) => colour.map((byte) => (byte * 1.3 * n) / (n + 0.15))),
      nameOf(index),
    );
  });
}

/** @param {(part: number) => number[]} colourAt */
function bar(colourAt) {
  const colours = new Uint8ClampedArray(4 * PALETTE_SIZE);
  for (let entry = 0; entry < PALETTE_SIZE; entry++) {
    colours.set([...colourAt((entry + 0.5) / PALETTE_SIZE), 255], 4 * entry);
  }
  return colours;
}

/**
 * Draws one vortex as a view would show it, for that view's button.
 * @param {HTMLCanvasElement} canvas
 * @param {string} mode
 * @param {string} palette
 */
export function drawSwatch(canvas, mode, palette) {
  const [first, second] = [palette, partner(palette)].map(densityColours);
  const phased = mode === "phase" || mode === "both";
  const wheel = phaseColours();
  const image = new ImageData(SWATCH, SWATCH);
  for (let pixel = 0; pixel < SWATCH ** 2; pixel++) {
    const x = (2 * (pixel % SWATCH) + 1) / SWATCH - 1;
    const y = 1 - (2 * Math.floor(pixel / SWATCH) + 1) / SWATCH;
    const n = 1 - Math.exp(-5 * (x * x + y * y));
    const light = mode === "relief" ? 1.5 * (x - y) * (1 - n) : 0;
    const height =
      mode === "momentum" ? 0.99 * Math.exp(-1.7 * Math.hypot(x, y)) : 0.62 * n + light;
    const level = phased ? Math.atan2(y, x) / (2 * Math.PI) + 1 : Math.max(0, height);
    const isSecond = mode === "momentum" || (mode === "components" && x > 0);
    const colours = phased ? wheel : isSecond ? second : first;
    const entry = 4 * (Math.floor(level * PALETTE_SIZE) % PALETTE_SIZE);
    image.data.set(colours.subarray(entry, entry + 3), 4 * pixel);
    if (mode === "spin") image.data.set(spinColour(x, y, 1 - 1.6 * Math.hypot(x, y)), 4 * pixel);
    image.data[4 * pixel + 3] = mode === "both" ? 255 * n ** 2 : 255;
  }
  Object.assign(canvas, { width: SWATCH, height: SWATCH });
  context2d(canvas).putImageData(image, 0, 0);
}
