// The sequence diagram of one scenario's requests and queries.
import { chainOf, kindOf, spans } from "./data.js";
import { el } from "./dom.js";
import { slide } from "./route.js";
import { Rows } from "./rows.js";
import { outcomeOf, requestOf, wentWrong } from "./spans.js";

/** @param {Scenario} scenario @returns {View} */
export function sequenceView(scenario) {
  if (!scenario.sequence) return { element: el("p", "empty", "This page has no request or query of this scenario.") };
  const { lanes, messages } = scenario.sequence;
  const chain = chainOf(scenario);

  /** @param {Message} message */
  function draw({ span: id, from, to, reply }) {
    const span = spans.get(id);
    if (!span) return el("div", "");
    const isQuery = kindOf(span)?.role === "command";
    // One message stands for the sending of a request and for its serving.
    const step = !reply && chain.findIndex((one) => one === span || (one.up === span && kindOf(one)?.role === "incoming")) + 1;
    const classes = [
      isQuery ? "query" : "http",
      reply && "reply",
      to < from && "leftward",
      to === from && "inward",
      (reply || isQuery) && wentWrong(span) && "wrong",
      step && "in-chain",
    ];
    const row = el(
      "div",
      classes.filter(Boolean).join(" "),
      el("span", "id", !reply && `#${id}`),
      el("span", "arrow"),
      el(
        "span",
        "label",
        step && el("span", "step", String(step)),
        !reply && requestOf(span, 40),
        (reply || isQuery) && outcomeOf(span, isQuery ? 0 : 30),
      ),
    );
    row.style.setProperty("--left", String(Math.min(from, to)));
    row.style.setProperty("--across", String(Math.abs(to - from)));
    row.setAttribute("aria-description", `from ${lanes[from]?.name} to ${lanes[to]?.name}`);
    return row;
  }

  /** @type {Rows<Message>} */
  const rows = new Rows({
    name: "sequence",
    role: "listbox",
    label: "Requests and queries",
    height: 38,
    draw,
    choose: (message) => slide({ view: "sequence", scenario, span: spans.get(message.span) }),
  });
  rows.element.style.setProperty("--lanes", String(lanes.length));
  rows.element.prepend(
    el(
      "div",
      "lanes",
      lanes.map(({ kind, name, detail }) => el("div", `lane lane-${kind}`, el("b", "", name), el("span", "", detail))),
    ),
  );
  rows.set(messages);
  return {
    element: el("div", "pane", rows.element),
    show({ span }) {
      rows.mark(messages[rows.chosen]?.span === span?.id ? rows.chosen : messages.findIndex((message) => message.span === span?.id));
    },
    press: (key) => rows.press(key),
  };
}
