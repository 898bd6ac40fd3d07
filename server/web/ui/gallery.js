import { PICTURED } from "../thumbnails/index.js";
import { byId, make, onClick } from "./dom.js";

/** @param {import("../session.js").Session} session */
export function setUpGallery(session) {
  const dialog = byId("gallery", HTMLDialogElement);

  /** @param {import("../wire/messages.js").Listing} model */
  function card({ name, title, description }) {
    const picture = PICTURED.includes(name)
      ? make("img", { alt: "", src: `thumbnails/${name}.webp` })
      : make("img", { alt: "", src: "icon.svg", className: "plain" });
    const firstSentence = description.split(/(?<=[.!?])\s/)[0];
    const button = make(
      "button",
      { title: name, ariaCurrent: String(name === session.state?.model) },
      picture,
      make("strong", {}, title || name),
      make("span", { className: "note" }, firstSentence),
    );
    button.addEventListener("click", async () => {
      dialog.close();
      const loaded = await session.ask({ type: "load", model: name });
      if (loaded && session.state?.paused) session.ask({ type: "go" });
    });
    return button;
  }

  // The cards are made on opening, so that a first visit fetches no thumbnails.
  onClick("open-gallery", () => {
    byId("cards").replaceChildren(...(session.welcome?.models ?? []).map(card));
    dialog.showModal();
  });
}
