package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// firstSuspects returns the first suspect of each failed scenario.
func (r *recorded) firstSuspects() map[string]string {
	r.t.Helper()
	first := map[string]string{}
	for name, d := range r.diagnoses() {
		require.NotEmpty(r.t, d.Suspects, name)
		first[name] = d.Suspects[0].Function
	}
	return first
}

func TestPythonTheOriginOfAnErrorOutranksWhatHandlesIt(t *testing.T) {
	t.Parallel()
	r := scratch(t, "app.py", `import asyncio, contextlib
def total(order):
    return order["qty"] * order["price"]
def undo(error=None):
    log = []
    log.append("rolled back")
    return log
@contextlib.contextmanager
def transaction():
    try:
        yield
    except Exception:
        undo()
        raise
class Session:
    def __enter__(self):
        return self
    def __exit__(self, kind, error, traceback):
        if error:
            undo(error)
            raise RuntimeError("aborted")
def generator(order):
    with transaction():
        return total(order)
def manager(order):
    with Session():
        return total(order)
def wrapper(order):
    try:
        return total(order)
    except KeyError as error:
        undo()
        raise ValueError("bad order") from error
def disconnect():
    raise OSError("connection lost")
def rollback(order):
    try:
        return total(order)
    except KeyError:
        disconnect()
async def task(order):
    return total(order)
async def tasks(order):
    async with asyncio.TaskGroup() as group:
        started = group.create_task(task(order))
    return started.result()
def group(order):
    return asyncio.run(tasks(order) if hasattr(asyncio, "TaskGroup") else task(order))
def cached(order, cache={}):
    try:
        return cache["total"]
    except KeyError:
        return total(order)
`, "test_app.py", `import app, pytest
ways = pytest.mark.parametrize("way", ["generator", "manager", "wrapper", "rollback", "group", "cached"])
@ways
def test_whole(way): assert getattr(app, way)({"qty": 2, "price": 2}) == 4
@ways
def test_part(way): assert getattr(app, way)({"price": 2}) == 2
`).python().record("--", "pytest")
	first := r.firstSuspects()
	assert.Len(t, first, 6)
	for name, function := range first {
		assert.Equal(t, "app.total", function, name)
		assert.Contains(t, r.must(rootline, "diagnose", r.path, "--scenario", name), name+" (app.py:3): KeyError: 'qty'")
	}
}

func TestPythonAFailureToLoadCodeHasNoSuspect(t *testing.T) {
	t.Parallel()
	const app = "def register(name):\n    return name.upper()\nregister('a')\n"
	for want, files := range map[string][]string{
		"(app.py:4): ModuleNotFoundError: No module named 'absent'": {"app.py", app + "import absent\n", "conftest.py", "import app\n"},
		"(app.py:4): NameError: name 'absent' is not defined":       {"app.py", app + "absent()\n"},
		"(bad.py:2): SyntaxError: invalid syntax":                   {"app.py", app + "import bad\n", "bad.py", "\nx = = 1\n"},
	} {
		r := scratch(t, append(files, "test_app.py", "import app\ndef test_a(): pass\n")...).python().record("--", "pytest")
		assert.Contains(t, r.stderr, want)
		assert.Contains(t, r.stderr, "there is no suspect")
		require.Len(t, r.diagnoses(), 1)
		for _, d := range r.diagnoses() {
			assert.Empty(t, d.Suspects, want)
		}
	}
}

func TestJVMTheOriginOfATasksErrorOutranksWhatHandlesIt(t *testing.T) {
	t.Parallel()
	p := scratch(t, "App.java", `import java.util.concurrent.*;
public class App {
  static int share(int people) { return 100 / people; }
  static class Session implements AutoCloseable {
    public void close() { int open = 1;
      if (open > 0) { open--; }
      throw new IllegalStateException("cannot close"); }
  }
  static RuntimeException wrap(Exception e) {
    String text = "cannot split";
    return new RuntimeException(text, e);
  }
  static int split(int people) {
    FutureTask<Integer> task = new FutureTask<>(() -> share(people));
    try (Session session = new Session()) {
      new Thread(task).start();
      return task.get();
    } catch (ExecutionException | InterruptedException e) {
      throw wrap(e);
    }
  }
  public static void main(String[] args) { split(0); }
}`).java(8)
	p.ok("javac", "-g", "App.java")
	r := p.record("--", "java", "App")
	assert.Equal(t, map[string]string{"App": "App.share"}, r.firstSuspects())
	assert.Contains(t, r.stderr, "(App.java:3): java.lang.ArithmeticException: / by zero, which led to java.lang.RuntimeException")
}

func TestJVMADeadlockNamesWhoHoldsAndWhoWaits(t *testing.T) {
	t.Parallel()
	p := scratch(t, "Bank.java", `public class Bank {
  static volatile int holding;
  static class Left {}
  static class Right {}
  static void transfer(Object from, Object to) {
    synchronized (from) {
      synchronized (Bank.class) { holding++; }
      while (holding < 2) { Thread.yield(); }
      synchronized (to) { holding--; }
    }
  }
  public static void main(String[] args) throws Exception {
    Object left = new Left(), right = new Right();
    new Thread(() -> transfer(left, right), "one").start();
    new Thread(() -> transfer(right, left), "two").start();
    while (java.lang.management.ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null) { Thread.sleep(5); }
    System.exit(1);
  }
}`).java(8)
	p.ok("javac", "-g", "Bank.java")
	r := p.record("--", "java", "Bank")
	assert.Contains(t, r.stderr, "FAILED Bank (Bank.java:9): deadlock")
	assert.Regexp(t, `"one" holds Bank\$Left@\w+ and waits for Bank\$Right@\w+, which "two" holds`, r.stderr)
	assert.Regexp(t, `"two" holds Bank\$Right@\w+ and waits for Bank\$Left@\w+, which "one" holds`, r.stderr)
	assert.Equal(t, map[string]string{"Bank": "Bank.transfer"}, r.firstSuspects())
}

func TestWovenTheOriginOfAPanicOutranksADeferredRollback(t *testing.T) {
	t.Parallel()
	r := shop(t, "share.go", `package main

func rollback(done *bool) {
	if !*done {
		undo()
	}
}
func undo() { println("rolled back") }
func share(people int) int {
	done := false
	defer rollback(&done)
	defer func() {
		if !done {
			undo()
		}
	}()
	each := 100 / people
	done = true
	return each
}
`, "share_test.go", `package main

import "testing"

func TestFew(*testing.T)  { share(1) }
func TestNone(*testing.T) { share(0) }
`).by(woven).record("--", "go", "test", "-run", "TestFew|TestNone")
	assert.Regexp(t, `\.share$`, r.firstSuspects()["TestNone"])
	assert.Contains(t, r.stderr, "The error came from line 17.")
}
