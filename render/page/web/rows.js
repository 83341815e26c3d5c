// A list of rows of one height, of which only those in sight are in the document.
import { el } from "./dom.js";

const spareRows = 8;
const controls = "a, button, [role=button]";

/** A scrolling list with a chosen row, which draws only the rows that are in sight. @template Item */
export class Rows {
  /** @type {Item[]} */
  items = [];
  /** The index of the chosen item, or -1. */
  chosen = -1;
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #height;
  #draw;
  #choose;

  /**
   * @param {object} options
   * @param {string} options.name the element's class, and the start of its rows' IDs
   * @param {"tree" | "listbox"} options.role
   * @param {string} options.label
   * @param {number} options.height of a row, in pixels
   * @param {(item: Item) => HTMLElement} options.draw
   * @param {(item: Item, clicked: boolean) => void} options.choose
   */
  constructor({ name, role, label, height, draw, choose }) {
    this.name = name;
    this.#height = height;
    this.#draw = draw;
    this.#choose = choose;
    this.sheet = el("div", "sheet");
    this.element = el("div", `rows ${name}`, this.sheet);
    Object.assign(this.element, { role, ariaLabel: label, tabIndex: 0 });
    this.element.style.setProperty("--row", `${height}px`);
    this.element.addEventListener("scroll", () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(this.element);
  }

  /** Replaces the items, and redraws. @param {Item[]} items */
  set(items) {
    this.items = items;
    this.sheet.style.height = `${items.length * this.#height}px`;
    this.sheet.replaceChildren();
    this.#drawn.clear();
    this.#paint();
  }

  /** Marks a row, and brings it into sight. @param {number} index */
  mark(index) {
    const { scrollTop, clientHeight } = this.element;
    const top = index * this.#height;
    const bottom = top + this.#height + this.sheet.offsetTop;
    this.chosen = index;
    if (index >= 0 && (top < scrollTop || bottom > scrollTop + clientHeight)) {
      const above = Math.floor(clientHeight / 3 / this.#height) * this.#height;
      const nearest = top < scrollTop ? top : bottom - clientHeight;
      this.element.scrollTop = Math.abs(nearest - scrollTop) > 2 * this.#height ? top - above : nearest;
    }
    this.#paint();
  }

  /**
   * Replaces the items and leaves one where it is on the screen: the chosen item if it is in sight, or else the first in sight.
   * @param {Item[]} items
   * @param {(item: Item) => Item} standIn gives what takes the place of an item that may be gone
   * @param {Item} [pinned] is the item to leave in place, if the reader pointed at one
   */
  rearrange(items, standIn, pinned) {
    const chosen = this.items[this.chosen];
    const inSight = this.inSight();
    const anchor = [pinned, chosen].find((item) => item !== undefined && inSight.includes(item)) ?? inSight[0];
    const offset = anchor === undefined ? 0 : this.items.indexOf(anchor) * this.#height - this.element.scrollTop;
    this.chosen = chosen === undefined ? -1 : items.indexOf(standIn(chosen));
    this.set(items);
    if (anchor !== undefined) this.element.scrollTop = items.indexOf(standIn(anchor)) * this.#height - offset;
    this.#paint();
  }

  inSight() {
    const { scrollTop, clientHeight } = this.element;
    return this.items.slice(Math.floor(scrollTop / this.#height), Math.ceil((scrollTop + clientHeight) / this.#height));
  }

  /** Moves the chosen row for a navigation key, and returns whether the key was one. @param {string} key */
  press(key) {
    const page = Math.floor(this.element.clientHeight / this.#height) - 1;
    const all = this.items.length;
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: all, Home: -all };
    if (moves[key] === undefined) return false;
    const index = Math.max(0, Math.min(all - 1, this.chosen + moves[key]));
    const item = this.items[index];
    if (item !== undefined) {
      this.mark(index);
      this.#choose(item, false);
    }
    return true;
  }

  /** Creates the rows that have come into sight, and removes those that have left it. */
  #paint() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / this.#height) - spareRows);
    const end = Math.ceil((scrollTop + clientHeight) / this.#height) + spareRows;
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    /** @type {HTMLElement | undefined} */
    let previous;
    this.items.slice(first, end).forEach((item, offset) => {
      const index = first + offset;
      const row = this.#drawn.get(index) ?? this.#make(item, index);
      if (!row.parentNode) this.sheet.insertBefore(row, previous ? previous.nextSibling : this.sheet.firstChild);
      row.ariaSelected = String(index === this.chosen);
      previous = row;
    });
    this.element.setAttribute("aria-activedescendant", this.#drawn.get(this.chosen)?.id ?? "");
  }

  /** Creates the element of one row, with its position and its click handler. @param {Item} item @param {number} index */
  #make(item, index) {
    const row = this.#draw(item);
    row.classList.add("row");
    row.id = `${this.name}-${index}`;
    row.role = this.element.role === "tree" ? "treeitem" : "option";
    row.style.top = `${index * this.#height}px`;
    // The list is one stop for Tab. The details have the same links.
    for (const control of row.querySelectorAll(controls)) control.setAttribute("tabindex", "-1");
    row.addEventListener("click", (event) => {
      if (event.target instanceof Element && event.target.closest(controls)) return;
      this.mark(index);
      this.#choose(item, true);
    });
    this.#drawn.set(index, row);
    return row;
  }
}
