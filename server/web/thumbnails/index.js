// Written by web-tests/scripts/thumbnails.js: the models that have a picture in this folder.

/** @type {string[]} */
export const PICTURED = [];
