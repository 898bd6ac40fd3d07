import { Program, UNITS, addTexture, loadColours } from "../view/gl-program.js";
import { densityColours } from "../view/palettes.js";
import { pixelMap } from "../view/picture.js";
import * as shaders from "./shaders.js";

/** @import { Uniforms } from "../view/gl-program.js" */
/** @import { Picture } from "../view/picture.js" */
/** @import { Perspective } from "./camera.js" */

/** A tube's radius, against half of the box's diagonal, and its halo's against that. */
const TUBE_RADIUS = 0.0075;
const HALO = 4.5;
/** Two triangles from the four corners of each segment. */
const RECTANGLE = [0, 1, 2, 2, 1, 3];

/** Paints volumes in the context of a GlPainter, and leaves that context as it found it. */
export class VolumePainter {
  /** @type {Map<string, Program>} */
  #programs = new Map();
  #framebuffer;
  #marchedSize = "";
  #palette = "";
  /** @type {Picture | null} */
  #picture = null;
  #segments = { tubes: 0, count: 0, capacity: 0 };

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    addTexture(gl, UNITS.voxels, gl.LINEAR, gl.REPEAT, gl.TEXTURE_3D);
    addTexture(gl, UNITS.voxelTints, gl.LINEAR, gl.REPEAT, gl.TEXTURE_3D);
    addTexture(gl, UNITS.volumeColours, gl.LINEAR, gl.CLAMP_TO_EDGE);
    addTexture(gl, UNITS.segments, gl.NEAREST, gl.CLAMP_TO_EDGE);
    const marched = addTexture(gl, UNITS.marched, gl.LINEAR, gl.CLAMP_TO_EDGE);
    this.#framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, marched, 0);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  }

  /**
   * @param {Picture} picture
   * @param {string} palette
   */
  loadVoxels(picture, palette) {
    const { gl } = this;
    const [width, height, depth] = picture.size;
    const { density, tints } = (this.#picture = picture);
    /** @type {(unit: number, storage: number, format: number, data: ArrayBufferView) => void} */
    const load = (unit, storage, format, data) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.texImage3D(
        gl.TEXTURE_3D,
        0,
        storage,
        depth,
        height,
        width,
        0,
        format,
        gl.UNSIGNED_BYTE,
        data,
      );
    };
    load(UNITS.voxels, gl.R8, gl.RED, density);
    if (tints) load(UNITS.voxelTints, gl.RGBA8, gl.RGBA, new Uint8Array(tints.buffer));
    if (palette !== this.#palette) loadColours(gl, UNITS.volumeColours, densityColours(palette));
    this.#palette = palette;
  }

  /** @param {ReturnType<typeof import("./segments.js").toSegments>} segments */
  loadSegments({ values, tubes, count }) {
    const { gl } = this;
    const rows = Math.ceil((2 * count) / shaders.SEGMENT_ROW);
    const texels = new Float32Array(4 * rows * shaders.SEGMENT_ROW);
    texels.set(values);
    gl.activeTexture(gl.TEXTURE0 + UNITS.segments);
    gl.texImage2D(
      gl.TEXTURE_2D,
      0,
      gl.RGBA32F,
      shaders.SEGMENT_ROW,
      rows,
      0,
      gl.RGBA,
      gl.FLOAT,
      texels,
    );
    let { capacity } = this.#segments;
    if (count > capacity) {
      capacity = 2 * count;
      const indices = new Uint32Array(6 * capacity).map((_, at) => {
        return 4 * Math.floor(at / 6) + RECTANGLE[at % 6];
      });
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    }
    this.#segments = { tubes, count, capacity };
  }

  /**
   * @param {Perspective} perspective
   * @param {object} how
   * @param {string[]} how.flags as the shaders name them
   * @param {Uniforms} how.optics
   * @param {number[]} how.screen the view's size, in the perspective's pixels
   * @param {number[]} how.rays how many to march, across and down
   * @param {number} how.stride the length of a step, in voxels
   * @param {boolean} how.hasChanged whether anything differs from the last painting but the rays
   * @returns {boolean} whether it had to march them
   */
  paint(perspective, { flags, optics, screen, rays, stride, hasChanged }) {
    const { gl } = this;
    if (!this.#picture || gl.isContextLost()) return false;
    const { right, up, back, half, centre, focal } = perspective;
    const geometry = sampling(this.#picture, half);
    /** @param {number[]} target */
    const aimAt = (target) => {
      const [x, y] = [target[0] / screen[0], target[1] / screen[1]];
      const lens = [centre[0] * x, (screen[1] - centre[1]) * y, focal * y];
      gl.viewport(0, 0, target[0], target[1]);
      return { right, up, back, halfSides: half, lens, target, ...geometry, ...optics };
    };

    const isResized = rays.join() !== this.#marchedSize;
    if (isResized) {
      this.#marchedSize = rays.join();
      gl.activeTexture(gl.TEXTURE0 + UNITS.marched);
      gl.texImage2D(
        gl.TEXTURE_2D,
        0,
        gl.RGBA8,
        rays[0],
        rays[1],
        0,
        gl.RGBA,
        gl.UNSIGNED_BYTE,
        null,
      );
    }
    if (hasChanged || isResized) {
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
      const steps = { stride: [stride * geometry.voxel[0]] };
      this.#program(shaders.march(flags)).draw({ ...aimAt(rays), ...steps });
    }

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    const uniforms = aimAt([gl.drawingBufferWidth, gl.drawingBufferHeight]);
    this.#program(shaders.stretch).draw(uniforms);
    this.#paintTubes(flags, uniforms);
    return hasChanged || isResized;
  }

  /**
   * @param {string[]} flags
   * @param {Uniforms} uniforms
   */
  #paintTubes(flags, uniforms) {
    const { gl } = this;
    const { tubes, count } = this.#segments;
    const corners = shaders.tubeCorners(flags.filter((flag) => /SURFACE|HOLES/.test(flag)));
    const radius = [TUBE_RADIUS];
    gl.enable(gl.BLEND);
    // Halos overlap at each joint, so they take the brighter and do not add up.
    gl.blendEquation(gl.MAX);
    this.#program(shaders.tube(["GLOW"]), corners).use({ ...uniforms, radius, reach: [HALO] });
    if (tubes > 0) gl.drawElements(gl.TRIANGLES, 6 * tubes, gl.UNSIGNED_INT, 0);

    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.enable(gl.DEPTH_TEST);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#program(shaders.tube([]), corners).use({ ...uniforms, radius, reach: [1] });
    gl.drawElements(gl.TRIANGLES, 6 * count, gl.UNSIGNED_INT, 0);
    gl.disable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
  }

  /**
   * @param {string} fragment
   * @param {string} [vertex]
   */
  #program(fragment, vertex) {
    const key = fragment + vertex;
    const program = this.#programs.get(key) ?? new Program(this.gl, fragment, vertex);
    this.#programs.set(key, program);
    return program;
  }
}

/**
 * Where a position lies in the texture, and the size of a voxel.
 * @param {Picture} picture
 * @param {number[]} half the box's half sides
 */
function sampling(picture, half) {
  const maps = picture.size.map((side, axis) => ({ side, ...pixelMap(picture, axis) }));
  const sides = maps.map(({ scale }, axis) => (2 * half[axis]) / scale);
  return {
    toTexture: maps.map(({ side }, axis) => 1 / (sides[axis] * side)),
    textureOffset: maps.map(({ side, scale, offset }) => (scale / 2 + offset + 0.5) / side),
    voxel: [Math.cbrt(sides[0] * sides[1] * sides[2])],
  };
}
