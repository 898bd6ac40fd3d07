import { decode, encode } from "../vendor/msgpack.js";
import { inflate as inflateHere } from "./inflate.js";

/** @import { Inflate } from "./inflate.js" */
/** @import { Message } from "./messages.js" */

/** @typedef {{dtype: string, shape: number[], data: Uint8Array<ArrayBuffer>, deflated?: boolean}} WireArray */

export const CAN_INFLATE = typeof DecompressionStream === "function";

/** @param {Message} message */
export function encodeMessage(message) {
  return encode(message, { ignoreUndefined: true });
}

/**
 * Decodes a message, and turns the `data` of each of its arrays into a typed array. They share
 * `bytes`, which cannot be decoded again.
 * @param {ArrayBuffer | Uint8Array} bytes
 * @param {Inflate} [inflate]
 * @returns {Promise<Message>}
 */
export async function decodeMessage(bytes, inflate = inflateHere) {
  const message = /** @type {Message} */ (decode(bytes));
  /** @type {(WireArray | null | undefined)[]} */
  const arrays = [];
  if (message.type === "flow") arrays.push(message.density, message.velocity);
  if (message.type === "momentum") arrays.push(message.power);
  if (message.type === "frame") {
    arrays.push(message.vortices, message.tracers, message.spin, message.lines?.points);
    for (const { values } of message.reservoirs ?? []) arrays.push(values);
    for (const picture of message.pictures) arrays.push(picture.density, picture.phase);
  }
  await Promise.all(
    arrays.map(
      async (array) => array && Object.assign(array, { data: await read(array, inflate) }),
    ),
  );
  return message;
}

/**
 * @param {WireArray} array
 * @param {Inflate} inflate
 */
function read({ dtype, shape, data, deflated }, inflate) {
  const length = shape.reduce((product, side) => product * side, 1);
  if (dtype === "uint8") return deflated ? inflate(data, length) : data;
  const Type = dtype === "uint16" ? Uint16Array : Float32Array;
  // The bytes are not aligned in the message. Sliding them back over their own header, which has
  // been read, is far cheaper than a copy into fresh memory.
  const { buffer, byteOffset, byteLength } = data;
  const aligned = byteOffset - (byteOffset % Type.BYTES_PER_ELEMENT);
  if (aligned < byteOffset)
    new Uint8Array(buffer).copyWithin(aligned, byteOffset, byteOffset + byteLength);
  return new Type(buffer, aligned, length);
}
