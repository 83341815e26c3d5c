// The keyboard, and the buttons of the bar. page.html lists the keys for the reader.
import { chainOf } from "./data.js";
import { byId } from "./dom.js";
import { closeInspector } from "./inspector.js";
import { go, here, inTree, slide, startOf } from "./route.js";
import { isDrawerOpen, listed, openDrawer, scenarioRows, viewedAs } from "./scenarios.js";

export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const keysDialog = /** @type {HTMLDialogElement} */ (byId("keys"));

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** Where the reader was before typing in the search box. @type {Place | undefined} */
let beforeSearch;

/** Takes one step back: out of the drawer, an origin, the details or a search. */
function stepBack() {
  if (isDrawerOpen()) openDrawer(false);
  else if (here.span || here.traced) closeInspector();
  else if (here.view === "search" && beforeSearch) go(beforeSearch);
  if (!byId("inspector").contains(document.activeElement)) focusView();
}

/** Shows the results for the text in the search box. Only the start of a search adds to the browser's history. */
function search() {
  if (here.view === "search") return slide({ view: "search", query: searchBox.value, only: here.only, inOrder: here.inOrder });
  beforeSearch = here;
  go({ view: "search", query: searchBox.value });
}

/** The chain that the reader is stepping along, which may lead through other scenarios than its own. @type {Span[]} */
let walked = [];

/** Goes to the next (1) or the previous (-1) step of the cause chain. @param {number} by */
function stepAlong(by) {
  const own = chainOf(here.scenario ?? listed[0]);
  // A span can be several steps, and is visited once.
  if (!here.span || own.includes(here.span) || !walked.includes(here.span)) walked = [...new Set(own)];
  const at = here.span ? walked.indexOf(here.span) : -1;
  const span = at < 0 ? walked.at(by > 0 ? 0 : -1) : walked[at + by];
  if (span) go(inTree(span));
}

/** Goes to the next (1) or the previous (-1) scenario of the list. @param {number} by */
function turnScenario(by) {
  const scenario = listed[here.scenario ? listed.indexOf(here.scenario) + by : 0];
  if (scenario) go(startOf(scenario));
}

/** Switches to another view of the current scenario, or of the first if none is chosen. @param {ViewName} view */
function turnView(view) {
  go(here.scenario ? viewedAs(view) : { view: listed[0] ? view : "overview", scenario: listed[0] });
}

const actions = new Map([
  [
    "/",
    () => {
      searchBox.focus();
      searchBox.select();
    },
  ],
  ["?", () => keysDialog.showModal()],
  ["t", switchTheme],
  ["o", () => go({ view: "overview" })],
  ["d", () => turnView("diagnosis")],
  ["c", () => turnView("calls")],
  ["s", () => turnView("sequence")],
  ["b", () => turnView("compare")],
  ["n", () => stepAlong(1)],
  ["p", () => stepAlong(-1)],
  ["]", () => turnScenario(1)],
  ["[", () => turnScenario(-1)],
  ["Enter", () => byId("inspector").focus()],
  ["Escape", stepBack],
]);

/** Gives the keyboard focus to the main view. */
export function focusView() {
  /** @type {HTMLElement | null} */ (byId("main").querySelector(".rows, .report"))?.focus({ preventScroll: true });
}

/**
 * Handles a key: in a text box, in the list of scenarios, in the view, or else as a shortcut.
 * @param {KeyboardEvent} event
 * @param {View | undefined} view
 * @returns {boolean} whether the key was used
 */
function press({ key, target }, view) {
  if (target instanceof HTMLInputElement) {
    if (!["Enter", "ArrowDown", "Escape"].includes(key)) return false;
    if (target !== searchBox && key !== "Escape") {
      scenarioRows.element.focus();
      return scenarioRows.press("Home");
    }
    openDrawer(false);
    focusView();
    return key === "Escape" || Boolean(view?.press?.(key));
  }
  if (key === "Enter" && target instanceof Element && target.closest("a, button, summary")) return false;
  if (target === scenarioRows.element && scenarioRows.press(key)) return true;
  if (target === scenarioRows.element && key === "Enter") {
    openDrawer(false);
    focusView();
    return true;
  }
  // In the details, the arrows scroll.
  const scrolls = key.length > 1 && target instanceof Node && byId("inspector").contains(target);
  if (!scrolls && view?.press?.(key)) return true;
  if (actions.has(key) && key !== "Escape") openDrawer(false);
  actions.get(key)?.();
  return actions.has(key);
}

/** Installs the handlers of the keyboard, the search box and the bar's buttons. @param {() => View | undefined} viewAtHand */
export function setUpKeys(viewAtHand) {
  addEventListener("keydown", (event) => {
    // Some keyboards need AltGr or Option for a bracket.
    const isChord = (event.ctrlKey || event.altKey || event.metaKey) && !(event.altKey && "[]".includes(event.key));
    if (!isChord && !event.isComposing && !event.defaultPrevented && !keysDialog.open && press(event, viewAtHand())) event.preventDefault();
  });
  searchBox.addEventListener("input", search);
  byId("theme").addEventListener("click", switchTheme);
  byId("help").addEventListener("click", () => keysDialog.showModal());
  byId("menu").addEventListener("click", () => openDrawer(!isDrawerOpen()));
}
