package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestPythonValues(t *testing.T) {
	t.Parallel()
	r := in(t, "python/zoo").python().record("--", "python", "values.py")
	require.Zero(t, r.code, r.stderr)
	got := map[string]string{}
	for _, s := range r.named(".see") {
		got[strings.Trim(s.Args["label"], `"`)] = s.Args["value"]
	}
	var wide []string
	for i := range 48 {
		wide = append(wide, fmt.Sprintf("f%d: %d", i, i))
	}
	assert.Equal(t, map[string]string{
		"scalars":           "[None, True, False, 0, -7, 4611686018427387904, -1000000000000000000000000000000, 1.0]",
		"floats":            "[-2.5e-09, 1e+22, +Inf, NaN, 0.1]",
		"texts":             `["", "é", "Ω", "😀", "a\n\x1b", "raw", 0x00ff]`,
		"long":              `"` + strings.Repeat("x", 256) + `"…+44`,
		"decimals":          "[19.90, -0.005, 1000, 0, NaN, -Infinity, 1234567890123456789012.5]",
		"moments":           "[2024-02-29, 01:02:03, 2024-01-02T03:04:05.000060+00:00, 0999-01-02T00:00:00-05:30]",
		"zoned":             "2024-01-02T00:00:00[UTC]",
		"durations":         "[PT0S, P2D, PT1H1.500000S, -PT0.250000S]",
		"uuid":              "12345678-9abc-def0-1234-56789abcdef0",
		"enums":             "[Colour.RED, Level.HIGH, Kind.BOOK]",
		"sets":              "[set[3], frozenset[], set[0, 1, 2, 3, 4, 5, 6, 7, …+12]]",
		"mappings":          `[{"a": 1, 2: (3, 4)}, OrderedDict{"l": 2, "k": 1}, defaultdict{}]`,
		"sequences":         `[deque[62, 63, 64, 65, 66, 67, 68, 69, …+130], Tags[1], Pair{left: 1, right: 2}, PurePosixPath["a"]]`,
		"dataclass":         `Order{id: 1, lines: [{"sku": ["a", {…+1}]}, <Point>], customer: <Point>}`,
		"objects in a list": "[Point{x: 1, y: 2}, SimpleNamespace{a: 1}]",
		"slots":             "Point3{z: 3, x: 1, y: 2, extra: 4}",
		"own dict":          `Order{id: 2, customer: None, note: "late"}`,
		"wide":              "Wide{" + strings.Join(wide, ", ") + ", …+12}",
		"loop":              "[[[[[…+1]]]]]",
		"names":             "[Order, see, join, Wide.__init__, len, <object>, <complex>, <generator>]",
		"errors":            `[ValueError: ("bad", 2), KeyError: 'k', FileNotFoundError: [Errno 2] gone: '/f', RuntimeError: ]`,
		"class 0":           "Made{field0: 1}",
		"class 1":           "Made{field1: 1}",
	}, got)
}

// A value is sent once and known by its print from then on, so two that differ must never be taken for each other.
func TestPythonValuesThatDifferAreNeverConfused(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import json, random
random.seed(4)
def make(depth):
    kind = random.randrange(7 if depth else 4)
    if kind < 4:
        return [random.randrange(-2, 3), random.randrange(10**6), random.choice(["", "a", "b", "ab", "1"]), "".join(random.choices("ab", k=2))][kind]
    items = [make(depth - 1) for _ in range(random.randrange(3))]
    return items if kind < 6 else dict(zip(random.sample("abc", 3), items))
def see(value): pass
for _ in range(80_000):
    value = make(2)
    see(value)
    print(json.dumps(value))
`).python().record("--budget", "0", "--", "python", "main.py")
	assert.Equal(t, strings.Split(strings.TrimSpace(r.stdout), "\n"), column(r.named(".see"), func(s span) string { return s.Args["value"] }))
}

func TestPythonEveryChangeInPlaceIsSeen(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import json, random
random.seed(5)
def see(value): pass
inner, rows = {"n": 0}, []
outer = {"flat": {"a": 0}, "inner": inner, "rows": rows}
for n in range(20_000):
    target, key = random.choice([outer, outer["flat"], inner]), random.choice("abc")
    step = random.randrange(6)
    if step == 0: target[key] = random.choice([n % 3, "x", rows if target is inner else 1])
    elif step == 1: target.pop(key, None)
    elif step == 2: rows.append(n % 2) if len(rows) < 2 else rows.clear()
    elif step == 3: target.update({key: n % 2})
    value = random.choice([outer, inner])
    see(value)
    print(json.dumps(value))
`).python().record("--budget", "0", "--", "python", "main.py")
	assert.Equal(t, strings.Split(strings.TrimSpace(r.stdout), "\n"), column(r.named(".see"), func(s span) string { return s.Args["value"] }))
}

func TestPythonRunsNoCodeOfTheProgramAndKeepsNothingOfIt(t *testing.T) {
	t.Parallel()
	p := in(t, "python/zoo").python()
	plain, r := p.plain("python", "traps.py"), p.record("--", "python", "traps.py")
	require.Contains(t, plain.stdout, "sprung []\n1 True True\n", plain.stderr)
	// On 3.11 a caller holds its arguments until the call returns, as it does unrecorded on 3.10.
	if p.pythonMinor() == 11 {
		plain.stdout = strings.Replace(plain.stdout, "freed\ndropped\n3 1", "dropped\nfreed\n4 1", 1)
	}
	assert.Equal(t, plain.stdout, r.stdout)
	assert.Len(t, r.named(".take"), 19)
	assert.Len(t, r.ofKind("log", ""), 9)
	assert.Equal(t, `"fine"`, r.one(".first_call_under_mocks").Result)
}

func TestPythonCalls(t *testing.T) {
	t.Parallel()
	r := in(t, "python/zoo").python().record("--", "python", "flow.py")
	require.Zero(t, r.code, r.stderr)
	line := func(text string) int32 { return int32(lineOf(t, "python/zoo/flow.py", text)) }

	t.Run("arguments", func(t *testing.T) {
		s := r.one("__main__.signature")
		assert.Equal(t, map[string]string{"a": "1", "b": "3", "rest": "(4)", "key": "5", "options": `{"other": 6}`}, s.Args)
		assert.Equal(t, []any{"testdata/python/zoo/flow.py", int(line("def signature"))}, []any{s.File, s.Line})
		closure := r.one("__main__.signature.<locals>.<lambda>")
		assert.Equal(t, "(1, 3, 5)", closure.Result)
		assert.Equal(t, "__main__.signature", r.Function(r.node(closure).Function()).Owner)
	})
	t.Run("changes", func(t *testing.T) {
		assert.Equal(t, map[string]string{"self.items": "[5]", "self.total": "5", "self.coupon": "<unreadable: deleted>", "log": `{"last": 5}`},
			r.one("Cart.add").Changed)
		assert.Empty(t, r.one(".rebinds").Changed)
		assert.Contains(t, r.must(rootline, "tree", r.path, "--focus", "Cart.add"), "-> None (sets self.items=[5], self.total=5")
	})
	t.Run("paths", func(t *testing.T) {
		test, negative, positive := line("if n < 0"), line(`return "negative"`), line(`return "positive"`)
		for i, last := range []int32{negative, positive} {
			n := r.node(r.named(".sign")[i])
			assert.Equal(t, []trace.Edge{{From: last, To: -1}, {From: -1, To: test}, {From: test, To: last}}, n.Path())
			assert.Equal(t, int(line("sign(-1)")), n.CallLine())
		}
	})
	t.Run("exceptions", func(t *testing.T) {
		catches := r.one(".catches")
		assert.Equal(t, "catches{passes_on!{raises! leaf}}", r.outline(catches))
		assert.Equal(t, []string{"LookupError: missing"}, catches.Caught)
		assert.Empty(t, r.one(".passes_on").Caught, "a finally catches nothing")
		stack := r.node(catches).Caught()[0].Stack
		require.Len(t, stack, 3)
		assert.Equal(t, trace.Frame{Function: "__main__.raises", Location: trace.Location{File: catches.File, Line: int(line("raise LookupError"))}}, stack[0])
		assert.Equal(t, "__main__.catches", stack[2].Function)
		wrapped := r.node(r.one(".wraps")).Error()
		assert.Equal(t, []string{"ValueError: wrapped", "LookupError: missing"}, []string{wrapped.String(), wrapped.Cause.String()})
	})
	t.Run("generators", func(t *testing.T) {
		assert.Equal(t, []string{`(yield[0, 1, 2, 3, 4, 5, 6, 7, …+2], "done")`, `(yield[0, 1], "done")`}, column(r.named(".numbers"), resultOf))
		assert.Equal(t, "delegates{numbers{leaf leaf}}", r.outline(r.one(".delegates")))
		dropped := r.one(".abandoned")
		assert.Equal(t, []string{"yield[1]", "returned"}, []string{dropped.Result, dropped.Ending})
		assert.Less(t, r.node(dropped).End(), r.node(r.one(".managed")).Start())
		assert.Equal(t, "managed{leaf}", r.outline(r.one(".managed")))
		assert.Equal(t, []string{"[0, 1]", "yield[0, 1]"}, []string{r.one(".collects").Result, r.one(".ticks").Result})
	})
	t.Run("logs", func(t *testing.T) {
		logs := r.ofKind("log", "")
		assert.Equal(t, []string{`order 7 of Cart{items: [], total: 0, coupon: "spring"} is 12.3% late`, "gave up", "too old"}, column(logs, nameOf))
		assert.Equal(t, []string{"ERROR", "ERROR", "DeprecationWarning"}, column(logs, func(s span) string { return s.Attributes["level"] }))
		assert.Equal(t, "LookupError: missing", logs[1].Error)
		assert.Equal(t, r.one(".speaks").ID, logs[2].Parent)
		assert.Regexp(t, "^<secret-", logs[0].Args["password"])
		r.hidden()
	})
}

func TestPythonParentsAcrossThreadsTasksAndProcesses(t *testing.T) {
	t.Parallel()
	r := in(t, "python/zoo").python().record("--", "python", "concurrency.py")
	require.Zero(t, r.code, r.stderr)
	works, processes := r.named(".work"), map[int]bool{}
	assert.Len(t, works, 19)
	for _, s := range works {
		starter, _ := strconv.Unquote(s.Args["starter"])
		if processes[s.Process] = true; strings.HasPrefix(starter, "by ") {
			continue
		}
		up := r.parent(s)
		if up.Name == "__main__.later" {
			assert.Equal(t, s.Result, up.Result)
			up = r.parent(up)
		}
		assert.Equal(t, "__main__."+starter, up.Name)
	}
	assert.Len(t, processes, 6)
	assert.Equal(t, "CancelledError: ", r.one(".cancelled").Error)
	for _, s := range r.Scenarios {
		assert.Equal(t, trace.Passed, s.Outcome)
	}
}

func TestPythonBudgetKeepsWhatMatters(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
def key(when): return when
def trivial(n):
    if n == 1_500_000:
        return "rare"
    return n
key("before")
for n in range(2_000_000):
    trivial(n)
key("after")
`).python().record("--", "python", "main.py")
	assert.Equal(t, []string{`"before"`, `"after"`}, column(r.named(".key"), resultOf))
	kept := r.named(".trivial")
	require.Len(t, kept, 101)
	assert.Equal(t, []string{"1500000", `"rare"`}, []string{kept[100].Args["n"], kept[100].Result})
	assert.Equal(t, map[string]int{"__main__.trivial": 2_000_000 - 101}, r.one("<module>").Folded)
	assert.Empty(t, r.Notes, "nothing is muted")
}

func TestPythonDeepRecursionIsAsSafeAsUnrecorded(t *testing.T) {
	t.Parallel()
	p := scratch(t, "main.py", `
import sys, threading
sys.setrecursionlimit(10**6)
def down(n): return n and 1 + down(n - 1)
def after(): return "seen"
depth = 200_000 if sys.version_info >= (3, 11) else 5000
print(down(depth) == depth)
threading.stack_size(256 << 10)
thread = threading.Thread(target=lambda: print(down(depth // 20) == depth // 20))
thread.start()
thread.join()
after()
`).python()
	r := p.record("--", "python", "main.py")
	assert.Equal(t, "True\nTrue\n", r.stdout, r.stderr)
	assert.Equal(t, `"seen"`, r.one(".after").Result)
	if p.pythonMinor() == 11 {
		assert.Contains(t, r.stderr, "a recursion went too deep to follow")
	}
}

func TestPythonALongFunctionHasItsWholePath(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", "def long(n):\n"+strings.Repeat("    n += 1\n", 600)+"long(0)\n").python().record("--", "python", "main.py")
	assert.Len(t, r.node(r.one(".long")).Path(), 601)
}

func TestPythonASignalWithinAHookReachesTheProgram(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import signal, sqlite3
def ring(*_): raise TimeoutError
signal.signal(signal.SIGALRM, ring)
database = sqlite3.connect(":memory:")
for _ in range(40):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        for _ in range(100_000):
            database.execute("SELECT 1").fetchall()
        print("lost")
    except TimeoutError:
        pass
`).python().record("--", "python", "main.py")
	assert.Equal(t, []any{0, ""}, []any{r.code, r.stdout}, r.stderr)
}

func TestPythonForcesABranchByItsID(t *testing.T) {
	t.Parallel()
	p := in(t, "python/suite").python()
	id := fmt.Sprintf("suite/prices.py:%d", lineOf(t, "python/suite/prices.py", "if quantity > 10"))
	const program = "import prices; print(prices.discount(1), prices.discount(11))"
	for force, want := range map[string]string{id + "=true": "120 120\n", id + ":8=false": "0 0\n", "prices.py:14=skip": "0 0\n"} {
		r := p.record("--force", force, "--", "python", "-c", program)
		assert.Equal(t, want, r.stdout, force)
		assert.Contains(t, r.stderr, "Note: this run had --force "+force)
	}
	for force, note := range map[string]string{id + ":9=true": "no condition within a function begins there", "rices.py:13=true": "no Python module of that file ran"} {
		r := p.record("--force", force, "--", "python", "-c", program)
		assert.Equal(t, "0 120\n", r.stdout)
		assert.Contains(t, r.stderr, note)
	}
	r := p.record("--force", id+"=false", "--", "pytest", "-k", "test_bulk")
	assert.Contains(t, r.scenario("test_bulk").Failures[0].Actual.String(), "2000")
}

func TestPythonATimeoutFromAnotherThreadReachesItsThread(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import ctypes, logging, threading, time
class Timeout(Exception): pass
log = logging.Logger("busy")
log.handle = lambda record: None
def work(began):
    try:
        began.set()
        for n in range(300_000):
            log.error("%s of %s", n, [n])
        print("lost")
    except Timeout:
        pass
for _ in range(20):
    (worker := threading.Thread(target=work, args=[began := threading.Event()])).start()
    began.wait()
    time.sleep(0.002)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident), ctypes.py_object(Timeout))
    worker.join()
`).python().record("--", "python", "main.py")
	assert.Equal(t, []any{0, ""}, []any{r.code, r.stdout}, r.stderr)
}

func TestPythonAGeneratorThatIsNeverClosed(t *testing.T) {
	t.Parallel()
	r := scratch(t, "main.py", `
import sys
# So does asyncio, once its loop is closed.
sys.set_asyncgen_hooks(finalizer=lambda generator: None)
def begin(file):
    names = {"__name__": "made"}
    exec(compile("async def ticks(a):\n    yield 1\n    raise KeyError", file, "exec"), names)
    return names.pop("ticks")([1])
for n in range(1500):
    for file, steps in (__file__, 1), ("<other>", 2):
        generator, garbage = begin(file), [b"\xff" * size for size in range(100, 700, 8)]
        for _ in range(steps):
            try:
                generator.__anext__().send(None)
            except (StopIteration, KeyError):
                pass
        del generator
`).python().record("--budget", "0", "--", "python", "main.py")
	require.Zero(t, r.code)
	assert.Equal(t, slices.Repeat([]string{"yield[1]"}, 1500), column(r.named(".ticks"), resultOf))
}

func TestPythonSecretsInTheFormsThatItsLibrariesUse(t *testing.T) {
	t.Parallel()
	r := scratch(t, "test_forms.py", `
import io, logging, uuid
import flask, httpx, pytest
# What eval makes is not recorded.
secret = eval("lambda n: f's{n}x9-' + 'yranac'[::-1]")
def take(value): pass
def use(**values): pass
def fail(detail): raise ValueError(detail())
@pytest.mark.parametrize("password", [secret(0)])
def test_forms(password):
    use(api_key=uuid.UUID(int=0xabcdef12345), headers=[(b"x-api-key", secret(1).encode())], auth=("user", secret(2)))
    use(settings={"database": "postgres://" + "u" * 55 + ":" + secret(3) + "0" * 40 + "@host"})
    take(httpx.Headers({"X-Api-Key": secret(4)}))
    logging.warning("%(password)s is it", {"password": secret(5)})
    logging.warning("got %s", [("password", secret(6))])
    with pytest.raises(ValueError):
        fail(eval("lambda: {'api_keys': ['first one', secret(7)]}"))
    app = flask.Flask("form")
    app.post("/")(eval("lambda: str(len(flask.request.get_data()))"))
    app.test_client().post("/", data={"password": secret(8), "file": (io.BytesIO(b"x"), "x")})
`).python().record("--", "pytest")
	require.Zero(t, r.code, r.stdout)
	r.hidden()
	assert.NotContains(t, r.named(".use")[0].Args["values"], "abcdef12345")
	assert.Contains(t, r.one("POST /").Args["body"], "form-data")
}
