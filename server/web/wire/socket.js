/** The address of the WebSocket on the server that sent this page. */
export function pageSocket() {
  return new URL("ws", location.href).href.replace(/^http/, "ws");
}

/**
 * @param {string} url
 * @returns {import("./link.js").Dial}
 */
export function webSocket(url) {
  return ({ opened, received, closed }) => {
    const socket = new WebSocket(url);
    socket.binaryType = "arraybuffer";
    socket.onopen = opened;
    socket.onclose = closed;
    socket.onmessage = ({ data }) => received(data);
    return {
      // A browser logs an error for each message sent to a closing socket.
      send: (bytes) => socket.readyState === WebSocket.OPEN && socket.send(bytes),
      close: () => socket.close(),
    };
  };
}
