// The list of scenarios, and the heading of the chosen one.
import { cases, comparableIn, failedIds, recording } from "./data.js";
import { byId, count, duration, el, fill } from "./dom.js";
import { labelsOf } from "./labels.js";
import { hasFailure, outcomeBadge } from "./report.js";
import { go, here, link, startOf } from "./route.js";
import { Rows } from "./rows.js";

/** A scenario's sort key in the list: lowest for diagnosed failures, and highest for scenarios without spans. @param {Scenario} scenario */
function urgency(scenario) {
  if (failedIds.has(scenario.id)) return 0;
  if (hasFailure(scenario)) return 1;
  return cases.has(scenario.id) ? 2 : scenario.spans.length > 0 ? 3 : 4;
}

/** The scenarios, failures first. */
export const listed = recording.scenarios.toSorted((a, b) => urgency(a) - urgency(b));
const labels = labelsOf(listed);

export function isDrawerOpen() {
  return byId("menu").ariaExpanded === "true";
}

/** Opens or closes the list of scenarios, which in a narrow window covers the view and takes the keyboard. @param {boolean} isOpen */
export function openDrawer(isOpen) {
  const wasOpen = isDrawerOpen();
  byId("menu").ariaExpanded = String(isOpen);
  if (isOpen) scenarioRows.element.focus();
  else if (wasOpen) scenarioRows.element.blur();
}

/** The CSS class of a scenario's mark in the list. @param {Scenario} scenario */
function stateOf({ id, outcome }) {
  if (outcome === "flaky") return "noted";
  if (outcome === "failed") return "failed";
  if (failedIds.has(id) || cases.has(id)) return "noted";
  return outcome === "passed" ? "passed" : "undecided";
}

/** @param {Scenario} scenario */
function drawScenario(scenario) {
  const { name, suite, outcome, spans: held, total } = scenario;
  const state = stateOf(scenario);
  const mark = el("span", `mark ${state}`, { failed: "✕", noted: "!", passed: "✓", undecided: "–" }[state]);
  Object.assign(mark, { role: "img", ariaLabel: outcome });
  const { title, parameters, owner } = labels.get(scenario) ?? {};
  const row = el(
    "div",
    held.length > 0 ? "" : "hollow",
    mark,
    el("span", "title", title, owner && !parameters && el("span", "owner", ` · ${owner}`)),
    parameters && el("span", "parameters", parameters),
    el("span", "took", total > 0 && total.toLocaleString("en")),
  );
  row.title = `${name}${suite ? ` in ${suite}` : ""}: ${outcome}, ${count(total, "span")}`;
  return row;
}

/** @type {Rows<Scenario>} */
export const scenarioRows = new Rows({
  name: "scenarios",
  role: "listbox",
  label: "Scenarios",
  height: 30,
  draw: drawScenario,
  choose(scenario, clicked) {
    if (clicked) openDrawer(false);
    go(startOf(scenario));
  },
});
const failures = recording.scenarios.filter(({ id, outcome }) => failedIds.has(id) && outcome === "failed").length;
const home = link("home", { view: "overview" }, "Overview", failures > 0 && el("span", "badge failed", `${failures} failed`));

/** Fills the sidebar with the link to the overview, the filter box and the list of scenarios. */
export function setUpScenarios() {
  const filter = el("input", "");
  Object.assign(filter, { type: "search", placeholder: `Filter ${count(listed.length, "scenario")}`, ariaLabel: "Filter the scenarios" });
  filter.addEventListener("input", () => {
    scenarioRows.set(listed.filter(({ name }) => name.toLowerCase().includes(filter.value.trim().toLowerCase())));
    markScenario();
  });
  home.addEventListener("click", () => openDrawer(false));
  fill(byId("side"), home, filter, scenarioRows.element);
  scenarioRows.set(listed);
}

/** Highlights the current scenario, or the overview, in the sidebar. */
export function markScenario() {
  home.ariaCurrent = here.view === "overview" ? "page" : null;
  scenarioRows.mark(here.scenario ? scenarioRows.items.indexOf(here.scenario) : -1);
}

/** Another view of the scenario at hand, which keeps the span if it can show it. @param {ViewName} view @returns {Place} */
export function viewedAs(view) {
  const { scenario, span } = here;
  if (view === "compare") return { view, scenario, compared: comparableIn(scenario).find((call) => call === span) ?? here.compared };
  const keeps = view === "calls" || (view === "sequence" && scenario?.sequence?.messages.some((message) => message.span === span?.id));
  return { view, scenario, span: keeps && span?.scenario === scenario ? span : undefined };
}

/** Draws a scenario's title, and the tabs of its views. @param {Scenario} scenario */
export function headingOf(scenario) {
  /** @param {ViewName} view @param {string} title @param {number} [size] */
  const tab = (view, title, size) => {
    const anchor = link("tab", viewedAs(view), title, size && el("span", "pill", size.toLocaleString("en")));
    anchor.ariaCurrent = here.view === view ? "page" : null;
    return anchor;
  };
  return [
    el(
      "div",
      "titles",
      outcomeBadge(scenario),
      el("h1", "", scenario.name),
      el("span", "faint", [scenario.suite, duration(scenario.took)].filter(Boolean).join(" · ")),
    ),
    el(
      "nav",
      "tabs",
      (cases.has(scenario.id) || hasFailure(scenario)) && tab("diagnosis", "Diagnosis"),
      tab("calls", "Calls", scenario.spans.length),
      (scenario.exchanges || here.view === "sequence") &&
        tab("sequence", "Sequence", scenario.sequence?.messages.filter((message) => !message.reply).length),
      (comparableIn(scenario).length > 0 || here.view === "compare") && tab("compare", "Side by side"),
    ),
  ];
}
