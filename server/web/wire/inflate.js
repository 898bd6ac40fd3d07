/**
 * Reads a deflated array of `length` bytes, as docs/protocol.md gives it.
 * @typedef {(data: Uint8Array<ArrayBuffer>, length: number) => Promise<Uint8Array<ArrayBuffer>>} Inflate
 */

/** @type {Inflate} */
export async function inflate(data, length) {
  // Feeding the stream by hand takes half the time of piping a Response through it.
  const { writable, readable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  // The reader meets the same error, and throws it.
  Promise.all([writer.write(data), writer.close()]).catch(() => {});
  const reader = readable.getReader();
  const bytes = new Uint8Array(length);
  for (let filled = 0; ;) {
    const { done, value } = await reader.read();
    if (done) return runningSum(bytes);
    bytes.set(value, filled);
    filled += value.length;
  }
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
function runningSum(bytes) {
  for (let i = 0, sum = 0; i < bytes.length; i++) bytes[i] = sum = (sum + bytes[i]) & 255;
  return bytes;
}

/**
 * Inflates on another thread, which starts at the first need. Should that fail, it inflates here.
 * @returns {Inflate}
 */
export function inflateInWorker() {
  /** @type {Worker | null} */
  let worker = null;
  let isBroken = false;
  /** Replies come in order. @type {((bytes: Uint8Array<ArrayBuffer> | null) => void)[]} */
  const waiting = [];
  const start = () => {
    const started = new Worker(new URL("inflate-worker.js", import.meta.url), { type: "module" });
    started.onmessage = ({ data }) => waiting.shift()?.(data);
    started.onerror = () => {
      isBroken = true;
      for (const resolve of waiting.splice(0)) resolve(null);
    };
    return started;
  };
  return async (data, length) => {
    if (isBroken) return inflate(data, length);
    worker ??= start();
    const copy = data.slice();
    worker.postMessage({ data: copy, length }, [copy.buffer]);
    /** @type {Uint8Array<ArrayBuffer> | null} */
    const bytes = await new Promise((resolve) => waiting.push(resolve));
    return bytes ?? inflate(data, length);
  };
}
