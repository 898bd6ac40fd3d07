// All that another page needs to show a simulation and let people stir it. See docs/page.md.

export { Fluid } from "./fluid.js";
export { Session } from "./session.js";
export { TOOLS } from "./tools/catalogue.js";
export { PALETTES } from "./view/palettes.js";
export { Link } from "./wire/link.js";
export { pageSocket } from "./wire/socket.js";
