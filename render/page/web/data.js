// Unpacks the recording, and links its spans.
import { byId } from "./dom.js";

/** Decodes the compressed JSON that is embedded in the page, and removes its element. @returns {Promise<Recording>} */
function unpack() {
  const holder = byId("data");
  const text = atob(holder.textContent ?? "");
  holder.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export const recording = await unpack();
export const scenarios = new Map(recording.scenarios.map((scenario) => [scenario.id, scenario]));
export const cases = new Map(recording.cases?.map((told) => [told.scenario, told]));
export const failedIds = new Set(recording.failed);
/** @type {Map<number, Span>} */
export const spans = new Map();
/** The roots of other scenarios, by the request that each serves. @type {Map<number, Span>} */
export const served = new Map();

for (const scenario of recording.scenarios) {
  scenario.spans.forEach((span, order) => {
    const parent = spans.get(span.parent ?? 0);
    span.scenario = scenario;
    span.up = parent?.scenario === scenario ? parent : undefined;
    span.order = order;
    span.depth = span.up ? span.up.depth + 1 : 0;
    span.size = 1;
    spans.set(span.id, span);
    if (span.parent && !span.up) served.set(span.parent, span);
  });
  for (const span of scenario.spans.toReversed()) if (span.up) span.up.size += span.size;
}

/** The value at an index of the recording's value table. @param {number} place @returns {Value} */
export function valueAt(place) {
  return recording.values[place] ?? { kind: "unknown" };
}

/** The text of the value at an index of the value table, or "". @param {number | undefined} place */
export function textAt(place) {
  return valueAt(place ?? 0).text ?? "";
}

/** The function of a call. An effect has none. @param {Span | undefined} span */
export function functionOf(span) {
  return span?.kind ? undefined : recording.functions[span?.function ?? -1];
}

/** The place of a field's value, or 0. @param {Field[] | undefined} fields @param {string} name */
export function lookup(fields, name) {
  return fields?.findLast((field) => field[0] === name)?.[1] ?? 0;
}

/** The spans of a scenario's cause chain. @param {Scenario | undefined} scenario */
export function chainOf(scenario) {
  return cases.get(scenario?.id ?? 0)?.chain?.flatMap((step) => spans.get(step.span) ?? []) ?? [];
}

/** The diagnosis whose chain has a span: that of the span's own scenario, or else another's. @param {Span} span */
export function caseWithStep(span) {
  return [cases.get(span.scenario.id), ...cases.values()].find((told) => told?.chain?.some((step) => step.span === span.id));
}

/** The calls of a scenario that can be set beside a passing call. @param {Scenario | undefined} scenario */
export function comparableIn(scenario) {
  return cases.get(scenario?.id ?? 0)?.counterparts?.flatMap(({ failing }) => spans.get(failing) ?? []) ?? [];
}

/** The passing call that is most like a call, if the page has one. @param {Span | undefined} call */
export function counterpartOf(call) {
  return spans.get(cases.get(call?.scenario.id ?? 0)?.counterparts?.find(({ failing }) => failing === call?.id)?.passing ?? 0);
}

/** The spans directly beneath a span. @param {Span} span */
export function childrenOf(span) {
  const { spans: all } = span.scenario;
  const children = [];
  for (let child = all[span.order + 1]; child?.up === span; child = all[child.order + child.size]) children.push(child);
  return children;
}

/** A command for the terminal, about this recording. @param {string} verb @param {string} rest */
export function command(verb, rest) {
  return ["rootline", verb, recording.recording, rest].filter(Boolean).join(" ");
}

/** How to draw an effect. A call has no kind. @param {Span} span */
export function kindOf(span) {
  return span.kind ? recording.kinds[span.kind] : undefined;
}
