// Text that was typed in the editor, by the model's name. It outlasts the page.

import { recall, remember } from "../ui/storage.js";

/** @typedef {{text: string, base: string}} Draft `base` is the running text that it began from */
/** @typedef {{name: string, title: string, text: string}} Edit */

const MOST_EDITS = 12;
/** This visit's, for a browser that stores nothing. @type {Map<string, Draft | null>} */
const drafts = new Map();

/**
 * This tab's own draft, or else the last that any tab typed.
 * @param {string} name
 * @returns {Draft | null}
 */
export function draftOf(name) {
  const key = `draft.${name}`;
  if (!drafts.has(name)) {
    drafts.set(name, JSON.parse(recall(key, "sessionStorage") ?? recall(key) ?? "null"));
  }
  return drafts.get(name) ?? null;
}

/**
 * @param {string} name
 * @param {Draft | null} draft
 */
export function keepDraft(name, draft) {
  const key = `draft.${name}`;
  const isAnotherTabs = recall(key) !== JSON.stringify(draftOf(name));
  drafts.set(name, draft);
  remember(key, JSON.stringify(draft), "sessionStorage");
  if (draft || !isAnotherTabs) remember(key, JSON.stringify(draft));
}

/** @returns {Edit[]} the last text that was applied under each name, newest first */
export function appliedEdits() {
  return JSON.parse(recall("edits") ?? "[]");
}

/** @param {Edit} edit */
export function keepEdit({ name, title, text }) {
  const others = appliedEdits().filter((edit) => edit.name !== name);
  remember("edits", JSON.stringify([{ name, title, text }, ...others].slice(0, MOST_EDITS)));
}
