// Sets a call of a diagnosed scenario beside the passing call that is most like it.
import { cases, childrenOf, command, comparableIn, counterpartOf, functionOf, textAt, valueAt } from "./data.js";
import { count, el, part, shortened } from "./dom.js";
import { outcomeBadge } from "./report.js";
import { choice, link, startOf } from "./route.js";
import { listing } from "./source.js";
import { citation, nameOf, spanLink } from "./spans.js";
import { inline } from "./values.js";

/** @typedef {[failing: Span, passing: Span]} Pair */
/** A name, and its value's place on each side, which is 0 on a side that lacks it. @typedef {[string, number, number]} PairedField */

/** One row of the two columns. @param {string} classes @param {Content[]} cells */
function sideBySide(classes, cells) {
  return el(
    "div",
    `sides ${classes}`,
    cells.map((cell) => el("div", "side", cell)),
  );
}

/** Pairs fields by name, and those without a name by position. @param {Field[]} [left] @param {Field[]} [right] @returns {PairedField[]} */
function pairFields(left = [], right = []) {
  const [a, b] = [left, right].map((fields) => new Map(fields.map(([name, place], i) => [name || `[${i}]`, place])));
  return [...new Set([...(a?.keys() ?? []), ...(b?.keys() ?? [])])].map((name) => [name, a?.get(name) ?? 0, b?.get(name) ?? 0]);
}

/**
 * The innermost parts in which two values were seen to differ. What was not read is no difference.
 * @param {PairedField} field
 * @returns {PairedField[]}
 */
function differingParts(field) {
  const [path, left, right] = field;
  const [a, b] = [valueAt(left), valueAt(right)];
  if (left === right || (left && a.kind === "unknown") || (right && b.kind === "unknown")) return [];
  if (!a.items || !b.items || a.kind !== b.kind || a.text !== b.text) return [field];
  // An item that one side lacks may be among those that were not recorded.
  const items = pairFields(a.items, b.items).filter(([, x, y]) => (x || !a.more) && (y || !b.more));
  return items.flatMap(([name, x, y]) =>
    differingParts([name.startsWith("[") ? path + name : `${path}.${name.replaceAll('"', "")}`, x, y]),
  );
}

/** A row for each value, and beneath a container a row for each part that differs. @param {Pair} pair @param {PairedField[]} fields */
function valueRows(pair, fields) {
  const mostParts = 8;
  /** @param {string} classes @param {PairedField} field */
  const row = (classes, [name, ...places]) =>
    sideBySide(
      classes,
      places.map((place, side) =>
        el("div", "field", name && el("span", "key", name, ": "), place ? inline(place, pair[side], 120) : el("span", "key", "–")),
      ),
    );
  return fields.map((field) => {
    const parts = differingParts(field);
    if (parts[0] === field) return row("differs", field);
    return [
      row("", field),
      parts.slice(0, mostParts).map((one) => row("differs inner", one)),
      parts.length > mostParts && el("p", "faint", `and ${count(parts.length - mostParts, "more difference")}`),
    ];
  });
}

/** Draws the results or errors of both calls, marked where they differ. @param {Pair} pair */
function outcomeRows(pair) {
  const [failing, passing] = pair;
  if (failing.valued && passing.valued) return valueRows(pair, [["result", failing.result ?? 0, passing.result ?? 0]]);
  if (!failing.outcome && !passing.outcome) return undefined;
  const cells = pair.map((call) =>
    el(
      "div",
      call.error ? "field is-error" : "field",
      call.valued ? [el("span", "key", "result: "), inline(call.result ?? 0, call, 120)] : textAt(call.outcome) || "returned",
    ),
  );
  return sideBySide(failing.outcome === passing.outcome ? "" : "differs", cells);
}

/** Lines up two lists by the longest run of names that they share. @param {Span[]} left @param {Span[]} right */
function alignByName(left, right) {
  const [a = [], b = []] = [left, right].map((spans) => spans.map(nameOf));
  const width = b.length + 1;
  const lengths = new Uint16Array((a.length + 1) * width);
  /** How many names the lists share from these places on. @param {number} i @param {number} j */
  const shared = (i, j) => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--)
      lengths[i * width + j] = a[i] === b[j] ? shared(i + 1, j + 1) + 1 : Math.max(shared(i + 1, j), shared(i, j + 1));
  }
  const rows = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) rows.push([left[i++], right[j++]]);
    else if (j === b.length || (i < a.length && shared(i + 1, j) >= shared(i, j + 1))) rows.push([left[i++], undefined]);
    else rows.push([undefined, right[j++]]);
  }
  return rows;
}

/** The calls and effects directly beneath each call. @param {Pair} pair */
function calleeRows(pair) {
  const most = 40;
  const callees = pair.map(childrenOf);
  const omissions = pair.map((call, side) => {
    const more = (callees[side]?.length ?? 0) - most;
    const notes = [
      more > 0 && `The tree has ${more} more.`,
      call.folded && `Over the budget: ${call.folded}.`,
      call.cut && [`This page leaves out ${count(call.cut, "span")}. For those: `, el("code", "", command("view", `--focus ${call.id}`))],
    ];
    return notes.filter(Boolean).map((note) => el("p", "faint", note));
  });
  const [left = [], right = []] = callees.map((all) => all.slice(0, most));
  const rows = alignByName(left, right).map((spans) =>
    sideBySide(
      // A span that one side lacks is a difference only if all of that side is shown.
      spans.some((span, side) => !span && omissions[side]?.length === 0) ? "differs" : "",
      spans.map((span) => span && citation(span.id, 30, span.up?.id)),
    ),
  );
  return [...rows, omissions.flat().length > 0 && sideBySide("", omissions)];
}

/**
 * Draws the function's source once for each call, around the suspected line or the first line that only one call ran.
 * @param {Pair} pair
 */
function sourceRow(pair) {
  const [failing, passing] = pair;
  const func = functionOf(failing);
  const suspected = cases.get(failing.scenario.id)?.suspects?.find(({ span }) => span === failing.id)?.line;
  const divergingLine = [...(failing.ran ?? []), ...(passing.ran ?? [])].find((line) => !pair.every((call) => call.ran?.includes(line)));
  const around = suspected ?? divergingLine;
  return [
    sideBySide("", [
      listing(func, failing, { around, most: 40, other: passing }),
      listing(func, passing, { around, most: 40, other: failing }),
    ]),
    func?.source && failing.ran && passing.ran && divergingLine && el("p", "faint", "Bold lines were seen to run on that side only."),
  ];
}

/**
 * The view of a failing call beside a passing one: the call that was asked for, or else the first that has a counterpart.
 * @param {Scenario} scenario
 * @param {Span | undefined} asked
 * @returns {View}
 */
export function comparisonView(scenario, asked) {
  const calls = comparableIn(scenario);
  const failing = calls.find((call) => call === asked) ?? calls[0];
  const passing = counterpartOf(failing);
  if (!failing || !passing) return { element: el("p", "empty", "This page has no passing call to set beside a call of this scenario.") };
  /** @type {Pair} */
  const pair = [failing, passing];
  const isNameShared = (/** @type {Span} */ call) => calls.some((other) => other !== call && other.function === call.function);
  const choices = calls.map((call) =>
    choice({ view: "compare", scenario, compared: call }, call === failing, nameOf(call), isNameShared(call) && ` #${call.id}`),
  );
  const heads = pair.map((call) => [
    el("h2", "", outcomeBadge(call.scenario), link("title", startOf(call.scenario), call.scenario.name)),
    el(
      "p",
      "faint",
      spanLink(call.id),
      " ",
      el("span", "name", nameOf(call)),
      call.up && [" under ", spanLink(call.up.id), " ", shortened(nameOf(call.up), 60)],
    ),
  ]);
  const blind = functionOf(failing)?.blind;
  const content = [
    el("nav", "choices", choices),
    sideBySide("heads", heads),
    part("Arguments", blind ? el("p", "faint", blind) : valueRows(pair, pairFields(failing.args, passing.args))),
    part("Outcome", outcomeRows(pair)),
    part("Changed", valueRows(pair, pairFields(failing.changed, passing.changed))),
    part("Source", sourceRow(pair)),
    part("Calls and effects beneath", calleeRows(pair)),
  ];
  return { element: el("div", "report comparison", el("div", "prose", content)) };
}
