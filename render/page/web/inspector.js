// The details of the chosen span, or the origin of the chosen value.
import { cases, caseWithStep, command, functionOf, kindOf, lookup, recording, scenarios, served, spans, textAt, valueAt } from "./data.js";
import { button, byId, count, duration, el, fill, part } from "./dom.js";
import { originOf } from "./origin.js";
import { comparisonLink, go, here, inTree, link } from "./route.js";
import { listing, placeIn } from "./source.js";
import { citation, kindBadge, nameOf, sentence, spanLink } from "./spans.js";
import { inline, outline, table } from "./values.js";

/** Draws an error with its stack and its causes. @param {Failure} failure @returns {Content} */
function thrown({ text, stack, cause }) {
  const frames = textAt(stack)
    .split("\n")
    .map((frame) => frame.split("\t"));
  return [
    el("div", "message", el("pre", "", textAt(text))),
    stack &&
      el(
        "details",
        "stack",
        el("summary", "", "Stack"),
        frames.map(([name, where]) => el("div", "field", name, " ", placeIn(where))),
      ),
    cause && [el("p", "faint", "while handling"), thrown(cause)],
  ];
}

/** Draws what a span returned: a table of rows, or its result and response body. @param {Span} span */
function resultOf(span) {
  const [result, body] = [valueAt(span.result ?? 0), lookup(span.attributes, "response.body")];
  if (kindOf(span)?.hasRows && result.items) return part("Rows", table(result, span));
  const words = !span.valued && !span.error && textAt(span.outcome);
  return part("Result", [
    words ? el("div", "field", words.replace(/^-> /, "")) : span.result && outline([["", span.result]], span),
    body && outline([["body", body]], span),
  ]);
}

/** Draws a table of the lines that a zoomed call ran, with the locals that changed. @param {Span} span */
function stepsOf(span) {
  const { source = [], first = 1 } = functionOf(span) ?? {};
  return (
    span.steps &&
    el(
      "div",
      "scrolls",
      el(
        "table",
        "steps",
        span.steps.map(({ line = 0, omitted, locals }) =>
          el(
            "tr",
            "",
            el("td", "number", !omitted && String(line)),
            el(
              "td",
              "",
              omitted ? `… ${count(omitted, "step")} not kept` : source[line - first]?.trim(),
              locals?.map(([name, place]) => el("div", "local", el("span", "key", name, " = "), inline(place, span, 120))),
            ),
          ),
        ),
      ),
    )
  );
}

/** The nearest call above an effect, with its source. @param {Span} effect */
function callerOf(effect) {
  let caller = effect.up;
  // The sender of a request did not make the effects with which it is served.
  while (caller?.kind && kindOf(caller)?.role !== "incoming") caller = caller.up;
  if (!caller) return undefined;
  if (caller.kind) return part("Made while serving", citation(caller.id, 40));
  const line = caller === effect.up ? effect.callLine : undefined;
  return part("Made by", [citation(caller.id, 40), listing(functionOf(caller), caller, { marked: line, most: 12 })]);
}

/** Draws some lines of a call's source, with the line marked that the diagnosis points to. @param {Span} span @param {number} lines */
function sourceOf(span, lines) {
  const told = cases.get(span.scenario.id);
  // A caller in the chain is there for the line on which it made the call before.
  const callee = told?.chain?.map((step) => spans.get(step.span)).find((step) => step?.up === span);
  const marked = told?.suspects?.find((suspect) => suspect.span === span.id)?.line ?? callee?.callLine;
  return part("Source", listing(functionOf(span), span, { marked, most: lines }));
}

/** A callout for each step of a cause chain that a span is. @param {Span} span */
function chainCallouts(span) {
  const told = caseWithStep(span);
  const whose = told?.scenario === span.scenario.id ? "" : ` of ${scenarios.get(told?.scenario ?? 0)?.name}`;
  return told?.chain?.map(
    (step, i, chain) =>
      step.span === span.id &&
      el(
        "div",
        "callout",
        el("b", "", `Step ${i + 1} of ${chain.length} in the cause chain${whose}`),
        step.remarks?.map((remark) => el("p", "", sentence(remark))),
      ),
  );
}

/** Draws all that the details panel shows of a span. @param {Span} span @returns {Content} */
function detailsOf(span) {
  const func = functionOf(span);
  const steps = chainCallouts(span);
  const answer = served.get(span.id);
  const facts = [
    duration(span.took),
    recording.processes[span.process],
    span.parent && [span.up ? "under " : "sent by ", spanLink(span.parent), functionOf(span.up) && ` ${functionOf(span.up)?.short}`],
    comparisonLink(span),
  ];
  return [
    el("h2", span.kind ? "effect" : "name", nameOf(span)),
    el(
      "p",
      "faint",
      facts.filter(Boolean).map((fact, i) => [i > 0 && " · ", fact]),
    ),
    steps,
    steps && !span.kind && sourceOf(span, 12),
    part(kindOf(span)?.argumentsTitle ?? "Arguments", func?.blind ? el("p", "faint", func.blind) : outline(span.args, span)),
    resultOf(span),
    part("Error", span.error && thrown(span.error)),
    part("Caught", span.caught?.map(thrown)),
    part("Changed", outline(span.changed, span)),
    part("Served by", answer && citation(answer.id, 40)),
    span.kind ? callerOf(span) : !steps && sourceOf(span, 24),
    part("Line by line", stepsOf(span)),
    part("Not shown beneath it", [
      span.folded && el("p", "", `Over the budget: ${span.folded}.`),
      span.cut &&
        el("p", "", `This page leaves out ${count(span.cut, "span")}. For those: `, el("code", "", command("view", `--focus ${span.id}`))),
    ]),
    part(
      "Attributes",
      outline(
        span.attributes?.filter(([name]) => name !== "response.body"),
        undefined,
      ),
    ),
  ];
}

/** Goes from an origin back to its span, and from a span to none. */
export function closeInspector() {
  go({ ...here, span: here.traced && here.span, traced: undefined });
}

/**
 * The details that an origin has taken the place of, as the reader left them.
 * @type {{span: Span, content: Element[], scrollTop: number, focused: Element | null} | undefined}
 */
let setAside;
/** The span whose details are shown. @type {Span | undefined} */
let detailed;

/** Redraws the details panel for the current place: a value's origin, a span's details, or nothing. */
export function inspect() {
  const { span, traced } = here;
  const inspector = byId("inspector");
  const hadFocus = inspector.contains(document.activeElement);
  if (traced && detailed) {
    const [, ...content] = inspector.children;
    setAside = { span: detailed, content, scrollTop: inspector.scrollTop, focused: document.activeElement };
  }
  const resumed = !traced && setAside?.span === span ? setAside : undefined;
  if (!traced) setAside = undefined;
  detailed = traced ? undefined : span;
  inspector.hidden = !span && !traced;
  const close = button("tool", "✕", () => go({ ...here, span: undefined, traced: undefined }));
  close.ariaLabel = "Close the details";
  if (traced) {
    const back = span && link("", { ...here, traced: undefined }, `← #${span.id}`);
    fill(inspector, el("header", "", back, el("b", "", "Where it came from"), close), originOf(traced));
  } else if (span) {
    const toTree = here.view !== "calls" && link("", inTree(span), "Show in the tree");
    fill(inspector, el("header", "", spanLink(span.id), kindBadge(span), toTree, close), resumed?.content ?? detailsOf(span));
  } else fill(inspector);
  inspector.scrollTop = resumed?.scrollTop ?? 0;
  const focused = resumed?.focused instanceof HTMLElement && inspector.contains(resumed.focused) ? resumed.focused : inspector;
  if (hadFocus) focused.focus({ preventScroll: true });
}
