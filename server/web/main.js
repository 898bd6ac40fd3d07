import { Session } from "./session.js";
import { setUpControls } from "./ui/controls.js";
import { Display } from "./ui/display.js";
import { byId } from "./ui/dom.js";
import { setUpEditor } from "./ui/editor.js";
import { setUpFiles } from "./ui/files.js";
import { setUpGallery } from "./ui/gallery.js";
import { setUpGrid } from "./ui/grid.js";
import { setUpMessages, toast } from "./ui/messages.js";
import { setUpPlots } from "./ui/plots.js";
import { setUpShell } from "./ui/shell.js";
import { setUpShortcuts } from "./ui/shortcuts.js";
import { DelayMeter, setUpStatus } from "./ui/status.js";
import { setUpStirring } from "./ui/stirring.js";
import { FluidView } from "./view/fluid-view.js";
import { Link } from "./wire/link.js";

const link = new Link(new URL("ws", location.href).href.replace(/^http/, "ws"));
// The session listens first, so that every other listener finds it up to date.
const session = new Session(link, toast);
const view = new FluidView(byId("fluid"));
const display = new Display(session, view);
const meter = new DelayMeter();

setUpShell(session, () => display.update());
setUpMessages(link);
setUpStirring(session, view, meter, () => display.update());
setUpControls(session);
setUpGrid(session);
setUpGallery(session);
setUpPlots(link);
setUpEditor(session);
setUpFiles(session, view);
setUpStatus(session, view, meter);
setUpShortcuts();
link.start();
