import { PALETTES, TOOLS } from "../mount.js";
import { suitedMode } from "../choices.js";
import { hintFor } from "../tools/catalogue.js";
import { byId, icon, make } from "../ui/dom.js";
import { onTap } from "./pointers.js";
import { isFluid, pause, playlistOf } from "./plan.js";

/** @import { FluidScene, Plan, Scene } from "./plan.js" */

/** The tools that need no explaining. */
const VISITORS_TOOLS = ["stir", "soliton", "ring", "turn", "vortex", "wall", "boat"];
/** In radians a second, while nobody is there. It first turns to face rings that travel along x. */
const ORBIT_RATE = -0.12;
const PHASE_HINT = "The colours show the wave. They go once round every vortex.";
const WAKE_RETRY_MS = 10_000;
/** Words that overflow shrink by this factor at a time, down to the least. */
const SHRINK = 0.92;
const LEAST_SCALE = 0.1;

/** The words, buttons and cards around the fluid. */
export class Screen {
  #plan;
  #fluid;
  #session;
  /** The view that the scene came with. */
  #mode = /** @type {import("../view/picture.js").Look["mode"]} */ ("relief");
  #scene = /** @type {FluidScene | null} */ (null);
  #shape = 0;
  #showings = 0;

  /**
   * @param {Plan} plan
   * @param {import("../fluid.js").Fluid} fluid
   * @param {import("../session.js").Session} session
   */
  constructor(plan, fluid, session) {
    this.#plan = plan;
    this.#fluid = fluid;
    this.#session = session;
    byId("invitation").textContent = plan.invitation;
    for (const tool of VISITORS_TOOLS.flatMap((name) =>
      TOOLS.filter((each) => each.name === name),
    )) {
      const button = make("button", { value: tool.name }, icon(tool.icon), tool.label);
      byId("tools").append(onTap(button, () => this.#useTool(tool.name)));
    }
    fluid.addEventListener("space", () => this.#suitSpace());
    fluid.addEventListener("change", () => this.#orbit());
    const margins = new ResizeObserver(() => this.#keepClear());
    for (const id of ["fluid", "label", "dock"]) margins.observe(byId(id));
    onTap(byId("colours"), () => this.#showPhase(byId("colours").ariaPressed !== "true"));
    byId("next").hidden = playlistOf(plan).filter(isFluid).length < 2;
    addEventListener("resize", fitWords);
    document.fonts.addEventListener("loadingdone", fitWords);
    this.#suitSpace();
  }

  /** Whether the screen has turned or been resized since the scene began. */
  get hasNewShape() {
    return this.#shape !== innerWidth / innerHeight;
  }

  /** @param {FluidScene} scene one that has just been loaded */
  showScene(scene) {
    const isNew = scene !== this.#scene;
    this.#scene = scene;
    this.#shape = innerWidth / innerHeight;
    this.#fluid.tools.clear();
    byId("title").textContent = scene.title;
    byId("caption").textContent = scene.caption;
    fitWords();
    const fluids = playlistOf(this.#plan).filter(isFluid);
    const dots = fluids.map((each) => make("i", { className: each === scene ? "here" : "" }));
    byId("dots").replaceChildren(...dots);

    const [{ view }, { model }] = [scene.fluid, this.#session];
    this.#mode = view && view !== "volume" ? view : model ? suitedMode(model) : "relief";
    this.#fluid.volume?.reset();
    byId("colours").hidden = this.#mode === "both" || this.#mode === "phase";
    const palette = this.#plan.staff.palette ?? scene.fluid.palette ?? Object.keys(PALETTES)[0];
    this.#fluid.choose({ palette });
    this.#showPhase(!isNew && byId("colours").ariaPressed === "true");
  }

  /** @param {boolean} isIdle */
  showIdle(isIdle) {
    document.body.classList.toggle("alone", isIdle);
    this.#orbit();
    if (!isIdle) return;
    this.#useTool("stir");
    this.#showPhase(false);
  }

  /** @param {boolean} isTouching */
  showTouching(isTouching) {
    document.body.classList.toggle("touching", isTouching);
  }

  /**
   * A slide's picture as its file is now, or null if the browser cannot show it.
   * @param {Scene} scene
   */
  fetchPicture(scene) {
    // A page never asks again for an address whose picture it holds, whatever the headers say.
    const src = `kiosk/slides/${this.#plan.scenes.indexOf(scene)}?showing=${++this.#showings}`;
    const picture = make("img", { alt: scene.title });
    /** @type {Promise<HTMLImageElement | null>} */
    const loaded = new Promise((resolve) => {
      picture.onload = () => resolve(picture);
      picture.onerror = () => resolve(null);
    });
    picture.src = src;
    return loaded;
  }

  /**
   * @param {Scene} scene a slide, or a fluid whose title is to stand alone
   * @param {HTMLImageElement | null} picture
   */
  showCard(scene, picture) {
    const { title, caption } = scene;
    // A picture with no words has the whole screen.
    const invitation = title || caption ? this.#plan.invitation : "";
    const words = isFluid(scene) ? [title] : [title, caption, invitation];
    this.#fillCard(picture ? "shown pictured" : "shown", words, picture);
  }

  showClosed() {
    this.#fillCard("shown closed", [this.#plan.closed_caption]);
  }

  hideCard() {
    byId("card").classList.remove("shown", "closed");
  }

  /**
   * @param {string} className
   * @param {string[]} words
   * @param {HTMLImageElement | null} picture
   */
  #fillCard(className, [title, caption = "", invitation = ""], picture = null) {
    byId("card").className = className;
    byId("card-picture").replaceChildren(picture ?? "");
    byId("card-title").textContent = title;
    byId("card-caption").textContent = caption;
    byId("card-invitation").textContent = invitation;
    fitWords();
  }

  /** Offers the tools that work on what is shown. A touch always begins by stirring. */
  #suitSpace() {
    const fluid = this.#fluid;
    for (const button of byId("tools").querySelectorAll("button")) {
      button.hidden = !fluid.offeredTools.some(({ name }) => name === button.value);
    }
    this.#useTool("stir");
    fluid.choose({ axes: fluid.space === "line" });
  }

  /** The box stands still for a visitor, so that it is never turning under a finger. */
  #orbit() {
    this.#fluid.volume?.orbit(document.body.classList.contains("alone") ? ORBIT_RATE : 0);
  }

  /** Tells the view how much of it the words and the buttons hide. */
  #keepClear() {
    const [label, dock] = ["label", "dock"].map((id) => byId(id).getBoundingClientRect());
    const bottom = innerHeight - dock.top;
    this.#fluid.view.hidden = { top: label.bottom, bottom, middle: bottom, left: 0, right: 0 };
    this.#fluid.view.redraw();
  }

  /** @param {string} name */
  #useTool(name) {
    this.#fluid.tool = name;
    for (const button of byId("tools").querySelectorAll("button")) {
      button.ariaPressed = String(button.value === name);
    }
    const tool = TOOLS.find((each) => each.name === name);
    byId("hint").textContent = tool ? hintFor(tool, this.#fluid.space) : "";
  }

  /** @param {boolean} isShown */
  #showPhase(isShown) {
    byId("colours").ariaPressed = String(isShown);
    this.#fluid.choose({ mode: isShown ? "both" : this.#mode });
    if (isShown) byId("hint").textContent = PHASE_HINT;
    else this.#useTool(this.#fluid.tool);
  }
}

/** Shrinks the card's words, and the label's, until all of them are on the screen. */
function fitWords() {
  for (const box of [byId("card-words"), byId("label")]) {
    for (let scale = 1; scale > LEAST_SCALE; scale *= SHRINK) {
      box.style.setProperty("--scale", String(scale));
      if (box.scrollHeight <= box.clientHeight) break;
    }
  }
}

/** Stops the display from sleeping, closed hours included, since no page could wake it again. */
export async function stayAwake() {
  for (; navigator.wakeLock; await pause(WAKE_RETRY_MS)) {
    const lock = await navigator.wakeLock.request().catch(() => null);
    // The browser takes the lock back whenever the page is hidden.
    if (lock) await new Promise((resolve) => (lock.onrelease = resolve));
  }
}
