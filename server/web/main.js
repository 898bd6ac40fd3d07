import { readAddress, writeAddress } from "./address.js";
import { Fluid, Link, Session, pageSocket } from "./mount.js";
import { throttle } from "./timing.js";
import { offerPrivate, setUpConnection, showRefusal } from "./ui/connection.js";
import { setUpDisplay } from "./ui/display.js";
import { byId } from "./ui/dom.js";
import { setUpFiles } from "./ui/files.js";
import { setUpGrid } from "./ui/grid.js";
import { setUpInvite } from "./ui/invite.js";
import { setUpMessages, toast } from "./ui/messages.js";
import { setUpPanels } from "./ui/panels.js";
import { setUpRewind } from "./ui/rewind.js";
import { setUpShell } from "./ui/shell.js";
import { setUpShortcuts } from "./ui/shortcuts.js";
import { setUpStatus } from "./ui/status.js";
import { setUpStirring } from "./ui/stirring.js";
import { setUpVideo } from "./ui/video.js";
import { inflateInWorker } from "./wire/inflate.js";

const link = new Link(pageSocket(), { inflate: inflateInWorker() });
// The session listens first, so that every other listener finds it up to date.
const session = new Session(link, {
  report: toast,
  onRefusal: showRefusal,
  mayRestart: offerPrivate,
  choice: readAddress(location.search),
  // Browsers limit how often the address may change, and a slider is faster than that.
  onChoice: throttle(400, (choice) => {
    history.replaceState(null, "", location.pathname + writeAddress(choice));
  }),
});
const fluid = new Fluid(byId("fluid"), session);

setUpPanels(session, fluid);
setUpDisplay(session, fluid);
setUpStirring(session, fluid);
setUpShell(session);
setUpConnection(link);
setUpMessages(session);
setUpGrid(session);
setUpRewind(session, fluid);
setUpInvite(session);
setUpFiles(session, fluid.view);
setUpVideo(session, fluid.view);
setUpStatus(session, fluid);
setUpShortcuts();
link.start();
