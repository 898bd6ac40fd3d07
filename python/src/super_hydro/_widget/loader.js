// Imports the modules that the kernel sent, the last of which draws the widget.

/** @param {string[]} sources each imports earlier ones as "module:INDEX" */
async function importLinked(sources) {
  /** @type {string[]} */
  const urls = [];
  for (const source of sources) {
    const text = source.replace(/"module:(\d+)"/g, (_, index) => `"${urls[index]}"`);
    urls.push(URL.createObjectURL(new Blob([text], { type: "text/javascript" })));
  }
  try {
    return await import(urls[urls.length - 1]);
  } finally {
    urls.forEach((url) => URL.revokeObjectURL(url));
  }
}

export default {
  /** @param {{model: import("./link.js").WidgetModel, el: HTMLElement}} context */
  async render({ model, el }) {
    const { mount } = await importLinked(model.get("_modules"));
    return mount(model, el);
  },
};
