// What the Go code writes, and what data.js adds to it. Times are in nanoseconds.

/** A name, and a place in Recording.values. */
type Field = [name: string, value: number];

/** A line of the terminal's report. A fragment with no role is plain text. */
type Sentence = { role?: "span" | "arrow" | "location" | "error" | "command" | "added" | "removed" | "marked"; text: string }[];

/** A recorded value. text is a scalar's text or a container's type, and more counts the items that were not recorded. */
interface Value {
  kind: "word" | "number" | "text" | "error" | "secret" | "unknown" | "list" | "record" | "tuple";
  text?: string;
  items?: Field[];
  more?: number;
}

/** An error that a span raised or caught. */
interface Failure {
  text: number;
  stack?: number;
  cause?: Failure;
}

/** A call or an effect. Its name, result and outcome are indexes into Recording.values, as are a Failure's text and stack. */
interface Span {
  id: number;
  parent?: number;
  function?: number;
  kind?: string;
  name?: number;
  process: number;
  callLine?: number;
  took?: number;
  args?: Field[];
  result?: number;
  outcome?: number;
  valued?: boolean;
  error?: Failure;
  caught?: Failure[];
  changed?: Field[];
  attributes?: Field[];
  ran?: number[];
  sparse?: boolean;
  steps?: { line?: number; omitted?: number; locals?: Field[] }[];
  folded?: string;
  cut?: number;

  // Added by data.js. Its descendants follow it in its scenario's spans, and size counts it and them.
  scenario: Scenario;
  up: Span | undefined;
  order: number;
  depth: number;
  size: number;
}

/** How one kind of effect is drawn. */
interface EffectKind {
  role: "command" | "outgoing" | "incoming" | "log";
  badge: string;
  argumentsTitle?: string;
  positional?: boolean;
  hasRows?: boolean;
  hasStatus?: boolean;
}

/** A recorded function. first is the line at which source begins, and blind says why its calls have no values. */
interface Func {
  name: string;
  short: string;
  file?: string;
  line?: number;
  blind?: string;
  first?: number;
  source?: string[];
}

/** A span's ID, with what the report says of the span. */
interface Remarked {
  span: number;
  remarks?: Sentence[];
}

/** A step of a cause chain. */
interface Step extends Remarked {
  basis?: string;
  brief?: boolean;
}

interface SourceLine {
  number: number;
  text: string;
  ran?: boolean;
}

/** Where a value came from and where it went, as `rootline why` tells it. */
interface Story {
  originPhrase: Sentence;
  origin: Remarked;
  maker?: number;
  line?: number;
  inputsTitle?: string;
  inputs?: { depth: number; text: Sentence }[];
  went?: Remarked[];
  more?: number;
  common?: boolean;
  inFailure?: boolean;
}

/** An arrow of a sequence diagram, between two lanes that it names by index. */
interface Message {
  span: number;
  from: number;
  to: number;
  reply?: boolean;
}

/** A test, a request or a process, with the spans that the page holds of it. */
interface Scenario {
  id: number;
  name: string;
  suite?: string;
  kind: string;
  outcome: string;
  took?: number;
  parent?: number;
  failures?: { message: string; where?: string }[];
  total: number;
  spans: Span[];
  sequence?: { lanes: { kind: string; name: string; detail?: string }[]; messages: Message[]; crowded?: boolean };
  exchanges?: number;
  exchangesLeftOut?: number;
  stories?: Record<number, Story>;
}

/** A function that may hold the fault, with the evidence against it. */
interface Suspect {
  function: number;
  span?: number;
  line?: number;
  ran?: number[];
  excerpt?: SourceLine[];
  evidence?: Sentence[];
  passingMutation?: Sentence[];
}

/** The diagnosis of one scenario. */
interface Case {
  scenario: number;
  message?: string;
  where?: string;
  remarks?: Sentence[];
  suspects?: Suspect[];
  likely?: boolean;
  facts?: Sentence[];
  chain?: Step[];
  trailEnd?: Sentence;
  effects?: Sentence[];
  findings?: { rule: string; text: Sentence; spans?: number[] }[];
  beside?: Sentence[];
  experiments?: Sentence[];
  counterparts?: { failing: number; passing: number }[];
}

/** All the data that is embedded in the page. */
interface Recording {
  verdict: Sentence[];
  notes?: Sentence[];
  failed?: number[];
  cases?: Case[];
  command: string;
  recording: string;
  start: string;
  focus?: number;
  processes: Record<number, string>;
  kinds: Record<string, EffectKind>;
  functions: Record<number, Func>;
  scenarios: Scenario[];
  values: Value[];
}

type ViewName = "overview" | "diagnosis" | "calls" | "sequence" | "compare" | "search";

/** Where the reader is in the page, as the URL's fragment records it. */
interface Place {
  view: ViewName;
  scenario?: Scenario | undefined;
  span?: Span | undefined;
  /** A value whose origin is shown, with the scenario that it is traced in. */
  traced?: { value: number; scenario: Scenario } | undefined;
  /** The call that is set beside a passing one. */
  compared?: Span | undefined;
  query?: string | undefined;
  /** The one kind of span that a search shows: "call", "error" or a kind of effect. */
  only?: string | undefined;
  /** Whether a search lists spans in the order of their trees, and not the best match first. */
  inOrder?: boolean | undefined;
}

/** What fills the middle of the page. */
interface View {
  element: HTMLElement;
  /** Is called once it is in the document, and at each move within it. */
  show?(place: Place): void;
  /** Returns whether it had a use for the key. */
  press?(key: string): boolean;
}

/** What can be put into an element. Falsy items are skipped. */
type Content = Node | string | false | 0 | undefined | Content[];
