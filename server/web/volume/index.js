// All that is needed only for a three-dimensional fluid. It is fetched when one first appears.

export { SpatialTools } from "./spatial-tools.js";
export { VolumeView } from "./volume-view.js";
