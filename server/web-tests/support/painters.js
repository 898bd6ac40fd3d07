/** Runs in a page before its own code. */
export function withoutWebGl() {
  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind === "webgl2" ? null : getContext.call(this, kind, ...rest);
  };
}

/** Each painter's name, and the script that leaves a page no better one. */
export const PAINTERS = [["WebGL2"], ["Canvas 2D", withoutWebGl]];
