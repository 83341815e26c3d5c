// Draws a function's source, with the lines that ran.
import { recording, spans } from "./data.js";
import { button, count, el, shortened } from "./dom.js";

const keywords =
  "break case catch class const continue def defer elif else except finally for func go if import in lambda new " +
  "private protected public raise range return static switch throw throws try var void while with yield async await";
/** A pattern for the strings, comments and keywords of a language, for syntax colouring. @param {string} comment what begins one */
const tokensWith = (comment) =>
  new RegExp(String.raw`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(${comment}.*)|\b(${keywords.replaceAll(" ", "|")})\b`);

/** Splits a line of source into pieces that are coloured by syntax. @param {string} line @param {RegExp} pattern */
function coloured(line, pattern) {
  const classes = ["", "is-text", "comment", "keyword"];
  return line.split(pattern).map((piece, i) => piece && (i % 4 ? el("span", classes[i % 4] ?? "", piece) : piece));
}

/** A file and a line. Of a file outside the project, the end is enough. @param {string | undefined} file @param {number} [line] */
export function placeIn(file, line) {
  if (!file) return undefined;
  const whole = line ? `${file}:${line}` : file;
  const place = el("span", "where", whole.replace(/^\/.{20,}((?:\/[^/]+){3})$/, "…$1"));
  place.title = whole;
  return place;
}

/**
 * Draws a note that the recording lacks a function's source, with the numbers of the lines that ran.
 * @param {Func} func
 * @param {Span | undefined} call
 * @param {number | undefined} marked
 */
function missingSource(func, call, marked) {
  const lines = call?.ran && ` Lines ${call.sparse ? "seen to run" : "that ran"} in #${call.id}: ${shortened(call.ran.join(", "), 200)}.`;
  return el(
    "p",
    "no-source faint",
    "The recording has no source for this function",
    func.file && [" (", placeIn(func.file, marked || func.line), ")"],
    ".",
    lines,
  );
}

/**
 * Draws lines of a function, with a rule wherever some were left out between them.
 * @param {Func} func
 * @param {SourceLine[]} lines
 * @param {number | undefined} marked
 * @param {Span} [other] a call of the same function, to stress the lines that it did not run
 */
function drawLines(func, lines, marked, other) {
  const margin = lines.reduce((least, { text }) => (text ? Math.min(least, text.search(/\S|$/)) : least), Infinity);
  const pattern = tokensWith(func.file?.endsWith(".py") ? "#" : "//");
  const drawn = lines.map(({ number, text, ran }, i) => {
    const isOnlyHere = ran && other?.ran && !other.ran.includes(number);
    const followsGap = number - (lines[i - 1]?.number ?? number) > 1;
    const classes = ["line", ran && "ran", isOnlyHere && "only-here", number === marked && "marked", followsGap && "after-gap"];
    const code = el("code", "", coloured(text.slice(margin), pattern));
    code.style.setProperty("--hang", `${Math.min(text.slice(margin).search(/\S|$/) + 4, 20)}ch`);
    return el("div", classes.filter(Boolean).join(" "), el("span", "number", String(number)), code);
  });
  return el("div", "lines", drawn);
}

/**
 * Every line of a function, with its number and whether it ran.
 * @param {Func} func
 * @param {number[] | undefined} ran
 * @returns {SourceLine[]}
 */
function allLines({ source = [], first = 1 }, ran = []) {
  return source.map((text, i) => ({ number: first + i, text, ran: ran.includes(first + i) }));
}

/**
 * Some lines of a function under a caption, with a button for all of them.
 * @param {Func} func
 * @param {SourceLine[]} shown
 * @param {object} options
 * @param {number[] | undefined} options.ran
 * @param {string} options.legend says what the lines that ran are marked for
 * @param {number | undefined} options.marked
 * @param {Span | undefined} [options.other]
 */
function sourceFigure(func, shown, { ran, legend, marked, other }) {
  const all = allLines(func, ran);
  const lines = drawLines(func, shown, marked, other);
  const numbers = new Set(shown.map(({ number }) => number));
  const whole = button("plain", `all ${count(all.length, "line")}`, () => {
    lines.replaceWith(drawLines(func, all, marked, other));
    whole.remove();
  });
  const caption = [
    placeIn(func.file, marked || func.line),
    ran && el("span", "legend", legend),
    all.some(({ number }) => !numbers.has(number)) && whole,
  ];
  return el("figure", "source", el("figcaption", "", caption), lines);
}

/**
 * A stretch of a function, with the lines that one call ran.
 * @param {Func | undefined} func
 * @param {Span | undefined} call
 * @param {object} options
 * @param {number} options.most lines to show before the reader asks for all
 * @param {number | undefined} [options.marked] the line that is spoken of
 * @param {number | undefined} [options.around] the line in the middle of those shown, if that is not the marked line
 * @param {Span} [options.other] a call of the same function, to stress the lines that only the first call ran
 */
export function listing(func, call, { most, marked, around = marked, other }) {
  if (!func) return undefined;
  if (!func.source) return missingSource(func, call, marked);
  const { source, first = 1 } = func;
  const from = Math.max(0, Math.min((around || first) - first - Math.floor(most / 2), source.length - most));
  const legend = `${call?.sparse ? "seen to run" : "ran"} in #${call?.id}`;
  return sourceFigure(func, allLines(func, call?.ran).slice(from, from + most), { ran: call?.ran, legend, marked, other });
}

/** The lines of a suspect that the terminal's report shows, with those that its scenario ran. @param {Suspect} suspect */
export function suspectListing({ function: id, span, excerpt, ran, line }) {
  const [func, call] = [recording.functions[id], spans.get(span ?? 0)];
  if (!func) return undefined;
  if (!excerpt) return missingSource(func, call, line);
  return sourceFigure(func, excerpt, { ran, legend: `${call?.sparse ? "seen to run" : "ran"} in this scenario`, marked: line });
}
