import { PALETTE_SIZE, densityColours, partner, phaseColours } from "./palettes.js";
import { fullScale, openness, pixelMap } from "./picture.js";
import { VERTEX, paint, prepare } from "./shaders.js";

/** @import { Rect } from "./geometry.js" */
/** @import { Look, Picture } from "./picture.js" */

/** Each sampler's texture unit. A unit keeps one texture bound for life. */
const UNITS = {
  density: 0,
  phase: 1,
  second: 2,
  field: 3,
  densityColours: 4,
  secondColours: 5,
  phaseColours: 6,
};

/** The relief's height at the top of the palette, in nodes. */
const RELIEF_HEIGHT = 22;

/** Paints pictures with WebGL2. It is finished once its context is lost: make another. */
export class GlPainter {
  name = "WebGL2";
  /** @type {WebGL2RenderingContext} */
  #gl;
  #framebuffer;
  /** @type {Map<string, Program[]>} */
  #programs = new Map();
  #layout = "";
  #palette = "";

  /**
   * @param {HTMLCanvasElement} canvas
   * @returns {GlPainter | null} null where the browser cannot do it
   */
  static create(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    const drawsFloats =
      gl?.getExtension("EXT_color_buffer_float") ?? gl?.getExtension("EXT_color_buffer_half_float");
    return gl && drawsFloats ? new GlPainter(canvas, gl) : null;
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.#gl = gl;
    const info = gl.getExtension("WEBGL_debug_renderer_info");
    const device = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
    /** The most pixels worth painting. The fluid is smooth, so stretching it costs little. */
    this.pixelBudget = /swiftshader|llvmpipe|software|basic render/i.test(device) ? 4e5 : 4e6;
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    this.#addTexture(UNITS.density, gl.NEAREST, gl.REPEAT);
    this.#addTexture(UNITS.phase, gl.NEAREST, gl.REPEAT);
    this.#addTexture(UNITS.second, gl.NEAREST, gl.REPEAT);
    this.#addTexture(UNITS.secondColours, gl.LINEAR, gl.CLAMP_TO_EDGE);
    this.#addTexture(UNITS.densityColours, gl.LINEAR, gl.CLAMP_TO_EDGE);
    this.#addTexture(UNITS.phaseColours, gl.LINEAR, gl.REPEAT);
    this.#loadColours(UNITS.phaseColours, phaseColours());
    const field = this.#addTexture(UNITS.field, gl.LINEAR, gl.REPEAT);
    this.#framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, field, 0);
  }

  /**
   * @param {Picture} picture
   * @param {Look} look
   * @param {Rect} rect where the box lies, in the canvas's own pixels
   */
  paint(picture, look, rect) {
    const gl = this.#gl;
    if (gl.isContextLost()) return;
    this.#upload(picture, look);
    const [first, second] = this.#programsFor(look.mode);

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.viewport(0, 0, picture.size[1], picture.size[0]);
    first.draw({ scale: [look.gain / fullScale(picture.density)] });

    const [x, y] = [pixelMap(picture, 0), pixelMap(picture, 1)];
    const { left, top, width, height } = rect;
    const bottom = this.canvas.height - top - height;
    const shortSide = Math.min(width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, this.canvas.width, this.canvas.height);
    second.draw({
      canvasToBox: [1 / width, 1 / height, -left / width, -bottom / height],
      boxToPixel: [x.scale, y.scale, x.offset, y.offset],
      openness: openness(picture, look.gain),
      boxShape: [width / shortSide, height / shortSide],
      steepness: [RELIEF_HEIGHT / Math.sqrt(picture.bin)],
    });
  }

  /** Gives the context back at once; browsers allow a page only a few. */
  close() {
    if (!this.#gl.isContextLost()) this.#gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /**
   * @param {Picture} picture
   * @param {Look} look
   */
  #upload({ size: [rows, columns], density, phase, second }, look) {
    const gl = this.#gl;
    const target = gl.TEXTURE_2D;
    const bytes = [gl.R8UI, gl.RED_INTEGER, gl.UNSIGNED_BYTE];
    const depth =
      density instanceof Uint8Array ? bytes : [gl.R16UI, gl.RED_INTEGER, gl.UNSIGNED_SHORT];
    const textures = [
      [UNITS.density, ...depth],
      [UNITS.phase, ...bytes],
      [UNITS.second, ...depth],
      [UNITS.field, gl.RGBA16F, gl.RGBA, gl.HALF_FLOAT],
    ];
    const layout = [rows, columns, depth[0]].join();
    const resized = this.#layout !== layout;
    this.#layout = layout;
    textures.forEach(([unit, storage, format, type], index) => {
      const data = [density, phase, second][index];
      gl.activeTexture(gl.TEXTURE0 + unit);
      if (resized) gl.texImage2D(target, 0, storage, columns, rows, 0, format, type, null);
      if (data) gl.texSubImage2D(target, 0, 0, 0, columns, rows, format, type, data);
    });
    if (this.#palette !== look.palette) {
      this.#palette = look.palette;
      this.#loadColours(UNITS.densityColours, densityColours(look.palette));
      this.#loadColours(UNITS.secondColours, densityColours(partner(look.palette)));
    }
  }

  /** @param {Look["mode"]} mode */
  #programsFor(mode) {
    const programs =
      this.#programs.get(mode) ?? [prepare, paint].map((text) => new Program(this.#gl, text(mode)));
    this.#programs.set(mode, programs);
    return programs;
  }

  /**
   * @param {number} unit
   * @param {number} filter
   * @param {number} edge
   */
  #addTexture(unit, filter, edge) {
    const gl = this.#gl;
    const texture = gl.createTexture();
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, edge);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, edge);
    return texture;
  }

  /**
   * @param {number} unit
   * @param {Uint8ClampedArray} rgba
   */
  #loadColours(unit, rgba) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, PALETTE_SIZE, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
  }
}

/** A fragment shader drawn over the whole viewport. */
class Program {
  #gl;
  #program;
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #locations = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} fragment
   */
  constructor(gl, fragment) {
    const program = gl.createProgram();
    this.#gl = gl;
    this.#program = program;
    const shaders = [VERTEX, fragment].map((text, index) => {
      const shader = gl.createShader(index === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
      if (!shader) return null;
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = shaders.map((shader) => shader && gl.getShaderInfoLog(shader));
      throw new Error(`A shader did not build: ${logs.join(" ")} ${gl.getProgramInfoLog(program)}`);
    }
    gl.useProgram(program);
    for (const [name, unit] of Object.entries(UNITS)) gl.uniform1i(this.#locate(name), unit);
  }

  /** @param {Record<string, number[]>} uniforms each a float, a vec2 or a vec4 */
  draw(uniforms) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const [name, values] of Object.entries(uniforms)) {
      const location = this.#locate(name);
      if (values.length === 1) gl.uniform1fv(location, values);
      else if (values.length === 2) gl.uniform2fv(location, values);
      else gl.uniform4fv(location, values);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /** @param {string} name */
  #locate(name) {
    if (!this.#locations.has(name)) {
      this.#locations.set(name, this.#gl.getUniformLocation(this.#program, name));
    }
    return this.#locations.get(name) ?? null;
  }
}
