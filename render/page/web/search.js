// Finds spans by their names, values and errors, in all scenarios.
import { failedIds, functionOf, lookup, recording, spans, valueAt } from "./data.js";
import { count, el } from "./dom.js";
import { choice, go, inTree, slide } from "./route.js";
import { Rows } from "./rows.js";
import { listed } from "./scenarios.js";
import { kindBadge, nameOf, outcomeOf, requestOf, wentWrong } from "./spans.js";
import { inline } from "./values.js";

/** The values that came out of a span. @param {Span} span @returns {Field[]} */
function outputsOf({ result = 0, changed = [], error, attributes }) {
  return [["result", result], ["error", error?.text ?? 0], ["response.body", lookup(attributes, "response.body")], ...changed];
}

/** All the values of a span. @param {Span} span @returns {Field[]} */
function fieldsOf(span) {
  const { args = [], attributes = [], caught = [], steps = [] } = span;
  return args.concat(
    outputsOf(span),
    attributes,
    caught.map(({ text }) => ["caught", text]),
    steps.flatMap(({ locals = [] }) => locals),
  );
}

/** @type {Record<string, string>} */
const escapedLetters = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Undoes the escapes with which the terminal writes a text, so that it is as the program had it. @param {string} text */
function unescaped(text) {
  return text.replace(/\\(?:x([\da-f]{2})|u([\da-f]{4})|U(00(?:0[\da-f]|10)[\da-f]{4})|([abfnrtv"\\]))/g, (_, byte, short, long, letter) =>
    letter ? (escapedLetters[letter] ?? letter) : String.fromCodePoint(parseInt(byte ?? short ?? long, 16)),
  );
}

/** How well a text matches: not at all, somewhere within it, or as a whole. */
const [noMatch, partMatch, wholeMatch] = [0, 1, 2];

/** A text to look for, whatever its case and the spaces in it. It may be typed as the page shows it, or as the program had it. */
class Query {
  /** @param {string} text */
  constructor(text) {
    const source = text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\s+/g, "\\s+");
    this.pattern = new RegExp(source, "i");
    this.wholeValue = new RegExp(`^"?${source}"?$`, "i");
    this.wholeName = new RegExp(`(^|[./])${source}$`, "i");
    this.functions = new Map(
      Object.values(recording.functions).map((func) => [
        func,
        Math.max(...[func.name, func.short].map((name) => this.match(name, this.wholeName))),
      ]),
    );
    // Each distinct value is looked at once. Its items come before it.
    this.holding = new Uint8Array(recording.values.length);
    recording.values.forEach(({ text, items = [] }, place) => {
      const isNamed = items.some(([name]) => this.match(name));
      this.holding[place] = Math.max(this.match(text), this.among(items), isNamed ? partMatch : noMatch);
    });
  }

  /** How well a text matches the query: noMatch, partMatch or wholeMatch. @param {string | undefined} text */
  match(text, whole = this.wholeValue) {
    if (!text) return noMatch;
    const matching = this.pattern.test(text) ? text : text.includes("\\") && unescaped(text);
    if (!matching || !this.pattern.test(matching)) return noMatch;
    return whole.test(matching) ? wholeMatch : partMatch;
  }

  /** The best match among some values. @param {Field[] | undefined} fields */
  among(fields = []) {
    return fields.reduce((best, [, place]) => Math.max(best, this.holding[place] ?? noMatch), noMatch);
  }

  /** How well a span's name matches the query. @param {Span} span */
  names(span) {
    const func = functionOf(span);
    return (func ? this.functions.get(func) : this.holding[span.name ?? 0]) ?? noMatch;
  }

  /** The path and the index of the first value that matches best. @param {Field[] | undefined} fields @returns {Field | undefined} */
  within(fields, path = "") {
    const best = Math.max(this.among(fields), partMatch);
    const at = fields?.findIndex(([name, place]) => this.holding[place] === best || (best === partMatch && path && this.match(name))) ?? -1;
    const [name, place] = fields?.[at] ?? [];
    if (place === undefined) return undefined;
    const further = name ? `${path && path + "."}${name.replaceAll('"', "")}` : `${path}[${at}]`;
    return this.within(valueAt(place).items, further) ?? [further, place];
  }
}

/**
 * Puts whole matches before the rest. Among each, the diagnosed scenarios come first, and in those the spans that have the text as
 * their name, then the innermost that gave it out without being given it, then those that only handed it on.
 * @param {Span[]} found
 * @param {Query} query
 */
function bestFirst(found, query) {
  const givers = new Set(found.filter((span) => query.among(outputsOf(span))));
  const aboveGivers = new Set([...givers].map((span) => span.up));
  const ranked = found.map((span) => {
    const [asName, asValue] = [query.names(span), query.among(fieldsOf(span))];
    const isMaker = givers.has(span) && !aboveGivers.has(span) && !query.among(span.args);
    const role = asName >= asValue ? 2 : Number(isMaker);
    return { span, match: Math.max(asName, asValue), isDiagnosed: Number(failedIds.has(span.scenario.id)), role };
  });
  return ranked.sort((a, b) => b.match - a.match || b.isDiagnosed - a.isDiagnosed || b.role - a.role).map(({ span }) => span);
}

/** Groups the spans found by the name of each filter: "call", "error" or a kind of effect. @param {Span[]} found */
function byKind(found) {
  const kinds = Map.groupBy(found, (span) => span.kind ?? "call");
  const errors = found.filter(wentWrong);
  return errors.length > 0 ? kinds.set("error", errors) : kinds;
}

/** The filters by kind, each with its count, and the two orders. @param {Place} place @param {Span[]} found */
function searchChoices(place, found) {
  const { query, only, inOrder } = place;
  /** @param {Partial<Place>} change @param {boolean} isCurrent @param {string} title @param {Span[]} [counted] */
  const option = (change, isCurrent, title, counted) =>
    choice(
      { view: "search", query, only, inOrder, ...change },
      isCurrent,
      title,
      counted && el("span", "pill", counted.length.toLocaleString("en")),
    );
  /** @param {string} kind */
  const titleOf = (kind) => (kind === "call" ? "Calls" : kind === "error" ? "Errors" : (recording.kinds[kind]?.badge ?? kind));
  return el(
    "div",
    "toolbar",
    el(
      "nav",
      "choices",
      option({ only: undefined }, !only, "All", found),
      [...byKind(found)]
        .sort(([a], [b]) => a.localeCompare(b))
        .map(([kind, some]) => option({ only: kind }, only === kind, titleOf(kind), some)),
    ),
    el("nav", "choices", option({ inOrder: false }, !inOrder, "Best first"), option({ inOrder: true }, Boolean(inOrder), "In order")),
  );
}

/** A span that has the text in a value is shown with just that. @param {Span} span @param {Query} query */
function drawFound(span, query) {
  const [path, place] = (!query.names(span) && query.within(fieldsOf(span))) || [];
  if (!place) return [requestOf(span, 40), outcomeOf(span, 40)];
  const match = el("span", "match", el("span", "key", path, " = "), inline(place, span, 200));
  return [el("span", span.kind ? "subject" : "subject name", nameOf(span)), match];
}

/** The view of the search results for a place's query. @param {Place} place @returns {View} */
export function searchView(place) {
  const { query: typed = "", only, inOrder } = place;
  const query = new Query(typed.trim());
  const exact = spans.get(Number(/^\s*#(\d+)\s*$/.exec(typed)?.[1]));
  /** @param {Span} span */
  const matches = (span) => query.names(span) || query.among(fieldsOf(span));
  const all = exact ? [exact] : listed.flatMap((scenario) => (typed.trim() ? scenario.spans.filter(matches) : []));
  const ordered = inOrder ? all : bestFirst(all, query);
  const found = only ? (byKind(ordered).get(only) ?? []) : ordered;
  const among = new Set(found.map((span) => span.scenario)).size;
  /** @type {Rows<Span>} */
  const rows = new Rows({
    name: "found",
    role: "listbox",
    label: "Spans found",
    height: 26,
    draw(span) {
      const within = among > 1 && el("span", "within", span.scenario.name);
      return el("div", "", el("span", "id", `#${span.id}`), kindBadge(span), drawFound(span, query), within);
    },
    choose: (span, clicked) => (clicked ? go(inTree(span)) : slide({ view: "search", query: typed, only, inOrder, span })),
  });
  rows.set(found);
  const where = among > 1 ? count(among, "scenario") : found[0]?.scenario.name;
  const none = typed.trim()
    ? `No span ${all.length > 0 ? "of that kind" : "in this page"} has that`
    : "Type a name, a value, a part of a statement, or a span such as #41";
  const title = el("h1", "", found.length > 0 ? `${count(found.length, "span")} in ${where}` : none);
  title.role = "status";
  return {
    element: el(
      "div",
      "pane",
      el("header", "heading", el("div", "titles", title)),
      all.length > 0 && searchChoices(place, all),
      rows.element,
    ),
    show: ({ span }) => span && rows.mark(found.indexOf(span)),
    press(key) {
      const span = found[Math.max(rows.chosen, 0)];
      if (key !== "Enter" || !span) return rows.press(key);
      rows.mark(found.indexOf(span));
      go(inTree(span));
      return true;
    },
  };
}
