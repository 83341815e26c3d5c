package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestJVMCalls(t *testing.T) {
	t.Parallel()
	const file = "jvm/src/main/java/zoo/Calls.java"
	r := javaZoo(t).undisturbed(zooProgram("Calls")...)
	for name, want := range map[string]string{
		".withFinally":       "Calls.withFinally{Calls.report{Calls.doubled} Calls.bump}",
		".withResource":      "Calls.withResource{Calls$Door.<init> Calls$Door.close}",
		".throwsBeforeSuper": "Calls.throwsBeforeSuper{Calls$Dog.<init>!{Calls.positive!} Calls.recovered}",
		".throwsInSuper":     "Calls.throwsInSuper{Calls$Dog.<init>!{Calls$Animal.<init>!} Calls.recovered}",
		"Calls.lambda":       "Calls.lambda{Calls.lambda$lambda$0{Calls.add}}",
		".reference":         "Calls.reference{Calls.square}",
		".anonymous":         "Calls.anonymous{Calls$1.<init> Calls$Greeter.greet{Calls$1.name}}",
		"Table.<clinit>":     "Calls$Table.<clinit>{Calls.square}",
		".catches":           "Calls.catches{Calls.middle!{Calls.inner!}}",
	} {
		assert.Equal(t, want, r.outline(r.one(name)))
	}
	bump := r.named(".bump")[0]
	assert.Equal(t, map[string]string{"this": "Calls{count: 0}", "by": "3"}, bump.Args)
	assert.Equal(t, map[string]string{"this.count": "3"}, bump.Changed)
	assert.Equal(t, trace.Location{File: "src/main/java/zoo/Calls.java", Line: lineOf(t, file, "count += by")}, trace.Location{File: bump.File, Line: bump.Line})
	assert.Equal(t, map[string]string{"list": `["x"]`}, r.one(".append").Changed)
	assert.Equal(t, []int{0, 1}, column(r.named(".clamp"), func(s span) int { return len(s.Changed) }), "only one takes the line that writes")
	assert.Equal(t, `Tag{text: "dog 7"}`, r.one("Tag.<init>").Result)
	assert.Equal(t, map[string]string{"l": "1", "d": "2.5", "c": `"A"`, "z": "true", "b": "3", "s": "4", "f": "0.25"}, r.one(".mixed").Args)
	for name, want := range map[string]string{"Long": "1099511627777", "Double": "2.5", "Float": "1.5", "Char": `"b"`, "Boolean": "false", "Byte": "-7", "Short": "-300"} {
		assert.Equal(t, want, r.one(".of"+name).Result)
	}

	assert.Equal(t, []string{"java.lang.IllegalStateException: deep"}, r.one(".catches").Caught)
	wrapped := r.node(r.one(".wraps")).Error()
	assert.Equal(t, "java.lang.RuntimeException: wrapped", wrapped.String())
	assert.Equal(t, lineOf(t, file, `IllegalStateException("deep")`), wrapped.Cause.Stack[0].Line)
	assert.Contains(t, r.one(".overflow").Caught[0], "StackOverflowError")
	assert.Equal(t, "zoo.Calls.main", r.parent(r.one(".after")).Name, "the stack is whole after an overflow")

	first := int32(lineOf(t, file, "score >= 90"))
	middling := r.node(r.named(".grade")[1])
	assert.ElementsMatch(t, []trace.Edge{{From: -1, To: first}, {From: first, To: first + 3}, {From: first + 3, To: first + 4}, {From: first + 4, To: -1}}, middling.Path())
}

// labelled returns what was passed to see, given the names of its parameters.
func labelled(r *recorded, label, value string) map[string]string {
	values := map[string]string{}
	for _, s := range r.named(".see") {
		assert.Equal(r.t, s.Args[value], s.Result)
		values[strings.Trim(s.Args[label], `"`)] = s.Result
	}
	return values
}

func TestJVMValuesAreReadWithoutRunningTheProgramsCode(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("Values")...)
	assert.Equal(t, "touched 0\ncollected true\n", r.stdout)
	r.hidden()
	got := labelled(r, "label", "value")
	const letters, sorted, ada = `["b", "a", "c"]`, `{"a": 1, "b": 2}`, `Person{name: "Ada", age: 36, id: 1}`
	for label, want := range map[string]string{
		"null": "null", "Integer": "42", "Long": "1099511627776", "Double": "2.5", "NaN": "NaN", "Float": "0.1", "Short": "300", "Byte": "-7",
		"Character": `"x"`, "Boolean": "true", "non-ASCII": `"żółw 亀 🐢"`, "lone surrogate": `"a?b"`, "StringBuilder": `"built"`,
		"enum": "Colour.RED", "enum with body": "Colour.GREEN", "BigDecimal": "12.50", "BigDecimal huge": "123456789012345678901234567890.123",
		"BigDecimal negative scale": "120000", "BigInteger": "1267650600228229401496703205376", "UUID": "123e4567-e89b-12d3-a456-426614174000",
		"URI": "http://example.com/a?b=c", "Path": "data/file.txt", "Class": "java.lang.String", "Optional": `Optional["full"]`,
		"Optional empty": "Optional[]", "AtomicInteger": "5", "LocalDate": "2024-02-29", "LocalDateTime": "2024-02-29T13:45:30",
		"Instant": "2024-02-29T13:45:30Z", "ZonedDateTime": "2024-02-29T13:45:30+01:00[Europe/Paris]", "OffsetDateTime": "2024-02-29T13:45:30+02:00",
		"Duration": "PT1M30.5S", "Date": "2024-02-29T13:45:30Z", "char[]": `"abc"`, "byte[]": "0x0102ff", "int[]": "[0, 1, 2, 3, 4, 5, 6, 7, …+12]",
		"String[]": `["a", null, "c"]`, "ArrayList": "[0, 1, 2, 3, 4, 5, 6, 7, …+12]", "LinkedList": letters, "ArrayDeque": letters, "asList": letters,
		"unmodifiableList": letters, "HashSet": `set["a", "b", "c"]`, "TreeSet": `set["a", "b", "c"]`, "EnumSet": "set[Colour.RED, Colour.GREEN]",
		"nested lists": "[[1, 2], [3, [4, 5]]]", "cycle": "[1, [1, [1, [1, <ArrayList>]]]]", "HashMap": sorted, "TreeMap": sorted,
		"ConcurrentHashMap": sorted, "LinkedHashMap": `{"b": 2, "a": 1}`, "EnumMap": "{Colour.GREEN: 1}", "Properties": `{"mode": "fast"}`,
		"POJO": ada, "nested POJO": `Pet{name: "Rex", owner: <Person>}`, "POJO list": "[" + ada + `, Person{name: "Bob", age: 41, id: 2}]`,
		"lambda": "<lambda>", "exception": "java.lang.IllegalStateException: broken", "trap object": "Plain{level: 7}",
		"trap ArrayList": `SubList["a"]`, "trap HashMap": `SubMap{"a": 1}`, "trap unmodifiableList": "LazyList{}", "trap BigDecimal": "12.50",
		"trap exception": "zoo.Traps$Failure: trap message", "long string": `"` + strings.Repeat("0123456789", 26)[:256] + `"…+4744`,
	} {
		assert.Equal(t, want, got[label], label)
	}
	assert.Regexp(t, `^Login\{user: "ada", password: <secret-\w+>\}$`, got["login"])
}

func TestJVMRecordsInASingleSourceFile(t *testing.T) {
	t.Parallel()
	r := in(t, "jvm/modern").java(17).undisturbed("java", "Records.java")
	// The launcher compiles without the names of variables, so these come from the source.
	got := labelled(r, "label", "value")
	for label, want := range map[string]string{
		"nested record": `Line{name: "diagonal", from: Point{x: 1, y: 2}, to: Point{x: 3, y: 4}}`, "List.of empty": "[]",
		"List.of one": "[Point{x: 1, y: 2}]", "List.of": "[1, 2, 3]", "Set.of one": `set["a"]`, "Map.of one": `{"a": 1}`, "toList": `["a", null, "c"]`,
	} {
		assert.Equal(t, want, got[label], label)
	}
	assert.Equal(t, []string{`"none"`, `"few"`, `"many: 9"`}, column(r.named(".count"), resultOf))
	assert.True(t, strings.HasSuffix(r.one(".main").File, "Records.java"))
}

func TestJVMWorkHangsUnderWhoeverHandedItOver(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("Threads")...)
	require.Len(t, r.named(".work"), 11)
	for _, work := range r.named(".work") {
		assert.Equal(t, "zoo.Threads."+strings.Trim(work.Result, `"`), r.ancestor(work, ".via").Name)
	}
}

func TestJVMVirtualThreads(t *testing.T) {
	t.Parallel()
	r := in(t, "jvm/modern").java(21).record("--budget", "0", "--", "java", "Virtual.java")
	assert.Equal(t, "sum 3998000\n", r.stdout)
	assert.NotContains(t, r.stderr, "WARNING")
	byID := map[int]span{}
	for _, s := range r.spans {
		byID[s.ID] = s
	}
	require.Len(t, r.named(".work"), 4001)
	for _, work := range r.named(".work") {
		if submit := byID[byID[work.Parent].Parent]; work.Result == "-1" {
			assert.Equal(t, "Virtual.viaVirtualThread", submit.Name)
		} else {
			require.Equal(t, work.Result, submit.Args["i"])
		}
	}
}

func TestJVMThreadsAtOnceKeepTheirValuesApartByEitherTransport(t *testing.T) {
	t.Parallel()
	for transport, probe := range map[string]string{"spool": "spool", "bpf": "usdt"} {
		t.Run(transport, func(t *testing.T) {
			p := javaZoo(t)
			p.inside = transport == "spool"
			r := p.record(append([]string{"--transport", transport, "--budget", "0", "--"}, zooProgram("Threads", "crowd")...)...)
			assert.Equal(t, probe, r.Processes[0].Probe)
			next := map[int]int{}
			for _, s := range r.named(".pair") {
				want := fmt.Sprintf(`"t%s-%d"`, s.Args["thread"], next[s.Parent])
				require.Equal(t, []string{strconv.Itoa(next[s.Parent]), want, want}, []string{s.Args["i"], s.Args["text"], s.Result})
				next[s.Parent]++
			}
			require.Len(t, next, 8)
			for _, calls := range next {
				assert.Equal(t, 5000, calls)
			}
		})
	}
}

// compiled returns a folder with one Java source file and its classes.
func compiled(t *testing.T, source string) place {
	p := scratch(t, "App.java", source).java(8)
	p.ok("javac", "-g", "App.java")
	return p
}

func TestJVMTheBudgetKeepsWhatMatters(t *testing.T) {
	t.Parallel()
	r := compiled(t, `public class App {
  static int leaf(int n) { return n; }
  static void key(int n) {}
  static int step(int[] box, int n) {
    if (n == 70000) {
      return -1;
    }
    box[0] = n;
    return leaf(100 / (n - 80000));
  }
  static void pass(Runnable task) { task.run(); }
  public static void main(String[] args) {
    int[] box = {0};
    for (int n = 0; n < 100000; n++) {
      try { step(box, n); } catch (ArithmeticException e) { System.out.println(n); }
    }
    Runnable idle = String::new;
    for (int n = 0; n < 100000; n++) pass(n == 90000 ? () -> key(7) : idle);
  }
}`).undisturbed("java", "App")
	late := r.where(func(s span) bool { return s.Name == "App.step" && len(s.Args["n"]) > 3 })
	assert.Equal(t, []string{"70000", "80000"}, column(late, func(s span) string { return s.Args["n"] }), "a new path, and an exception")
	assert.Equal(t, "-1", late[0].Result)
	assert.Equal(t, "java.lang.ArithmeticException", strings.Split(late[1].Error, ":")[0])
	assert.Equal(t, `"read late"`, late[1].Attributes["arguments"])
	assert.Equal(t, "App.pass", r.parent(r.parent(r.one(".key"))).Name)

	calls := map[string]int{}
	for _, s := range r.spans {
		calls[s.Name]++
		for name, folded := range s.Folded {
			calls[name] += folded
		}
	}
	assert.Equal(t, []int{100_000, 99_998, 100_000}, []int{calls["App.step"], calls["App.leaf"], calls["App.pass"]})
	assert.Less(t, len(r.spans), 400)
}

func TestJVMAClassThatCannotBeChangedRunsAndIsReported(t *testing.T) {
	t.Parallel()
	// The first method is too large only once its lines are marked, and the second is as large as a method can be.
	r := compiled(t, "public class App {\nstatic int long_(int n) {\n"+strings.Repeat("n++;\n", 12_000)+"return n; }\n"+
		"static int longest(int n) {"+strings.Repeat("n++;", 21_844)+"return n; }\n"+
		"public static void main(String[] args) { System.out.println(long_(0) + longest(0)); }}").record("--", "java", "App")
	assert.Equal(t, "33844\n", r.stdout)
	assert.Equal(t, "12000", r.one(".long_").Result)
	assert.Empty(t, r.named(".longest"))
	assert.Contains(t, r.stderr, "App.long_ is too large to have its lines recorded")
	assert.Contains(t, r.stderr, "App.longest is too large to be recorded at all")
	assert.True(t, slices.ContainsFunc(r.Notes, func(n trace.Note) bool { return n.Kind == trace.Unrecorded }))

	r = compiled(t, `import java.nio.file.*;
public class App extends ClassLoader {
  public static class Inner { public String toString() { return "ran"; } }
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (name.startsWith("java.")) return Class.forName(name);
    throw new ClassNotFoundException(name);
  }
  public static void main(String[] args) throws Exception {
    byte[] code = Files.readAllBytes(Paths.get("App$Inner.class"));
    Class<?> inner = new App().defineClass("App$Inner", code, 0, code.length, App.class.getProtectionDomain());
    System.out.println(inner.getConstructor().newInstance());
  }
}`).record("--", "java", "App")
	assert.Equal(t, "ran\n", r.stdout)
	assert.Contains(t, r.stderr, "classes of App run as they are and are not recorded")
}

func TestJVMForcesABranchByItsID(t *testing.T) {
	t.Parallel()
	p := javaZoo(t)
	id := func(text string) string {
		return fmt.Sprintf("zoo/Forced.java:%d", lineOf(t, "jvm/src/main/java/zoo/Forced.java", text))
	}
	run := func(force string) *recorded {
		return p.record(append([]string{"--force", force, "--"}, zooProgram("Forced")...)...)
	}
	for force, want := range map[string]string{
		id("code != null") + "=true": "10 20 33 119", id("code != null") + "=false": "15 25 38 124", id("bulk || staff") + "=true": "12 17 38 124",
		id("bulk || staff") + "=false": "15 20 41 127", id("qty > 3") + "=true": "11 16 38 124", id("left > 5") + "=false": "15 20 38 118",
		id("total += fee") + "=skip": "11 16 38 124",
	} {
		r := run(force)
		assert.Equal(t, want, strings.Join(strings.Fields(r.stdout), " "), force)
		assert.Contains(t, r.stderr, "Note: this run had --force "+force)
	}
	r := run(id("total += fee") + "=true")
	assert.Equal(t, "15\n20\n38\n124\n", r.stdout)
	assert.Contains(t, r.stderr, "no class that was loaded has such a condition or statement there")
}

func TestJVMOddClassesAndTasks(t *testing.T) {
	t.Parallel()
	p := compiled(t, `import java.lang.ref.WeakReference;
import java.util.concurrent.*;
public class App {
  static class Absent {}
  static class Job implements Callable<Integer> { Absent optional; public Integer call() { return 7; } }
  static class Odd extends RuntimeException { Absent optional; Odd() { super("odd"); } }
  static class Shadow extends RuntimeException { String cause = "own"; Shadow() { super("outer", new Odd()); } }
  static class Base { Base() { throw new Shadow(); } }
  static class Derived extends Base {}
  static void work() {}
  static final Runnable WORK = App::work;
  static void dropped(ThreadPoolExecutor pool) { pool.execute(WORK); pool.remove(WORK); }
  static void kept(ThreadPoolExecutor pool) { pool.execute(WORK); }
  static boolean letsGo(Object held, boolean looks) {
    WeakReference<Object> weak = new WeakReference<>(held);
    held = null;
    return collects(looks) && weak.get() == null;
  }
  static boolean collects(boolean really) { for (int i = really ? 1 : 0; i > 0; i--) System.gc(); return really; }
  public static void main(String[] args) throws Exception {
    ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
    System.out.println(pool.submit(new Job()).get());
    pool.submit(Derived::new);
    Semaphore gate = new Semaphore(0);
    pool.execute(gate::acquireUninterruptibly);
    dropped(pool);
    kept(pool);
    gate.release();
    pool.shutdown();
    for (int i = 0; i <= 3000; i++) if (letsGo(new Object(), i == 3000)) System.out.println("collected");
  }
}`)
	require.NoError(t, os.Remove(filepath.Join(p.folder, "App$Absent.class")))
	r := p.undisturbed("java", "App")
	assert.Equal(t, "7\ncollected\n", r.stdout)
	assert.Equal(t, "App$Odd: odd", r.node(r.one("Base.<init>")).Error().Cause.String())
	assert.Equal(t, "unseen", r.one("Derived.<init>").Ending)
	assert.Equal(t, "App.kept", r.parent(r.one(".work")).Name)
}
