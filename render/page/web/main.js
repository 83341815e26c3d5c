// Shows what the address stands for.
import { comparisonView } from "./comparison.js";
import { command, recording } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { inspect } from "./inspector.js";
import { focusView, searchBox, setUpKeys } from "./keys.js";
import { diagnosisView, overview } from "./report.js";
import { addressOf, askedSpan, follow, here } from "./route.js";
import { headingOf, markScenario, openDrawer, setUpScenarios } from "./scenarios.js";
import { searchView } from "./search.js";
import { sequenceView } from "./sequence.js";
import { treeView } from "./tree.js";
import { markTraced } from "./values.js";

/** Builds the view that a place asks for. @param {Place} place @returns {View} */
function viewOf(place) {
  const { view, scenario, compared } = place;
  if (view === "search") return searchView(place);
  if (view === "overview" || !scenario) return overview();
  if (view === "compare") return comparisonView(scenario, compared);
  return { diagnosis: diagnosisView, calls: treeView, sequence: sequenceView }[view](scenario);
}

const heading = el("header", "heading");
/** @type {{key: string, view: View, place: Place} | undefined} */
let showing;
/** The latest views, oldest first. One that is shown again has its folds and its chosen row as they were. @type {Map<string, View>} */
const recentViews = new Map();
const mostRecentViews = 20;
/** How far the middle of the page was scrolled, by address and by the key of a view. @type {Map<string, number>} */
const scrolled = new Map();

/** The element of a view that scrolls. @param {View} view */
function scrollerOf({ element }) {
  return element.querySelector(".rows") ?? element;
}

/** The cached view for a key, or else a new view of the current place, which it caches. @param {string} key */
function recentOrNewView(key) {
  const view = recentViews.get(key) ?? viewOf(here);
  // Each letter of a search makes a view, and those would push out all others.
  if (showing?.place.view === "search" && here.view === "search") recentViews.delete(showing.key);
  recentViews.delete(key);
  recentViews.set(key, view);
  for (const old of [...recentViews.keys()].slice(0, -mostRecentViews)) recentViews.delete(old);
  return view;
}

/**
 * Redraws the page for the current place, and restores its scroll position. byAddress is true after Back, Forward or a link.
 * @param {boolean} byAddress
 */
function showPlace(byAddress) {
  const { view, scenario, span, compared, query, only, inOrder } = here;
  const lost = view === "overview" && !span && askedSpan();
  const key = JSON.stringify([view, scenario?.id, compared?.id, query || "", only, Boolean(inOrder), lost || 0]);
  if (showing) for (const name of [showing.key, addressOf(showing.place)]) scrolled.set(name, scrollerOf(showing.view).scrollTop);
  if (scenario) fill(heading, headingOf(scenario));
  inspect();
  const isOtherView = showing?.key !== key;
  showing = { key, view: showing && !isOtherView ? showing.view : recentOrNewView(key), place: here };
  if (isOtherView) {
    const notice =
      lost &&
      el("p", "lacking", `#${lost} is not in this page. If the recording has it: `, el("code", "", command("view", `--focus ${lost}`)));
    fill(byId("main"), scenario && heading, notice || undefined, showing.view.element);
    if (showing.view.element.matches(".report")) showing.view.element.tabIndex = -1;
  }
  if (isOtherView || byAddress) {
    scrollerOf(showing.view).scrollTop = (byAddress ? scrolled.get(addressOf(here)) : undefined) ?? scrolled.get(key) ?? 0;
  }
  if (byAddress) openDrawer(false);
  showing.view.show?.(here);
  markScenario();
  markTraced();
  if (searchBox.value !== (query ?? "") && view === "search") searchBox.value = query ?? "";
  if (document.activeElement === document.body) focusView();
  document.title = [span && `#${span.id}`, scenario?.name ?? recording.command, "Rootline"].filter(Boolean).join(" · ");
}

fill(byId("command"), recording.command);
setUpScenarios();
setUpKeys(() => showing?.view);
follow(showPlace);
