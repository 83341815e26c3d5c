// The call tree of one scenario.
import { chainOf, command } from "./data.js";
import { button, count, duration, el } from "./dom.js";
import { go, here, inTree, slide } from "./route.js";
import { Rows } from "./rows.js";
import { kindBadge, outcomeOf, requestOf } from "./spans.js";

/** The spans that are unfolded, which lasts while the reader looks at other scenarios. @type {WeakMap<Scenario, Set<Span>>} */
const unfoldedIn = new WeakMap();

/** Unfolds all ancestors of a span. @param {Set<Span>} unfolded @param {Span} span */
function reveal(unfolded, span) {
  for (let up = span.up; up; up = up.up) unfolded.add(up);
}

/**
 * The spans that are unfolded when a tree first opens: the top levels while they are few, and the ancestors of the chain's steps.
 * @param {Scenario} scenario
 */
function firstUnfolded(scenario) {
  const fewRows = 60;
  /** @type {Set<Span>} */
  const unfolded = new Set();
  const levels = Map.groupBy(scenario.spans, (span) => span.depth);
  let rows = levels.get(0)?.length ?? 0;
  for (let depth = 0; levels.has(depth + 1); depth++) {
    rows += levels.get(depth + 1)?.length ?? 0;
    if (rows > fewRows && depth > 0) break;
    for (const span of levels.get(depth) ?? []) unfolded.add(span);
  }
  for (const span of chainOf(scenario)) reveal(unfolded, span);
  return unfolded;
}

/** The view of a scenario's call tree, whose spans fold and unfold. @param {Scenario} scenario @returns {View} */
export function treeView(scenario) {
  const unfolded = unfoldedIn.get(scenario) ?? firstUnfolded(scenario);
  unfoldedIn.set(scenario, unfolded);
  const chain = chainOf(scenario);
  /** How many levels the indentation leaves out, so that a deep span is not off the edge. */
  let shift = 0;

  /** @param {Span} span */
  function draw(span) {
    const isOpen = unfolded.has(span);
    const step = chain.indexOf(span) + 1;
    const twist = span.size > 1 ? button("twist", "", () => fold([span], !isOpen)) : el("span", "twist leaf");
    twist.ariaHidden = "true";
    const row = el(
      "div",
      step ? "in-chain" : "",
      el("span", "id", `#${span.id}`),
      el("span", "indent"),
      twist,
      step && el("span", "step", String(step)),
      kindBadge(span),
      requestOf(span, 40, span.up),
      outcomeOf(span, 40),
      span.size > 1 && !isOpen && el("span", "pill", `+${(span.size - 1).toLocaleString("en")}`),
      span.folded && Object.assign(el("span", "pill lack", "…"), { title: `Over the budget: ${span.folded}` }),
      span.cut && el("span", "pill lack", `${span.cut.toLocaleString("en")} left out`),
      el("span", "took", duration(span.took)),
    );
    row.style.setProperty("--depth", String(span.depth));
    row.ariaLevel = String(span.depth + 1);
    if (span.size > 1) row.ariaExpanded = String(isOpen);
    return row;
  }

  /** @type {Rows<Span>} */
  const rows = new Rows({ name: "tree", role: "tree", label: "Calls", height: 26, draw, choose: (span) => slide(inTree(span)) });

  /** The span itself, or the folded span that hides it. @param {Span} span */
  function shownFor(span) {
    let shown = span;
    for (let up = span.up; up; up = up.up) if (!unfolded.has(up)) shown = up;
    return shown;
  }

  /** Lists the rows anew after a change of folds. @param {Span} [pinned] stays where it is on the screen */
  function list(pinned) {
    const visible = [];
    for (let span = scenario.spans[0]; span; span = scenario.spans[span.order + (unfolded.has(span) ? 1 : span.size)]) visible.push(span);
    rows.rearrange(visible, shownFor, pinned);
    indent();
  }

  /** Scales and shifts the indentation so that the rows in sight fit the width. */
  function indent() {
    const inSight = rows.inSight();
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...inSight.map((span) => span.depth)));
    const levels = Math.max(4, Math.floor(rows.element.clientWidth / 70));
    if (least === undefined || most === undefined || inSight.length === 0) return;
    if (least < shift || most > shift + levels) shift = Math.max(0, Math.min(least, most - levels));
    rows.element.style.setProperty("--shift", String(shift));
    rows.element.style.setProperty("--level", `${Math.min(16, (16 * levels) / Math.max(1, most - shift))}px`);
  }
  rows.element.addEventListener("scroll", indent);
  new ResizeObserver(indent).observe(rows.element);

  /** Unfolds some spans if isOpen is true, and otherwise folds them. @param {Span[]} some @param {boolean} isOpen */
  function fold(some, isOpen) {
    for (const span of some) unfolded[isOpen ? "add" : "delete"](span);
    list(some.length === 1 ? some[0] : undefined);
    const chosen = rows.items[rows.chosen];
    if (chosen && here.span && here.span !== chosen) slide(inTree(chosen));
    rows.element.focus();
  }

  const lacking = scenario.total - scenario.spans.length;
  const element = el(
    "div",
    "pane",
    scenario.spans.length > 0 &&
      el(
        "div",
        "toolbar",
        button("plain", "Unfold all", () => fold(scenario.spans, true)),
        button("plain", "Fold all", () => fold(scenario.spans, false)),
        chain.length > 0 &&
          el(
            "span",
            "chain-steps",
            "Cause chain",
            chain.map((span, i) => button("step", String(i + 1), () => (span.scenario === scenario ? slide : go)(inTree(span)))),
          ),
      ),
    lacking > 0 &&
      el(
        "p",
        "lacking",
        `This page leaves out ${count(lacking, "span")} of ${scenario.total.toLocaleString("en")} here. For more: `,
        el("code", "", command("view", `--scenario ${scenario.id}`)),
        ", with --focus or a larger --max-spans.",
      ),
    scenario.total === 0 && el("p", "empty", "No call was recorded in it."),
    rows.element,
  );
  list();

  return {
    element,
    show({ span }) {
      // With the details closed, the row stays chosen, and the keys go on from there.
      if (!span) return;
      if (span.scenario !== scenario) return rows.mark(-1);
      if (!rows.items.includes(span)) {
        reveal(unfolded, span);
        list();
      }
      rows.mark(rows.items.indexOf(span));
      indent();
    },
    press(key) {
      const span = rows.items[rows.chosen];
      if (span && (key === "ArrowRight" || key === "l")) {
        if (span.size > 1 && unfolded.has(span)) rows.press("j");
        else fold([span], true);
      } else if (span && (key === "ArrowLeft" || key === "h")) {
        if (span.size > 1 && unfolded.has(span)) fold([span], false);
        else if (span.up) slide(inTree(span.up));
      } else if (span && key === "*") fold(scenario.spans.slice(span.order, span.order + span.size), true);
      else if (span && key === "Enter" && !here.span) slide(inTree(span));
      else return rows.press(key);
      return true;
    },
  };
}
