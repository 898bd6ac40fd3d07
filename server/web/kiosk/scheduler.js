import { Refusal } from "../wire/link.js";
import { isFluid, isOpen, now, pause, playlistOf } from "./plan.js";

/** @import { FluidScene, Plan, Scene } from "./plan.js" */

const TICK_MS = 200;
const FADE_MS = 450;
/** How long a title stands before its fluid, and a slide that gives no time of its own at most. */
const TITLE_MS = 1000;
const SLIDE_SECONDS = 15;
/** The least time between tries at recovery, and the time within which a fault is the scene's. */
const RECOVERY_SECONDS = 1;
const REPEATED_FAULT_SECONDS = 4;
/** A server that gives no picture for this many times `hung_seconds` is replaced. */
const NO_FRAME_FACTOR = 10;

/**
 * @typedef {object} Parts
 * @property {import("../session.js").Session} session
 * @property {import("./scene-loader.js").SceneLoader} loader
 * @property {import("./screen.js").Screen} screen
 * @property {import("./pointers.js").Pointers} pointers
 * @property {import("./auto-stir.js").AutoStir} autoStir
 * @property {import("./heartbeat.js").Heartbeat} heartbeat
 */

/** Decides what is on the screen: by the clock while it is idle, and never against a visitor. */
export class Scheduler {
  /** `card` is a slide or a title, over the last fluid. `starting` is a title whose fluid loads. */
  #showing = /** @type {"fluid" | "card" | "starting" | "closed"} */ ("fluid");
  #plan;
  #parts;
  #playlist;
  /** The playlist's place, and the fluid that is loaded. They differ during a slide. */
  #place;
  #scene;
  /** When the playlist moves on, if nobody comes. */
  #until = Infinity;
  #lastTouch = -Infinity;
  #isIdle = true;
  /** Each change of course takes a new turn, which ends whatever the last one was waiting to do. */
  #turn = 0;
  #loading = 0;
  #lastLoad = -Infinity;
  #lastFault = -Infinity;
  #fault = /** @type {"once" | "again" | null} */ (null);
  #refusals = 0;

  /**
   * @param {Plan} plan
   * @param {Parts} parts
   */
  constructor(plan, parts) {
    this.#plan = plan;
    this.#parts = parts;
    this.#playlist = playlistOf(plan);
    this.#scene = this.#firstFluid();
    this.#place = /** @type {Scene} */ (this.#scene);
    parts.session.link.on("notice", ({ code }) => code === "restarted" && this.#noteFault());
    if (!isFluid(this.#playlist[0])) this.#beginWithSlide();
    this.#tick();
    setInterval(() => this.#tick(), TICK_MS);
  }

  get isClosed() {
    return this.#showing === "closed";
  }

  /** Follows each hello: the first, and those after a server has been replaced. */
  async enter() {
    const { loader, heartbeat } = this.#parts;
    await loader.join(this.#scene).catch((error) => {
      if (error instanceof Refusal && error.code !== "lost") heartbeat.needsNewServer = true;
      throw error;
    });
    await this.#load(this.#scene);
    if (this.#showing === "fluid") this.#reveal();
  }

  /** A visitor takes over at once. Gives false while there is no fluid to touch. */
  touch() {
    if (this.isClosed) return false;
    this.#lastTouch = now();
    if (this.#isIdle) this.#setIdle(false);
    if (this.#showing === "card" && isFluid(this.#place)) this.#start(this.#place);
    else if (this.#showing === "card") {
      this.#turn++;
      this.#parts.loader.endTrial();
      this.#reveal();
    }
    return this.#showing === "fluid";
  }

  again() {
    this.#play(this.#scene);
  }

  next() {
    this.#play(this.#after(this.#playlist.filter(isFluid), this.#scene));
  }

  #tick() {
    const { session, loader, autoStir, pointers, heartbeat, screen } = this.#parts;
    const { staff, idle_seconds: idle, hung_seconds: hung } = this.#plan;
    const isOpenNow = isOpen(this.#plan, new Date());
    if (isOpenNow === this.isClosed) isOpenNow ? this.#open() : this.#close();
    const isRunning = this.#showing === "fluid" && session.joined && this.#loading === 0;
    autoStir.isWanted =
      isRunning && this.#isIdle && this.#scene.fluid.stir && staff.stirs !== false;
    heartbeat.isBusy = !this.#isIdle;
    heartbeat.needsDrawing = !this.isClosed;
    screen.showTouching(pointers.count > 0);

    if (this.#showing !== "fluid" || !loader.isConnected) loader.expectFrames();
    if (now() - loader.lastFrame > NO_FRAME_FACTOR * hung) {
      heartbeat.needsNewServer = true;
      loader.expectFrames();
      // The scene may be the cause, so the new server starts with the next.
      this.#scene = this.#after(this.#playlist.filter(isFluid), this.#scene);
    }
    if (this.isClosed || !session.joined || this.#loading > 0) return;

    const mayRecover = isRunning && now() - this.#lastLoad > RECOVERY_SECONDS;
    const mayResize = pointers.count === 0 && (this.#isIdle || loader.isTooSlow);
    if (mayRecover && this.#fault === "again") this.next();
    else if (mayRecover && (this.#fault || session.state?.paused)) this.again();
    else if (mayRecover && this.#isIdle && this.#isPassedOver(this.#scene))
      this.#pass(this.#after(this.#playlist, this.#place));
    else if (!this.#isIdle && now() - this.#lastTouch > (staff.idle_seconds ?? idle)) this.#rest();
    else if (this.#isIdle && now() > this.#until)
      this.#pass(this.#after(this.#playlist, this.#place));
    else if (mayRecover && loader.needsNewGrid && (mayResize || screen.hasNewShape)) {
      this.#load(this.#scene);
    }
  }

  /** @param {boolean} isIdle */
  #setIdle(isIdle) {
    this.#isIdle = isIdle;
    this.#parts.autoStir.isWanted = false;
    this.#parts.screen.showIdle(isIdle);
  }

  /** The next visitor finds it as the first did. */
  #rest() {
    this.#setIdle(true);
    this.again();
  }

  #close() {
    this.#turn++;
    this.#showing = "closed";
    this.#setIdle(true);
    this.#parts.loader.endTrial();
    this.#parts.session.watch({ fps: 0 });
    this.#parts.screen.showClosed();
  }

  #open() {
    const [first] = this.#playlist;
    if (isFluid(first)) return this.#start(this.#firstFluid());
    this.#load(this.#firstFluid());
    this.#beginWithSlide();
  }

  #beginWithSlide() {
    this.#showing = "card";
    this.#pass(this.#playlist[0]);
  }

  /**
   * Moves on behind a card, which also hides the timing of the scene that is leaving.
   * @param {Scene} scene
   */
  async #pass(scene) {
    const { session, loader, screen, heartbeat } = this.#parts;
    const turn = ++this.#turn;
    this.#until = Infinity;
    const picture = scene.has_image ? await screen.fetchPicture(scene) : null;
    if (turn !== this.#turn || !this.#isIdle) return;
    this.#place = scene;
    if (scene.has_image && !picture) {
      heartbeat.report(`${scene.name}: ${scene.detail} is gone, or is not a picture`);
      // With no words either, it has nothing to show.
      if (!scene.title && !scene.caption) {
        this.#until = -Infinity;
        return;
      }
    }
    const wasRunning = this.#showing === "fluid";
    this.#showing = "card";
    if (!isFluid(scene)) this.#until = now() + this.#secondsOf(scene);
    screen.showCard(scene, picture);
    await pause(FADE_MS);
    if (turn !== this.#turn) return;
    await Promise.all([wasRunning && loader.trial(), pause(TITLE_MS)]);
    if (turn !== this.#turn) return;
    if (isFluid(scene)) this.#start(scene);
    else session.watch({ fps: 0 });
  }

  /** @param {FluidScene} scene one whose card stays up until it has loaded */
  #start(scene) {
    this.#showing = "starting";
    this.#play(scene);
  }

  /** @param {FluidScene} scene */
  async #play(scene) {
    const turn = ++this.#turn;
    await this.#load(scene);
    const isHidden = () => turn === this.#turn && this.#showing === "starting" && this.#isIdle;
    if (isHidden()) await this.#parts.loader.timeVolume();
    if (isHidden() && this.#isPassedOver(scene)) this.#pass(this.#after(this.#playlist, scene));
    else if (turn === this.#turn) this.#reveal();
  }

  /** @param {FluidScene} scene */
  async #load(scene) {
    const { loader, screen, heartbeat } = this.#parts;
    this.#scene = scene;
    this.#fault = null;
    // `enter` will load it.
    if (!loader.isConnected) return;
    this.#loading++;
    try {
      await loader.load(scene);
      this.#refusals = 0;
      if (scene === this.#scene) screen.showScene(scene);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (["lost", "order", "cancelled"].includes(error.code)) return;
      heartbeat.report(`${scene.name}: ${error.message}`);
      this.#fault = "again";
      // A remote host that can show nothing gives way to this machine.
      if (++this.#refusals > this.#playlist.length && loader.simulation)
        heartbeat.needsNewServer = true;
    } finally {
      this.#loading--;
      this.#lastLoad = now();
    }
  }

  #reveal() {
    this.#showing = "fluid";
    this.#place = this.#scene;
    this.#until = now() + this.#secondsOf(this.#scene);
    this.#parts.session.watch({ fps: undefined });
    this.#parts.screen.hideCard();
    this.#parts.pointers.beginWaiting();
  }

  /**
   * A scene that the machine cannot carry is left out, unless no other fluid can be shown.
   * @param {Scene} scene
   */
  #isPassedOver(scene) {
    const { loader } = this.#parts;
    return (
      !loader.canCarry(scene) &&
      this.#playlist.some((each) => isFluid(each) && loader.canCarry(each))
    );
  }

  #firstFluid() {
    return this.#playlist.filter(isFluid).filter((scene) => !this.#isPassedOver(scene))[0];
  }

  /**
   * @template {Scene} Item
   * @param {Item[]} circle
   * @param {Item} item
   */
  #after(circle, item) {
    const shown = circle.filter((each) => each === item || !this.#isPassedOver(each));
    return shown[(shown.indexOf(item) + 1) % shown.length];
  }

  #noteFault() {
    this.#fault = now() - this.#lastFault < REPEATED_FAULT_SECONDS ? "again" : "once";
    this.#lastFault = now();
  }

  /** @param {Scene} scene */
  #secondsOf(scene) {
    const usual = this.#plan.staff.scene_seconds ?? this.#plan.scene_seconds;
    return scene.seconds ?? (isFluid(scene) ? usual : Math.min(usual, SLIDE_SECONDS));
  }
}
