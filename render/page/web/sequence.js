// The sequence diagram of one scenario's requests and queries.
import { chainOf, command, kindOf, spans } from "./data.js";
import { el } from "./dom.js";
import { here, slide } from "./route.js";
import { Rows } from "./rows.js";
import { outcomeOf, requestOf, wentWrong } from "./spans.js";

/** Says what the diagram lacks. @param {Scenario} scenario */
function omissionsFrom({ id, exchanges = 0, exchangesLeftOut, sequence }) {
  return [
    exchangesLeftOut &&
      el(
        "p",
        "lacking",
        `This diagram leaves out ${exchangesLeftOut.toLocaleString("en")} `,
        `of the scenario's ${exchanges.toLocaleString("en")} requests and queries. For more: `,
        el("code", "", command("view", `--scenario ${id}`)),
        ", with --focus or a larger --max-spans.",
      ),
    sequence?.crowded && el("p", "lacking", `The participants after the first ${sequence.lanes.length - 1} share the lane "others".`),
  ];
}

/** The view of a scenario's sequence diagram. @param {Scenario} scenario @returns {View} */
export function sequenceView(scenario) {
  if (!scenario.sequence) {
    return { element: el("div", "pane", omissionsFrom(scenario), el("p", "empty", "This page has no request or query of this scenario.")) };
  }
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

  /** @param {Message} message */
  const choose = (message) => slide({ view: "sequence", scenario, span: spans.get(message.span) });
  /** @type {Rows<Message>} */
  const rows = new Rows({
    name: "sequence",
    role: "listbox",
    label: "Requests and queries",
    height: 38,
    draw,
    choose,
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
    element: el("div", "pane", omissionsFrom(scenario), rows.element),
    show({ span }) {
      if (!span) return;
      rows.mark(messages[rows.chosen]?.span === span.id ? rows.chosen : messages.findIndex((message) => message.span === span.id));
    },
    press(key) {
      const message = messages[rows.chosen];
      if (key !== "Enter" || !message || here.span) return rows.press(key);
      choose(message);
      return true;
    },
  };
}
