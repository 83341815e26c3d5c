// Keeps where the reader is in the address, so that any place can be linked to and Back works.
import { cases, counterpartOf, recording, scenarios, spans } from "./data.js";
import { el } from "./dom.js";

/** @type {ViewName[]} */
const viewNames = ["overview", "diagnosis", "calls", "sequence", "compare", "search"];

/** The span that an address names, whether or not the page has it. */
export function askedSpan() {
  return location.hash ? Number(/^#(\d+)(&|$)/.exec(location.hash)?.[1]) : recording.focus;
}

/** Parses the URL's fragment into the place that it names. @returns {Place} */
function readAddress() {
  const words = new URLSearchParams(location.hash.slice(1));
  const span = spans.get(askedSpan() ?? 0);
  const chosen = scenarios.get(Number(words.get("scenario")));
  const scenario = chosen ?? span?.scenario;
  const usual = !scenario ? "overview" : !span && cases.has(scenario.id) ? "diagnosis" : "calls";
  const view = viewNames.find((name) => name === words.get("view")) ?? usual;
  const [value, within] = (words.get("value") ?? "").split("-").map(Number);
  const tracedIn = scenarios.get(within ?? 0);
  const traced = value && tracedIn && { value, scenario: tracedIn };
  if (view === "search") {
    const [query, only] = [words.get("q") ?? "", words.get("only") ?? undefined];
    return { view, span, traced: traced || undefined, query, only, inOrder: words.get("sort") === "order" };
  }
  if (view === "overview" || !scenario) return { view: "overview", span, traced: traced || undefined };
  return { view, scenario, span, traced: traced || undefined, compared: spans.get(Number(words.get("call"))) };
}

/** The URL fragment for a place. A span alone is `#41`, as the terminal writes it. @param {Place} place */
export function addressOf({ view, scenario, span, traced, compared, query, only, inOrder }) {
  return (
    "#" +
    [
      span?.id,
      scenario && scenario !== span?.scenario && `scenario=${scenario.id}`,
      !(span && view === "calls") && `view=${view}`,
      compared && `call=${compared.id}`,
      query && new URLSearchParams({ q: query }),
      only && new URLSearchParams({ only }),
      inOrder && "sort=order",
      traced && `value=${traced.value}-${traced.scenario.id}`,
    ]
      .filter(Boolean)
      .join("&")
  );
}

/** The place that the page is showing. */
export let here = readAddress();
/** @type {(byAddress: boolean) => void} */
let onMove = () => {};

/**
 * Calls a listener now, and after every move to another place.
 * @param {typeof onMove} listener is told whether the address led the move, as with Back, Forward and links
 */
export function follow(listener) {
  onMove = listener;
  addEventListener("hashchange", () => {
    here = readAddress();
    onMove(true);
  });
  // The address may be behind, and a link to what it still says would do nothing.
  addEventListener("click", (event) => {
    if (event.target instanceof Element && event.target.closest("a")) history.replaceState(null, "", addressOf(here));
  });
  onMove(false);
}

/** Moves to a place, and adds a step to the browser's history. @param {Place} place */
export function go(place) {
  if (addressOf(place) === addressOf(here)) return;
  history.replaceState(null, "", addressOf(here));
  history.pushState(null, "", addressOf(place));
  here = place;
  onMove(false);
}

let pendingAddress = 0;

/**
 * Moves without a step in the history. Browsers refuse a flood of changes to the address, as a held key would make.
 * @param {Place} place
 */
export function slide(place) {
  here = place;
  clearTimeout(pendingAddress);
  pendingAddress = setTimeout(() => here === place && history.replaceState(null, "", addressOf(place)), 100);
  onMove(false);
}

/** Creates a link to a place in the page. @param {string} classes @param {Place} place @param {Content[]} content */
export function link(classes, place, ...content) {
  const anchor = el("a", classes, content);
  anchor.href = addressOf(place);
  return anchor;
}

/** One of several links of which one is current. @param {Place} place @param {boolean} isCurrent @param {Content[]} content */
export function choice(place, isCurrent, ...content) {
  const anchor = link("choice", place, content);
  anchor.ariaCurrent = isCurrent ? "true" : null;
  return anchor;
}

/** The place that shows a span in its call tree. @param {Span} span @returns {Place} */
export function inTree(span) {
  return { view: "calls", scenario: span.scenario, span };
}

/** A link to a call beside a passing call, if the page has one. @param {Span | undefined} call */
export function comparisonLink(call) {
  return (
    counterpartOf(call) && link("compare plain", { view: "compare", scenario: call?.scenario, compared: call }, "Beside a passing call")
  );
}

/** The place at which a scenario opens: its diagnosis, or else its call tree. @param {Scenario} scenario @returns {Place} */
export function startOf(scenario) {
  return { view: cases.has(scenario.id) ? "diagnosis" : "calls", scenario };
}
