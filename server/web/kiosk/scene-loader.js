import { Refusal } from "../wire/link.js";
import { fetchPlan, isVolume, now, pause } from "./plan.js";
import { FEWEST_POINTS, affordable, fitGrid } from "./sizing.js";

/** @import { FluidScene, Scene } from "./plan.js" */
/** @import { Frame } from "../wire/messages.js" */

/** A scene lags when it stays below this part of its speed for a whole span. */
const LEAST_PACE = 0.85;
const TOO_SLOW_PACE = 0.5;
const LAG_SECONDS = 3;
/** Two of the server's periods of counting steps, so that one lies wholly within it. */
const TRIAL_MS = 1100;
/** A machine is timed again after this long, so that a busy spell shrinks nothing for good. */
const TRIAL_LIFE_SECONDS = 600;
/** A 3D scene that was too slow is passed over for this long. */
const PASS_OVER_SECONDS = 3600;
/** The fewest screen pixels for each node. */
const NODE_PIXELS = 9;

/** Puts scenes on the server, each on a grid that fits the screen and that the server keeps up with. */
export class SceneLoader {
  /** The simulation's name while a remote host computes. */
  simulation = /** @type {string | null} */ (null);
  /** When the last frame came. */
  lastFrame = now();
  isConnected = false;
  /** Whether the scene has lagged so badly that it is no use to a visitor. */
  isTooSlow = false;
  #session;
  #fluid;
  /** When each 3D scene was last too much for this server, or −∞ if it was timed and kept up. */
  #tooMuch = /** @type {Map<Scene, number>} */ (new Map());
  /** What this server can carry of each scene. */
  #capacity = /** @type {Map<FluidScene, {points: number, when: number}>} */ (new Map());
  /** The scene that the server has, and the grid that it was given. */
  #loaded = /** @type {{scene: FluidScene, grid: string} | null} */ (null);
  #frame = /** @type {Frame | null} */ (null);
  /** The last time at which it kept up, and its best pace since. */
  #lag = { since: now(), pace: 0 };
  /** The speed to return to after a trial. */
  #speed = /** @type {number | null} */ (null);

  /**
   * @param {import("../session.js").Session} session
   * @param {import("../fluid.js").Fluid} fluid
   */
  constructor(session, fluid) {
    this.#fluid = fluid;
    this.#session = session;
    session.link.on("frame", (frame) => this.#time(frame));
    session.link.on("opened", () => (this.isConnected = true));
    session.link.on("lost", () => (this.isConnected = false));
  }

  /** How fast it runs, as a part of the scene's speed. It is infinite where that is 0. */
  get pace() {
    const { state } = this.#session;
    const speed = this.#speed ?? Number(state?.values.speed);
    return state && this.#frame && speed
      ? (this.#frame.steps_per_second * state.dt) / speed
      : Infinity;
  }

  /**
   * Joins the kiosk's simulation, on whichever server the kiosk now forwards to.
   * @param {FluidScene} scene to make it with, in place of a remote host's own default
   */
  async join(scene) {
    const { simulation } = await fetchPlan();
    if (simulation !== this.simulation) {
      this.#capacity.clear();
      this.#tooMuch.clear();
    }
    this.simulation = simulation;
    // On this machine a late frame means a busy browser, which a coarser picture would not help.
    this.#fluid.choose({ adapts: simulation !== null });
    const { link } = this.#session;
    await link.request({ type: "join", simulation, ...this.#recipe(scene) }).catch((error) => {
      if (!(error instanceof Refusal) || error.code !== "input") throw error;
      return link.request({ type: "join", simulation });
    });
  }

  /**
   * Starts a scene afresh. It rejects with a Refusal.
   * @param {FluidScene} scene
   */
  async load(scene) {
    const { link } = this.#session;
    this.endTrial();
    this.expectFrames();
    this.isTooSlow = false;
    this.#loaded = { scene, grid: JSON.stringify(this.#grid(scene)) };
    const recipe = this.#recipe(scene);
    await link.request({ type: "load", ...recipe }).catch((error) => {
      if (isVolume(scene) && error.code === "limit") this.#tooMuch.set(scene, now());
      // A remote host has limits of its own, so the next try asks for half.
      const points = (Number(recipe.values.Nx) * Number(recipe.values.Ny)) / 2;
      if (error.code === "limit" && points >= FEWEST_POINTS)
        this.#capacity.set(scene, { points, when: now() });
      throw error;
    });
    if (this.#session.state?.paused) await link.request({ type: "go" });
    this.expectFrames();
  }

  /**
   * Whether this browser and this server can show a scene, as far as is known.
   * @param {Scene} scene
   */
  canCarry(scene) {
    const age = now() - (this.#tooMuch.get(scene) ?? -Infinity);
    return !isVolume(scene) || (this.#fluid.canShowVolume && age > PASS_OVER_SECONDS);
  }

  /** Lets a 3D scene that has just been loaded run for a moment, to time it. Hide it meanwhile. */
  async timeVolume() {
    const scene = this.#loaded?.scene;
    if (!scene || !isVolume(scene) || this.#tooMuch.get(scene) === -Infinity) return;
    const pace = await this.#measurePace(Number(this.#session.state?.values.speed));
    if (this.#loaded?.scene === scene && pace !== null) {
      this.#tooMuch.set(scene, pace < TOO_SLOW_PACE ? now() : -Infinity);
    }
  }

  /** Starts the clocks that tell a slow or a silent server. */
  expectFrames() {
    this.lastFrame = now();
    this.#lag = { since: now(), pace: 0 };
  }

  /** Whether the screen or the machine now calls for another grid. */
  get needsNewGrid() {
    const loaded = this.#loaded;
    return loaded !== null && loaded.grid !== JSON.stringify(this.#grid(loaded.scene));
  }

  /** Runs at full speed for a moment, to time the server. Hide the fluid meanwhile. */
  async trial() {
    const scene = this.#loaded?.scene;
    const speed = Number(this.#session.state?.values.speed);
    const age = now() - ((scene && this.#capacity.get(scene)?.when) ?? -Infinity);
    if (scene?.fluid.fit !== "screen" || !speed || age < TRIAL_LIFE_SECONDS) return;
    this.#speed = speed;
    await this.#session.ask({ type: "set", values: { speed: 0 } });
    const pace = await this.#measurePace(speed);
    if (this.#speed !== null && pace) this.#learn(pace, now());
    this.endTrial();
  }

  endTrial() {
    if (this.#speed === null) return;
    this.#session.link.send({ type: "set", values: { speed: this.#speed } });
    this.#speed = null;
  }

  /**
   * @param {number} speed the scene's
   * @returns {Promise<number | null>} the pace over the next moment, or null if the server does not say
   */
  async #measurePace(speed) {
    const session = this.#session;
    await pause(TRIAL_MS);
    // A frame would give the rate too, but may be an old one.
    /** @type {{name: string, steps_per_second: number}[]} */
    const running = (await session.ask({ type: "list" }))?.simulations ?? [];
    const rate = running.find(({ name }) => name === (this.simulation ?? "main"))?.steps_per_second;
    return rate !== undefined && session.state ? (rate * session.state.dt) / speed : null;
  }

  /** @param {Frame} frame */
  #time(frame) {
    this.#frame = frame;
    this.lastFrame = now();
    const lag = this.#lag;
    lag.pace = Math.max(lag.pace, this.pace);
    // The server's rate is half a second old, so the first of a span may be another scene's.
    if (lag.pace >= LEAST_PACE || this.#session.state?.paused) this.expectFrames();
    else if (now() - lag.since > LAG_SECONDS) {
      // The cause may pass, so the next trial is not put off.
      this.#learn(lag.pace, -Infinity);
      this.isTooSlow = lag.pace < TOO_SLOW_PACE;
      this.expectFrames();
    }
  }

  /**
   * @param {number} pace the best that the server did
   * @param {number} when the time of the trial
   */
  #learn(pace, when) {
    if (!this.#loaded || !this.#frame || !(pace > 0)) return;
    const { scene } = this.#loaded;
    const [Nx, Ny] = this.#frame.grid;
    // Only a plane tells how many points another plane may have.
    if (scene.fluid.shape.length === 2)
      this.#capacity.set(scene, { points: affordable(Nx * Ny, pace), when });
    else if (pace < TOO_SLOW_PACE) this.#tooMuch.set(scene, now());
  }

  /** @param {FluidScene} scene */
  #recipe(scene) {
    const { model, text, values } = scene.fluid;
    return { ...(text ? { text } : { model }), values: { ...values, ...this.#grid(scene) } };
  }

  /**
   * @param {FluidScene} scene
   * @returns {import("../wire/messages.js").Values}
   */
  #grid(scene) {
    const { fit, grid, spacing, most_points: most } = scene.fluid;
    if (fit === "model" || innerWidth * innerHeight === 0) return {};
    // A scene that has not been timed gets its own size, or less where others have needed that.
    const others = [...this.#capacity.values()].map(({ points }) => points);
    const points = this.#capacity.get(scene)?.points ?? Math.min(grid[0] * grid[1], ...others);
    const visible = (innerWidth * innerHeight * devicePixelRatio ** 2) / NODE_PIXELS;
    return fitGrid(spacing, innerWidth / innerHeight, Math.min(points, most, visible));
  }
}
