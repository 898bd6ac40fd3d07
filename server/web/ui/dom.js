/**
 * The page's element with this id.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`The page lacks #${id}.`);
  return /** @type {T} */ (element);
}

/**
 * A new element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @param {string} id
 * @param {(event: MouseEvent) => unknown} action
 */
export function onClick(id, action) {
  byId(id).addEventListener("click", action);
}

/** The radio buttons that share a name. */
export class Radios {
  /** @param {string} name */
  constructor(name) {
    this.inputs = /** @type {HTMLInputElement[]} */ ([...document.getElementsByName(name)]);
  }

  get value() {
    return this.inputs.find((input) => input.checked)?.value ?? "";
  }

  set value(value) {
    for (const input of this.inputs) input.checked = input.value === value;
  }

  /** @param {() => void} listener */
  onChange(listener) {
    for (const input of this.inputs) input.addEventListener("change", listener);
  }

  /** Moves the choice off a button that has been hidden. */
  keepVisible() {
    const visible = this.inputs.filter((input) => !input.parentElement?.hidden);
    if (!visible.some((input) => input.checked)) visible[0].click();
  }
}

/**
 * A number to a few significant digits, with no trailing zeros.
 * @param {number} value
 * @param {number} [digits]
 */
export function brief(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

/** @param {string} name of a file, which may come from a model */
export function safeName(name) {
  return name.replace(/[^\w.-]+/g, "_");
}

/**
 * A screen reader reads words out again whenever they are replaced, so the same ones are left alone.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives the user a file.
 * @param {string} name
 * @param {Blob} blob
 */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} outline a stroked path in a 24 by 24 box */
export function icon(outline) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", outline);
  return svg;
}
