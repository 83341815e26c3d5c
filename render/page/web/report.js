// The overview, and the diagnosis of one scenario.
import { cases, command, failedIds, recording, scenarios, spans } from "./data.js";
import { count, el, part } from "./dom.js";
import { comparisonLink, inTree, link, startOf } from "./route.js";
import { placeIn, suspectListing } from "./source.js";
import { citation, mention, plainText, sentence } from "./spans.js";

/** Says whether it failed, even if a retry then passed. @param {Scenario} scenario */
export function hasFailure({ outcome }) {
  return outcome === "failed" || outcome === "flaky";
}

/** @param {Scenario} scenario */
export function outcomeBadge({ outcome }) {
  return el("span", `badge ${["failed", "passed", "flaky"].includes(outcome) ? outcome : "undecided"}`, outcome);
}

/** A suspect with the evidence against it, one of its calls, and its source. @param {Case} told @param {Suspect} suspect */
function suspectOf(told, suspect) {
  const [func, call] = [recording.functions[suspect.function], spans.get(suspect.span ?? 0)];
  const isFirst = suspect === told.suspects?.[0];
  const head = func && [
    call ? link("name", inTree(call), func.short) : el("span", "name", func.short),
    " ",
    isFirst && told.likely && el("span", "badge likely", "likely"),
    comparisonLink(call),
  ];
  return el(
    "li",
    "",
    el("div", "suspect-head", head),
    el(
      "ul",
      "evidence",
      suspect.evidence?.map((text) => el("li", "", sentence(text))),
    ),
    // The part on experiments has the first suspect's change.
    !isFirst && suspect.passingMutation?.map(drawReportLine),
    call && citation(call.id, 30),
    suspectListing(suspect),
  );
}

/** Why a step is linked to the next on its trail, by the basis that the terminal's JSON names. @type {Record<string, string>} */
const basisMeanings = {
  error: "The error came up from there",
  value: "The call returned the value, or was given it",
  state: "The same object was changed, and later read",
  stored: "The same row or key was written, and later read",
  sent: "A request, a message or a hand-over started the work",
  text: "Only a text or the order of the calls links them, which may be chance",
};

/** Draws a diagnosis's cause chain, and why it goes no further back. @param {Case} told */
function causeChain({ chain, trailEnd }) {
  const steps = chain?.map(({ span, remarks, basis, brief }, i) =>
    el(
      "li",
      "",
      basis && Object.assign(el("span", `badge basis basis-${basis}`, basis), { title: basisMeanings[basis] ?? "" }),
      brief ? mention(span) : citation(span, 70, chain[i - 1]?.span),
      remarks?.map((remark) => el("p", "remark", sentence(remark))),
    ),
  );
  return part("Cause chain", [steps && el("ol", "chain", steps), trailEnd && el("p", "trail-end", sentence(trailEnd))]);
}

/**
 * A part of the terminal's report, whose first line is its title.
 * @param {Sentence[] | undefined} lines
 * @param {(line: Sentence) => Content} draw
 */
function titledPart([title, ...lines] = [], draw) {
  return part(plainText(title), lines.map(draw));
}

/** Draws the first findings of a diagnosis, and counts the rest. @param {Case} told @param {number} most */
function findingsOf({ findings = [] }, most, withSpans = true) {
  return [
    ...findings
      .slice(0, most)
      .map(({ rule, text, spans: cited }) =>
        el(
          "div",
          "finding",
          el("p", "", el("span", "badge rule", rule), sentence(text)),
          withSpans && cited?.map((id) => citation(id, 40)),
        ),
      ),
    findings.length > most && el("p", "faint", `and ${count(findings.length - most, "more finding")}`),
  ];
}

/** Draws a failure's message and place. @param {{message?: string, where?: string}} failure */
function messageOf({ message, where }) {
  return message && el("div", "message", el("pre", "", message), placeIn(where));
}

/**
 * Draws a scenario that has no diagnosis: its failures, then links to its failed subtests or the command that would diagnose it.
 * @param {Scenario} scenario
 */
function drawUndiagnosed(scenario) {
  const within = recording.scenarios.filter((one) => one.parent === scenario.id && hasFailure(one));
  const asking = command("view", `--${hasFailure(scenario) ? "scenario" : "bad"} ${scenario.id}`);
  return [
    scenario.failures?.map(messageOf),
    scenarioLinks("Failed within it: ", within) || el("p", "alike", "This page has no diagnosis of it. For one: ", el("code", "", asking)),
  ];
}

/** Draws a line of a report as code if it is source, and else as a paragraph. @param {Sentence} line */
function drawReportLine(line) {
  const role = line[0]?.role ?? "";
  return ["added", "removed", "marked"].includes(role)
    ? el("pre", `change ${role}`, plainText(line))
    : el("p", "statement", sentence(line));
}

/** The failure, with what the runtime and the experiments found. @param {Case} told */
function failureOf(told) {
  return [
    messageOf(told),
    told.remarks?.map((text) => el("p", "remark", sentence(text))),
    titledPart(told.facts, drawReportLine),
    titledPart(told.experiments, drawReportLine),
  ];
}

/** Draws a failure for the overview: its message, then its chain beside its first suspect. @param {Case} told */
function drawCause(told) {
  const first = told.suspects?.[0];
  return [
    failureOf(told),
    el("div", "columns", causeChain(told), part("First suspect", first && el("ol", "suspects", suspectOf(told, first)))),
  ];
}

/** Draws the ranked suspects, with all but the first few folded away. @param {Case} told */
function suspectsOf(told) {
  const atFirst = 12;
  const all = told.suspects?.map((suspect) => suspectOf(told, suspect)) ?? [];
  return part("Suspects", [
    all.length > 0 && el("ol", "suspects ranked", all.slice(0, atFirst)),
    all.length > atFirst &&
      el("details", "", el("summary", "", count(all.length - atFirst, "more suspect")), el("ol", "suspects ranked", all.slice(atFirst))),
  ]);
}

/** The view of one scenario's whole diagnosis. @param {Scenario} scenario @returns {View} */
export function diagnosisView(scenario) {
  const told = cases.get(scenario.id);
  const spanLine = (/** @type {Sentence} */ line) => el("div", "citation span-line", sentence(line));
  const content = told
    ? [
        failureOf(told),
        el("div", "columns", causeChain(told), titledPart(told.effects, spanLine)),
        part("Findings", findingsOf(told, 100)),
        suspectsOf(told),
        titledPart(told.beside, spanLine),
        part("Its other failures", scenario.failures?.filter(({ message }) => message !== told.message).map(messageOf)),
      ]
    : drawUndiagnosed(scenario);
  return { element: el("div", "report", el("div", "prose", content)) };
}

/** Draws a box of the overview, headed by a scenario's outcome and name. @param {Scenario} scenario @param {Content[]} content */
function card(scenario, ...content) {
  return el("article", "card", el("h2", "", outcomeBadge(scenario), link("title", startOf(scenario), scenario.name)), content);
}

/** Draws a title and links to some scenarios, or nothing if there are none. @param {string} title @param {Scenario[]} all */
function scenarioLinks(title, all) {
  const most = 40;
  return (
    all.length > 0 &&
    el(
      "p",
      "alike",
      title,
      all.slice(0, most).map((one, i) => [i > 0 && ", ", link("", startOf(one), one.name)]),
      all.length > most && `, and ${all.length - most} more`,
    )
  );
}

/**
 * Draws the messages of the first few failures that share a card. A shared suspect is a guess, and a message lets the reader judge whether
 * the fault is shared too.
 * @param {Case[]} alike
 */
function alikeMessages(alike) {
  const most = 5;
  return alike
    .slice(0, most)
    .map(({ scenario, message }) => message && el("p", "alike-message", `${scenarios.get(scenario)?.name}: ${message}`));
}

/** @param {Iterable<number>} ids */
function scenariosOf(ids) {
  return [...ids].flatMap((id) => scenarios.get(id) ?? []);
}

/** Draws the top of the overview: the verdict, and the run's counts and date. */
function headline() {
  const counts = Map.groupBy(recording.scenarios, (one) => one.kind);
  const total = recording.scenarios.reduce((sum, one) => sum + one.total, 0);
  const started = new Date(recording.start);
  const facts = [
    ...[...counts].map(([kind, all]) => (kind === "process" && all.length > 1 ? `${all.length} processes` : count(all.length, kind))),
    count(total, "span"),
    started.getFullYear() > 1 && started.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  ];
  const [verdict, ...more] = recording.verdict;
  return el(
    "header",
    "headline",
    el("h1", "", plainText(verdict)),
    el("p", "faint", facts.filter(Boolean).join(" · ")),
    more.map((text) => el("p", "", sentence(text))),
  );
}

/** The first view: the verdict, the failures and the findings. Failures with the same first suspect share a card. @returns {View} */
export function overview() {
  const [explained, remarkable] = [true, false].map((wanted) =>
    [...cases.values()].filter((told) => (failedIds.has(told.scenario) || Boolean(told.suspects)) === wanted),
  );
  /** @param {Case[] | undefined} all @param {(told: Case) => unknown} key @param {(told: Case) => Content} tell @param {string} alike */
  const cards = (all, key, tell, alike) =>
    [...Map.groupBy(all ?? [], key).values()].map(([told, ...rest]) => {
      const scenario = scenarios.get(told?.scenario ?? 0);
      const links = scenarioLinks(alike, scenariosOf(rest.map((one) => one.scenario)));
      return told && scenario && card(scenario, tell(told), links, alikeMessages(rest));
    });
  const unexplained = scenariosOf(failedIds).filter((one) => !cases.has(one.id));
  const notes =
    recording.notes &&
    el(
      "ul",
      "notes",
      recording.notes.map((note) => el("li", "", "Note: ", sentence(note))),
    );
  return {
    element: el(
      "div",
      "report",
      el(
        "div",
        "prose",
        headline(),
        cards(
          explained,
          (told) => (told.suspects?.[0] ? `${scenarios.get(told.scenario)?.outcome} ${told.suspects[0].function}` : told),
          (told) => [drawCause(told), part("Findings", findingsOf(told, 4, false))],
          "With the same first suspect: ",
        ),
        scenarioLinks("Also failed: ", unexplained.filter(hasFailure)),
        scenarioLinks(
          "Also to be looked at: ",
          unexplained.filter((one) => !hasFailure(one)),
        ),
        part(
          "Findings in scenarios that did not fail",
          cards(
            remarkable,
            (told) => told.findings?.[0]?.rule,
            (told) => findingsOf(told, 3),
            "With a finding of the same rule: ",
          ),
        ),
        notes,
        cases.size === 0 &&
          part(
            "Largest scenarios",
            recording.scenarios
              .filter((one) => one.spans.length > 0)
              .sort((a, b) => b.total - a.total)
              .slice(0, 10)
              .map((one) =>
                el("p", "largest", outcomeBadge(one), link("", startOf(one), one.name), el("span", "faint", count(one.total, "span"))),
              ),
          ),
      ),
    ),
  };
}
