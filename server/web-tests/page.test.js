// One file, so that every test shares one browser.

import "./page/picture.js";
import "./page/stirring.js";
import "./page/tools.js";
import "./page/controls.js";
import "./page/editor.js";
import "./page/physics.js";
import "./page/dimensions.js";
import "./page/volume.js";
import "./page/units.js";
import "./page/experiments.js";
import "./page/links.js";
import "./page/invite.js";
import "./page/access.js";
import "./page/files.js";
import "./page/faults.js";
