import { inflate } from "./inflate.js";

let queue = Promise.resolve();
self.onmessage = ({ data: { data, length } }) => {
  queue = queue.then(async () => {
    const bytes = await inflate(data, length).catch(() => null);
    self.postMessage(bytes, { transfer: bytes ? [bytes.buffer] : [] });
  });
};
