// Draws values: on a line, as an outline that folds, and as a table of rows.
import { valueAt } from "./data.js";
import { add, count, el, shortened } from "./dom.js";
import { go, here } from "./route.js";

/** @type {Partial<Record<Value["kind"], [string, string]>>} */
const brackets = { list: ["[", "]"], record: ["{", "}"], tuple: ["(", ")"] };

/** The length of a value on one line, counted no further than a limit. @param {number} place @param {number} limit @returns {number} */
function lengthOf(place, limit) {
  const value = valueAt(place);
  let length = (value.text ?? "").length;
  for (const [name, item] of value.items ?? []) {
    if (length > limit) break;
    length += name.length + 4 + lengthOf(item, limit - length);
  }
  return length;
}

/** Highlights a value's element if the origin of that value is being shown. @param {HTMLElement} element */
function markIfTraced(element) {
  element.classList.toggle("traced", element.dataset.value === `${here.traced?.value}-${here.traced?.scenario.id}`);
}

/** Marks the value whose origin is shown, wherever it is drawn. */
export function markTraced() {
  for (const element of document.querySelectorAll("span.value")) markIfTraced(/** @type {HTMLElement} */ (element));
}

/**
 * Makes a value's element open the value's origin on a click or a key. A button element would not wrap with its line.
 * @param {number} value
 * @param {Span} span
 * @param {HTMLElement} element
 */
function scalar(value, span, element) {
  const ask = () => {
    const isInView = here.view === "calls" && span.scenario === here.scenario;
    go({ ...here, span: isInView ? span : here.span, traced: { value, scenario: span.scenario } });
  };
  Object.assign(element, { role: "button", tabIndex: 0, title: "Where did it come from?" });
  element.dataset.value = `${value}-${span.scenario.id}`;
  markIfTraced(element);
  element.addEventListener("click", ask);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    ask();
  });
  return element;
}

/**
 * A value on one line of about some length. A click on a scalar shows its origin.
 * @param {number} place
 * @param {Span | undefined} span the one that has it, or none for a value that is not to be traced
 * @param {number} room
 * @returns {Content}
 */
export function inline(place, span, room) {
  const { kind, text = "", items = [], more } = valueAt(place);
  const pair = brackets[kind];
  if (!pair) {
    const shown = shortened(text, Math.max(room, 0) + 20);
    if (!span || kind === "unknown") return el("span", `is-${kind}`, shown);
    return scalar(place, span, el("span", `value is-${kind}`, shown));
  }
  /** @type {Content[]} */
  const parts = [];
  for (const [name, item] of items) {
    if (room <= 0) break;
    const share = parts.length === items.length - 1 ? room : Math.max(room / 2, Math.min(room, 24));
    parts.push([parts.length > 0 && ", ", name && el("span", "key", name, ": "), inline(item, span, share - name.length - 8)]);
    room -= name.length + 4 + Math.min(lengthOf(item, share), share);
  }
  const rest = parts.length < items.length ? "…" : more && `…+${more}`;
  return [kind !== "tuple" && text && el("span", "type", text), pair[0], parts, rest && [parts.length > 0 && ", ", rest], pair[1]];
}

/**
 * Named values, each in full. A large one unfolds.
 * @param {Field[] | undefined} fields
 * @param {Span | undefined} span
 * @returns {Content}
 */
export function outline(fields, span, isOpen = true) {
  const short = 56;
  return fields?.map(([name, place]) => {
    const { items, more } = valueAt(place);
    const key = name && el("span", "key", name, ": ");
    if (!items || lengthOf(place, short) <= short) return el("div", "field", key, inline(place, span, Infinity));
    const fold = el("details", "field", el("summary", "", key, el("span", "preview", inline(place, undefined, short))));
    const unfold = () => {
      if (fold.childElementCount === 1)
        add(fold, [outline(items, span, false), more && el("div", "field faint", `… ${more} more, not recorded`)]);
    };
    fold.addEventListener("toggle", unfold);
    fold.open = isOpen && items.length <= 8;
    if (fold.open) unfold();
    return fold;
  });
}

/** The rows that a query read. @param {Value} list @param {Span} span */
export function table({ items = [], more }, span) {
  /** @type {Field[][]} */
  const rows = items.map(([, row]) => valueAt(row).items ?? [["", row]]);
  const names = rows[0]?.map(([name]) => name) ?? [];
  const head =
    names.some(Boolean) &&
    el(
      "thead",
      "",
      el(
        "tr",
        "",
        names.map((name) => el("th", "", name)),
      ),
    );
  const body = rows.map((row) =>
    el(
      "tr",
      "",
      row.map(([, cell]) => el("td", "", inline(cell, span, 200))),
    ),
  );
  return [
    el("div", "scrolls", el("table", "sql-rows", head, el("tbody", "", body))),
    more && el("p", "faint", `${count(more, "more row")}, not recorded`),
  ];
}
