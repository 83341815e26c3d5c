// The overview, and the diagnosis of one scenario.
import { cases, command, failedIds, recording, scenarios, spans } from "./data.js";
import { count, el, part } from "./dom.js";
import { inTree, link, startOf } from "./route.js";
import { listing, placeIn } from "./source.js";
import { citation, remarked, sentence } from "./spans.js";

/** Says whether it failed, even if a retry then passed. @param {Scenario} scenario */
export function hasFailure({ outcome }) {
  return outcome === "failed" || outcome === "flaky";
}

/** @param {Scenario} scenario */
export function outcomeBadge({ outcome }) {
  return el("span", `badge ${["failed", "passed", "flaky"].includes(outcome) ? outcome : "undecided"}`, outcome);
}

/** @param {Suspect} suspect */
function suspectHead(suspect) {
  const [func, call] = [recording.functions[suspect.function], spans.get(suspect.span ?? 0)];
  return (
    func &&
    el(
      "div",
      "suspect-head",
      call ? link("name", inTree(call), func.short) : el("span", "name", func.short),
      " ",
      placeIn(func.file, func.line),
    )
  );
}

/** @param {Suspect} suspect @param {number} lines */
function suspectSource(suspect, lines) {
  return listing(recording.functions[suspect.function], spans.get(suspect.span ?? 0), suspect.line, lines);
}

/** @param {Suspect} suspect */
function evidenceOf({ evidence }) {
  return el(
    "ul",
    "evidence",
    evidence?.map((text) => el("li", "", sentence(text))),
  );
}

/** @param {Case} told @param {number} most */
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

/** @param {{message?: string, where?: string}} failure */
function messageOf({ message, where }) {
  return message && el("div", "message", el("pre", "", message), placeIn(where));
}

/** What there is to say of a scenario that was not diagnosed. @param {Scenario} scenario */
function undiagnosed(scenario) {
  const within = recording.scenarios.filter((one) => one.parent === scenario.id && hasFailure(one));
  const asking = command("view", `--${hasFailure(scenario) ? "scenario" : "bad"} ${scenario.id}`);
  return [
    scenario.failures?.map(messageOf),
    scenarioLinks("Failed within it: ", within) || el("p", "alike", "This page has no diagnosis of it. For one: ", el("code", "", asking)),
  ];
}

/** A sentence, or a line of a change, which begins with its mark and its number. @param {string} text */
function experimentLine(text) {
  const mark = /^([-+>]) +\d+( |$)/.exec(text)?.[1];
  return mark ? el("pre", `change ${{ "-": "old", "+": "new" }[mark] ?? ""}`, text) : el("p", "experiment", sentence(text));
}

/** The failure, its first suspect and its chain. @param {Case} told */
function causeOf(told) {
  const [title = "", ...experiments] = told.experiments ?? [];
  const first = told.suspects?.[0];
  return [
    messageOf(told),
    told.remarks?.map((text) => el("p", "remark", sentence(text))),
    el(
      "div",
      "columns",
      part("Most likely", first && [suspectHead(first), evidenceOf(first), suspectSource(first, 14)]),
      part("Cause chain", told.chain && el("ol", "chain", remarked(told.chain, 70))),
    ),
    part(title, experiments.map(experimentLine)),
  ];
}

/** @param {Scenario} scenario @returns {View} */
export function diagnosisView(scenario) {
  const told = cases.get(scenario.id);
  const [title = "", ...beside] = told?.beside ?? [];
  const others =
    told?.suspects
      ?.slice(1)
      .map((one) =>
        el("li", "", suspectHead(one), evidenceOf(one), one.passingMutation?.map(experimentLine) ?? (one.line && suspectSource(one, 3))),
      ) ?? [];
  const content = told
    ? [
        causeOf(told),
        part("Findings", findingsOf(told, 100)),
        part(
          title,
          beside.map((line) => el("div", "citation", sentence(line))),
        ),
        part(
          "Also possible",
          others.length > 0 && [
            el("ol", "suspects", others.slice(0, 4)),
            others.length > 4 &&
              el("details", "", el("summary", "", count(others.length - 4, "more suspect")), el("ol", "suspects", others.slice(4))),
          ],
        ),
        part("Its other failures", scenario.failures?.filter(({ message }) => message !== told.message).map(messageOf)),
      ]
    : undiagnosed(scenario);
  return { element: el("div", "report", el("div", "prose", content)) };
}

/** @param {Scenario} scenario @param {Content[]} content */
function card(scenario, ...content) {
  return el("article", "card", el("h2", "", outcomeBadge(scenario), link("title", startOf(scenario), scenario.name)), content);
}

/** @param {string} title @param {Scenario[]} all */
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

/** @param {Iterable<number>} ids */
function scenariosOf(ids) {
  return [...ids].flatMap((id) => scenarios.get(id) ?? []);
}

function headline() {
  const counts = Map.groupBy(recording.scenarios, (one) => one.kind);
  const total = recording.scenarios.reduce((sum, one) => sum + one.total, 0);
  const started = new Date(recording.start);
  const facts = [
    ...[...counts].map(([kind, all]) => (kind === "process" && all.length > 1 ? `${all.length} processes` : count(all.length, kind))),
    count(total, "span"),
    started.getFullYear() > 1 && started.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  ];
  const [verdict, ...more] = recording.verdict ?? [count(failedIds.size, "failure")];
  return el(
    "header",
    "headline",
    el("h1", "", verdict),
    el("p", "faint", facts.filter(Boolean).join(" · ")),
    more.map((text) => el("p", "", sentence(text))),
  );
}

/** Failures with the same first suspect are told once, as are findings of one rule. @returns {View} */
export function overview() {
  const [explained, remarkable] = [true, false].map((wanted) =>
    [...cases.values()].filter((told) => (failedIds.has(told.scenario) || Boolean(told.suspects)) === wanted),
  );
  /** @param {Case[] | undefined} all @param {(told: Case) => unknown} key @param {(told: Case) => Content} tell @param {string} alike */
  const cards = (all, key, tell, alike) =>
    [...Map.groupBy(all ?? [], key).values()].map(([told, ...rest]) => {
      const scenario = scenarios.get(told?.scenario ?? 0);
      return told && scenario && card(scenario, tell(told), scenarioLinks(alike, scenariosOf(rest.map((one) => one.scenario))));
    });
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
          (told) => (told.suspects?.[0] ? `${scenarios.get(told.scenario)?.outcome === "flaky"} ${told.suspects[0].function}` : told),
          (told) => [causeOf(told), part("Findings", findingsOf(told, 4, false))],
          "With the same first suspect: ",
        ),
        scenarioLinks(
          "Also failed: ",
          scenariosOf(failedIds).filter((one) => !cases.has(one.id)),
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
