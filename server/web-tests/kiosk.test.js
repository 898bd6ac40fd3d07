// One file, so that every test shares one browser.

import "./kiosk/units.js";
import "./kiosk/command.js";
import "./kiosk/visitors.js";
import "./kiosk/volume.js";
import "./kiosk/slides.js";
import "./kiosk/staff.js";
import "./kiosk/faults.js";
