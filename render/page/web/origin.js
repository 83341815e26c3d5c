// Tells where a value came from, and where it went.
import { command, functionOf, recording, spans, valueAt } from "./data.js";
import { count, el, part } from "./dom.js";
import { link } from "./route.js";
import { listing } from "./source.js";
import { citation, remarked, sentence } from "./spans.js";
import { inline } from "./values.js";

/** Draws the values from which a value may have been computed, indented by depth. @param {Story} story */
function madeFrom({ inputsTitle = "", inputs }) {
  return part(
    inputsTitle,
    inputs?.map(({ depth, text }) => {
      const input = el("p", "candidate-input", sentence(text));
      input.style.setProperty("--depth", String(depth));
      return input;
    }),
  );
}

/**
 * The first spans to be given a value or to return it, for one that has no story. It looks at whole values only.
 * @param {number} value
 * @param {Scenario} scenario
 * @returns {Remarked[]}
 */
function firstOccurrences(value, scenario) {
  const most = 6;
  const holders = new Set([value]);
  recording.values.forEach(({ items }, place) => items?.some(([, item]) => holders.has(item)) && holders.add(place));
  /** @param {Field[] | undefined} fields */
  const among = (fields) => fields?.some(([, place]) => holders.has(place));
  const occurrences = scenario.spans.flatMap((span) => {
    if (among(span.args)) return { span, moment: span.order, remark: "is given it" };
    // A span ends after all beneath it, and before the next begins.
    const moment = span.order + span.size - 0.5;
    return holders.has(span.result ?? 0) || among(span.changed) || among(span.attributes) ? { span, moment, remark: "gives it" } : [];
  });
  occurrences.sort((a, b) => a.moment - b.moment || b.span.depth - a.span.depth);
  return occurrences.slice(0, most).map(({ span, remark }) => ({ span: span.id, remarks: [[{ text: remark }]] }));
}

/**
 * Draws where a value came from and where it went, for the details panel.
 * @param {{value: number, scenario: Scenario}} traced
 * @returns {Content}
 */
export function originOf({ value, scenario }) {
  const story = scenario.stories?.[value];
  const text = valueAt(value).text ?? "";
  const shown = el("code", "", inline(value, undefined, 200));
  const further = part("Look further", [
    el("p", "", link("", { view: "search", query: text.replace(/^"|"?(…(\+\d+)?)?$/g, "") || text }, "Search all scenarios for it")),
    el("pre", "shell", command("why", `--scenario ${scenario.id} -- '${text.replaceAll("'", "'\\''")}'`)),
  ]);
  if (!story) {
    const occurrences = part("Where it first appears in this page", el("ul", "stops", remarked(firstOccurrences(value, scenario), 40)));
    return [el("p", "origin-kind", shown, " was not traced in full. The command below does that."), occurrences, further];
  }
  const maker = spans.get(story.maker ?? 0);
  return [
    el("p", "origin-kind", shown, " ", sentence(story.originPhrase), "."),
    story.inFailure && el("p", "remark", "The failure's message has it."),
    story.common && el("p", "remark", "So short a value turns up by chance, and what follows may be unrelated."),
    part("First seen", [
      maker && maker.id !== story.origin.span && citation(maker.id, 40),
      el("ul", "stops", remarked([story.origin], 40)),
      listing(functionOf(maker), maker, { marked: story.line, most: 9 }),
    ]),
    madeFrom(story),
    part("Where it went", [
      story.went ? el("ul", "stops", remarked(story.went, 30)) : !story.more && el("p", "faint", "No later span has it."),
      story.more && el("p", "faint", `and ${count(story.more, "more span")}`),
    ]),
    further,
  ];
}
