// Makes elements. A string only ever becomes a text node, so recorded text cannot be markup.

/**
 * Creates an element with some classes and content.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Content[]} content
 */
export function el(tag, classes, ...content) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  add(element, content);
  return element;
}

/** Appends content to an element. It flattens arrays, and skips falsy items. @param {Element} element @param {Content} content */
export function add(element, content) {
  if (Array.isArray(content)) for (const part of content) add(element, part);
  else if (content) element.append(content);
}

/** Replaces an element's children with some content. @param {Element} element @param {Content[]} content */
export function fill(element, ...content) {
  element.replaceChildren();
  add(element, content);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} classes @param {Content} content @param {() => void} action */
export function button(classes, content, action) {
  const element = el("button", classes, content);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/** A titled part, or nothing if it has no content. @param {string} title @param {Content} content */
export function part(title, content) {
  const isEmpty = Array.isArray(content) ? !content.some(Boolean) : !content;
  return !isEmpty && el("section", "part", el("h3", "", title), content);
}

/** @param {string} text @param {number} length */
export function shortened(text, length) {
  return text.length > length ? text.slice(0, length).toWellFormed() + "…" : text;
}

/** A number with a noun, in the plural unless the number is 1. @param {number} n @param {string} noun */
export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** Formats a duration in the unit that suits it, or gives "" for none. @param {number | undefined} nanoseconds */
export function duration(nanoseconds) {
  if (!nanoseconds) return "";
  if (nanoseconds < 1000) return "<1 µs";
  const [size, unit] = nanoseconds < 1e6 ? [1e3, "µs"] : nanoseconds < 1e9 ? [1e6, "ms"] : [1e9, "s"];
  const amount = nanoseconds / size;
  return `${amount.toFixed(amount < 10 ? 1 : 0)} ${unit}`;
}
