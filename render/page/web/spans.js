// Draws a span on a line, and sentences that cite spans.
import { functionOf, kindOf, lookup, spans, textAt, valueAt } from "./data.js";
import { el, shortened } from "./dom.js";
import { inTree, link } from "./route.js";
import { inline } from "./values.js";

/** Draws the badge for an effect's kind. A call has none. @param {Span} span */
export function kindBadge(span) {
  const kind = kindOf(span);
  return kind && el("span", `badge role-${kind.role}`, kind.badge);
}

/** A call's short function name, or an effect's name. @param {Span} span */
export function nameOf(span) {
  return functionOf(span)?.short ?? textAt(span.name);
}

/** A word among a span's attributes or arguments, without its quotes. @param {Field[] | undefined} fields @param {string} name */
function wordOf(fields, name) {
  return valueAt(lookup(fields, name)).text?.replace(/^"|"$/g, "");
}

/** Whether a value has only a type, or is an object that holds only such, as a service is. @param {number} place @returns {boolean} */
function saysNothing(place) {
  const { kind, text, items, more } = valueAt(place);
  if (kind === "unknown") return !text?.startsWith("<unreadable");
  return kind === "record" && !more && Boolean(items?.every(([, item]) => saysNothing(item)));
}

/**
 * Draws a span's arguments, or a request's query and body.
 * @param {Span} span
 * @param {number} room
 * @param {Span | undefined} above
 * @returns {Content}
 */
function givenTo(span, room, above) {
  const args = span.args ?? [];
  if (kindOf(span)?.hasStatus) {
    const [query, body] = [wordOf(args, "query"), lookup(args, "body")];
    return [query && `?${query}`, body && [" ", inline(body, span, 2 * room)]];
  }
  const isListed = kindOf(span)?.positional;
  // Among several arguments, a large object gives way to the rest.
  const objectRoom = Math.min(room, (2 * room) / args.length);
  const listed = args.map(([name, place], i) => {
    const isObject = valueAt(place).kind === "record";
    const isSilent = saysNothing(place) || (isObject && lookup(above?.args, name) === place);
    const isPosition = isListed && /^\d*$/.test(name);
    if (isSilent && !isPosition) return [i > 0 && ", ", el("span", "key", name)];
    return [i > 0 && ", ", !isPosition && el("span", "key", name, "="), inline(place, span, isObject ? objectRoom : room)];
  });
  if (!span.kind) return ["(", el("wbr", ""), functionOf(span)?.blind ? "?" : listed, ")"];
  return args.length > 0 && (isListed ? [" [", listed, "]"] : [" ", listed]);
}

/**
 * A span's name and arguments.
 * @param {Span} span
 * @param {number} room for one value
 * @param {Span} [above] one that is drawn above it, whose objects need not be shown again
 */
export function requestOf(span, room, above) {
  const before = wordOf(span.attributes, span.kind ? "level" : "under");
  const name = shortened(nameOf(span), 6 * room);
  // Where room is short, a style hides the start of a long name or of a URL.
  const isSent = kindOf(span)?.role === "outgoing";
  const parts = isSent ? /^(\S+ )(\w+:\/\/[^/]+)(.+)/.exec(name) : !span.kind && /^()([\w/]+\.)(.+\..+)/.exec(name);
  const [, method, start, rest = name] = parts || [];
  const title = [method, start && el("span", "qualifier", start), rest];
  const request = el(
    "span",
    "request",
    before && el("span", "key", before, " "),
    el("span", span.kind ? "effect" : "name", title),
    givenTo(span, room, above),
  );
  request.style.setProperty("--name", `${Math.min(rest.length + 2, span.kind ? 12 : Infinity)}ch`);
  return request;
}

/** Whether a span ended with an error or a 5xx status. @param {Span} span */
export function wentWrong(span) {
  return Boolean(span.error) || (Boolean(kindOf(span)?.hasStatus) && Number(textAt(span.result)) >= 500);
}

/**
 * Draws how a span ended, and what it changed and caught.
 * @param {Span} span
 * @param {number} room for one value, or zero for the words alone
 */
export function outcomeOf(span, room) {
  const body = lookup(span.attributes, "response.body");
  const result = room && span.valued && [" ", inline(span.result ?? 0, span, 2 * room), body && [" ", inline(body, span, 2 * room)]];
  const changed = span.changed?.flatMap(([name, place]) => {
    const { kind, items } = valueAt(place);
    return kind === "record" && items ? items.map(([item]) => `${name}.${item}`) : name;
  });
  const words = shortened(textAt(span.outcome), 3 * room || 80);
  const outcome = el(
    "span",
    wentWrong(span) ? "outcome wrong" : "outcome",
    words && [" ", words.startsWith("->") ? [el("span", "yields", "→"), words.slice(2)] : words],
    result,
    changed && el("span", "aside", ` sets ${shortened(changed.join(", "), room)}`),
    span.caught?.[0] && el("span", "aside", ` caught ${shortened(textAt(span.caught[0].text), 2 * room)}`),
  );
  // In a crowded row a short one is never cut.
  outcome.classList.toggle("short", (outcome.textContent ?? "").length <= 18);
  return outcome;
}

/** Draws a span's ID, as a link to the tree if the page has the span. @param {number} id */
export function spanLink(id) {
  const span = spans.get(id);
  return span ? link("ref", inTree(span), `#${id}`) : el("span", "ref", `#${id}`);
}

/**
 * A span with its values, in as many lines as it takes. Its name leads to the tree.
 * @param {number} id
 * @param {number} room for one value
 * @param {number} [above] the ID of one that is cited just before it
 */
export function citation(id, room, above) {
  const span = spans.get(id);
  if (!span) return el("div", "citation", spanLink(id), el("span", "faint", " is not in this page"));
  const request = requestOf(span, room, spans.get(above ?? 0));
  const name = request.querySelector(".name, .effect");
  name?.replaceWith(link(name.className, inTree(span), name.textContent ?? ""));
  return el("div", "citation", spanLink(id), " ", kindBadge(span), request, outcomeOf(span, room));
}

/** A citation without values. @param {number} id */
export function mention(id) {
  const span = spans.get(id);
  return el("div", "citation", spanLink(id), " ", span && link("name", inTree(span), nameOf(span)));
}

/** Draws a list item for each span, with the remarks on it. @param {Remarked[]} steps @param {number} room for one value */
export function remarked(steps, room) {
  return steps.map(({ span, remarks }, i) =>
    el(
      "li",
      "",
      citation(span, room, steps[i - 1]?.span),
      remarks?.map((remark) => el("p", "remark", sentence(remark))),
    ),
  );
}

/** A sentence of the terminal's, with a link for each span that it cites. @param {Sentence} fragments @returns {Content} */
export function sentence(fragments) {
  return fragments.map(({ role, text }) => {
    if (role === "span") return spanLink(Number(text.slice(1)));
    if (role === "arrow") return "→";
    if (role === "command") return el("code", "", text);
    if (role === "location") return el("span", "where", text);
    return role === "error" ? el("span", "is-error", text) : text;
  });
}

/** @param {Sentence | undefined} fragments */
export function plainText(fragments = []) {
  return fragments.map(({ text }) => text).join("");
}
