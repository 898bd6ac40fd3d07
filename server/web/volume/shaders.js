// Volumes are stored z fastest, so a texture's axes s, t and r are the box's z, y and x.

import { BACKDROP } from "../view/palettes.js";
import { DISTANCE } from "./camera.js";

/** The segments' texture is this many texels wide. Each segment takes two. */
export const SEGMENT_ROW = 1024;

/** @param {string[]} flags of SURFACE, HOLES, TINTED, LIT and GLOW */
const header = (flags) => `#version 300 es
${flags.map((flag) => `#define ${flag}`).join("\n")}
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler3D;
uniform sampler3D voxels, voxelTints;
uniform sampler2D volumeColours, marched, segments;
uniform vec3 right, up, back, halfSides, toTexture, textureOffset;
uniform vec3 lens;  // the centre and the focal length, in the target's pixels
uniform vec2 target;
uniform float voxel, stride, gain, typical, level, murk;

const float DISTANCE = ${DISTANCE.toFixed(3)};
const vec3 BACKDROP = vec3(${BACKDROP.join(", ")}) / 255.0;

vec3 inTexture(vec3 position) {
  return (position * toTexture + textureOffset).zyx;
}

float densityAt(vec3 position) {
  return textureLod(voxels, inTexture(position), 0.0).r;
}

// How far along a ray it enters the box, and how far it leaves.
vec2 chord(vec3 from, vec3 direction) {
  vec3 middle = -from / direction, reach = halfSides / abs(direction);
  vec3 near = middle - reach, far = middle + reach;
  return vec2(max(near.x, max(near.y, near.z)), min(far.x, min(far.y, far.z)));
}

// The light that is absorbed in each unit of length.
float extinction(float n) {
#ifdef HOLES
  // A fluid that fills the box would hide all, so only what departs from it is drawn.
  float change = n / typical - 1.0;
  float ripple = max(abs(change) - 0.03, 0.0);
  return murk * (2.2 * min(ripple, 0.6) + 11.0 * smoothstep(0.25, 0.9, -change));
#else
  return murk * smoothstep(0.0, 1.0, 0.1 + n / typical) * smoothstep(0.01, 0.1, n / typical);
#endif
}
`;

/**
 * Marches each ray through the box, at a resolution that the machine can carry.
 * @param {string[]} flags
 */
export const march = (flags) => `${header(flags)}
out vec4 result;

vec3 shade(float n) {
  return textureLod(volumeColours, vec2(n, 0.5), 0.0).rgb;
}

vec3 colourAt(vec3 position, float n) {
#if defined(TINTED)
  return textureLod(voxelTints, inTexture(position), 0.0).rgb;
#elif defined(SURFACE)
  return shade(0.66);
#elif defined(HOLES)
  float change = n / typical - 1.0;
  return shade(change < 0.0 ? 0.56 - 0.2 * change : 0.68 + 0.5 * change);
#elif defined(LIT)
  return shade(0.42 + 0.62 * n * gain);
#else
  return shade(n * gain);
#endif
}

// The change of the density across a voxel, from the corners of a tetrahedron.
vec3 slopeAt(vec3 position) {
  vec2 e = vec2(1.0, -1.0);
  float h = 0.75 * voxel;
  return (e.xyy * densityAt(position + h * e.xyy) + e.yyx * densityAt(position + h * e.yyx) +
    e.yxy * densityAt(position + h * e.yxy) + e.xxx * densityAt(position + h * e.xxx)) / 3.0;
}

// The lamp moves with the camera. The normal faces the eye.
vec3 lit(vec3 colour, vec3 normal, vec3 ray) {
  vec3 lamp = normalize(0.7 * up - 0.55 * right + 0.6 * back);
  float diffuse = 0.5 + 0.5 * dot(normal, lamp);
  float glint = pow(max(dot(normal, normalize(lamp - ray)), 0.0), 36.0);
  float rim = pow(1.0 - abs(dot(normal, ray)), 3.0);
  return colour * (mix(vec3(0.14, 0.24, 0.42), vec3(1.25), diffuse * diffuse) + 0.7 * rim) + 0.4 * glint;
}

void main() {
  vec2 slant = (gl_FragCoord.xy - lens.xy) / lens.z;
  vec3 eye = DISTANCE * back;
  vec3 ray = normalize(slant.x * right + slant.y * up - back) + 1e-7;
  vec2 span = chord(eye, ray);
  vec3 light = vec3(0.0), behind = BACKDROP;
  float clear = 1.0;
  if (span.x < span.y) {
#ifdef HOLES
    behind += shade(0.36) * 0.42 * (1.0 - exp(-1.4 * (span.y - span.x)));
#endif
    float steps = ceil((span.y - span.x) / stride), piece = (span.y - span.x) / steps;
#ifdef SURFACE
    float last = densityAt(eye + span.x * ray) - level;
#ifndef HOLES
    // A face of the box that cuts the fluid is closed.
    if (last > 0.0) {
      vec3 face = (eye + span.x * ray) / halfSides;
      vec3 normal = normalize(sign(face) * step(0.9999, abs(face)) - 1e-3 * ray);
      light = 0.5 * lit(colourAt(eye + span.x * ray, level), normal, ray);
      clear = 0.5;
    }
#endif
    for (float i = 1.0; i <= steps && clear > 0.03; i++) {
      float along = span.x + i * piece;
      float here = densityAt(eye + along * ray) - level;
      if ((here > 0.0) != (last > 0.0)) {
        vec3 position = eye + (along - piece * here / (here - last)) * ray;
        vec3 normal = normalize(slopeAt(position) * sign(last) + 1e-7);
        float opacity = 0.62 + 0.38 * pow(1.0 - abs(dot(normal, ray)), 2.0);
        // The far side of a surface is dim, so that the near side reads as the shape.
        light += clear * opacity * (0.35 + 0.65 * clear) * lit(colourAt(position, level), normal, ray);
        clear *= 1.0 - opacity;
      }
      last = here;
    }
#else
    // Rays start out of step, or the steps would show as stripes.
    float jitter = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)));
    for (float i = jitter; i < steps && clear > 0.03; i++) {
      vec3 position = eye + (span.x + i * piece) * ray;
      float n = densityAt(position);
      float opacity = 1.0 - exp(-extinction(n) * piece);
      if (opacity < 0.002) continue;
      vec3 colour = colourAt(position, n);
#ifdef LIT
      if (opacity * clear > 0.012) {
        vec3 slope = slopeAt(position) / typical;
        float steepness = length(slope) + 1e-6;
        vec3 normal = faceforward(slope / steepness, ray, slope);
        colour = mix(colour, lit(colour, normal, ray), smoothstep(0.0, 0.05, steepness));
      }
#endif
      light += clear * opacity * colour;
      clear *= 1.0 - opacity;
    }
#endif
  }
  result = vec4(light + clear * behind, 1.0);
}`;

/** Stretches what was marched over the canvas, and smooths its grain. */
export const stretch = `${header([])}
out vec4 result;

void main() {
  vec2 at = gl_FragCoord.xy / target, reach = 0.45 / vec2(textureSize(marched, 0));
  result = (textureLod(marched, at + reach, 0.0) + textureLod(marched, at - reach, 0.0) +
    textureLod(marched, at + vec2(reach.x, -reach.y), 0.0) +
    textureLod(marched, at - vec2(reach.x, -reach.y), 0.0)) / 4.0;
}`;

/**
 * Puts a rectangle round each segment. It also finds how much of the segment's light reaches the
 * eye, so that tubes lie within the fluid and yet keep the canvas's full resolution.
 * @param {string[]} flags
 */
export const tubeCorners = (flags) => `${header(flags)}
uniform float radius, reach;
out vec2 place;        // along the segment from its start and across it, in pixels
out vec3 course;       // its depth, its radius in pixels, and how much of it is seen
flat out float span;
flat out vec3 colour;

const float SAMPLES = 14.0;

float visibility(vec3 position) {
  vec3 ray = normalize(DISTANCE * back - position) + 1e-7;
  // The first stretch is left out, since a line's own core would hide it.
  float start = 2.5 * voxel, piece = max(chord(position, ray).y - start, 0.0) / SAMPLES;
  float depth = 0.0;
  for (float i = 0.5; i < SAMPLES; i++) {
    float n = densityAt(position + (start + i * piece) * ray);
#if defined(SURFACE) && defined(HOLES)
    depth += 12.0 * step(n, level) * piece;
#elif defined(SURFACE)
    depth += 12.0 * step(level, n) * piece;
#else
    depth += extinction(n) * piece;
#endif
  }
  return exp(-depth);
}

vec4 end(int index) {
  return texelFetch(segments, ivec2(index % ${SEGMENT_ROW}, index / ${SEGMENT_ROW}), 0);
}

vec3 onTarget(vec3 position) {
  float depth = DISTANCE - dot(position, back);
  return vec3(lens.xy + lens.z * vec2(dot(position, right), dot(position, up)) / depth, depth);
}

void main() {
  int first = gl_VertexID / 4 * 2;
  bool isFar = (gl_VertexID & 1) == 1;
  vec4 from = end(first), to = end(first + 1);
  vec3 start = onTarget(from.xyz), finish = onTarget(to.xyz), here = isFar ? finish : start;
  // The first end carries a colour's three bytes. The second says whether it is an edge of the box.
  bool isEdge = to.w > 0.0;
  float pixels = isEdge ? to.w : max(radius * lens.z / here.z, 0.9);
  float width = reach * pixels + 1.0;
  span = distance(start.xy, finish.xy);
  vec2 along = span > 1e-3 ? (finish.xy - start.xy) / span : vec2(1.0, 0.0);
  place = vec2(isFar ? span + width : -width, (gl_VertexID & 2) == 2 ? width : -width);
  vec2 pixel = start.xy + place.x * along + place.y * vec2(-along.y, along.x);
  gl_Position = vec4(2.0 * pixel / target - 1.0, 0.0, 1.0);

  float seen = visibility(isFar ? to.xyz : from.xyz);
  float nearness = clamp(0.5 + 0.62 * (DISTANCE - here.z), 0.0, 1.0);
  seen = isEdge ? seen * mix(0.2, 0.6, nearness) : mix(0.45, 1.0, seen) * mix(0.4, 1.15, nearness);
  course = vec3(here.z, pixels, min(seen, 1.0));
  colour = vec3(ivec3(int(from.w)) >> ivec3(0, 8, 16) & 255) / 255.0;
}`;

/**
 * A tube with round ends, or with GLOW its halo.
 * @param {string[]} flags
 */
export const tube = (flags) => `${header(flags)}
uniform float reach;
in vec2 place;
in vec3 course;
flat in float span;
flat in vec3 colour;
out vec4 result;

void main() {
  float away = length(vec2(place.x - clamp(place.x, 0.0, span), place.y));
  vec3 behind = textureLod(marched, gl_FragCoord.xy / target, 0.0).rgb;
#ifdef GLOW
  float glow = 1.0 - away / (reach * course.y);
  if (glow <= 0.0) discard;
  result = vec4(mix(behind, colour, 0.8 * glow * glow * glow * course.z * course.z), 1.0);
#else
  float cover = clamp(course.y + 0.5 - away, 0.0, 1.0);
  if (cover <= 0.0) discard;
  // The round ends are shaded as the sides are, or each joint would show as a bead.
  float bulge = sqrt(max(1.0 - place.y * place.y / (course.y * course.y), 0.0));
  vec3 body = mix(colour * (0.6 + 0.4 * bulge), vec3(1.0), 0.6 * pow(bulge, 8.0) * course.z);
  result = vec4(mix(behind, body, course.z), cover);
  float depth = course.x - (1.0 - away / course.y) * course.y * course.x / lens.z;
  // A soft edge lies behind its neighbours, or it would cut a dark ring into each joint.
  if (cover < 1.0) depth += 0.08;
  gl_FragDepth = (depth - DISTANCE + 1.5) / 3.0;
#endif
}`;
