package runtimes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutlines(t *testing.T) {
	for ending, c := range map[string]struct {
		source string
		want   []string
	}{
		".go": {`package pay

func external()

func (s *Stack[T]) Push(v T) {
	_ = func() {}
}

func broken() {}
`, []string{"pay.Stack.Push 5-7", "pay.broken 9-9"}},
		".py": {`class Till:
    @route("/a",
           "(")
    async def sell(self, note="#"):
        """Sells.

def not_a_function():
"""
        def inner(): return [
1]
# A comment.
        return 1 + \
2

    RATE = 3

def last(
):
    pass
`, []string{"Till.sell 2-13", "sell.inner 9-10", ".last 17-19"}},
		".java": {`package pay;

@Table(indexes = {@Index(name = "a")})
class Till<T> {
    static { if (true) { } }
    Runnable r = new Runnable() { public void run() { } };

    /** Braces { in text. */
    Till(@Value("${a}") String a) { char c = '{'; }

    <U> List<U> sell(int[] cents)
            throws IOException {
        for (int c : cents) { Object o = Till.class; }
    }

    abstract void none();

    enum Kind { CASH(1) { }, CARD(2); int fee() { return 0; } }
    record Line(int n) { boolean empty() { return n == 0; } }
}
`, []string{"Till.Till 9-9", "Till.sell 11-14", "Kind.fee 18-18", "Line.empty 19-19"}},
	} {
		outline := All.Syntaxes().Of("file" + ending).Outline
		for _, source := range []string{c.source, strings.ReplaceAll(c.source, "\n", "\r\n")} {
			var got []string
			for _, f := range outline(source) {
				got = append(got, fmt.Sprintf("%s.%s %d-%d", f.Within, f.Name, f.First, f.Last))
			}
			assert.Equal(t, c.want, got, ending)
		}
		for end := range c.source {
			assert.NotPanics(t, func() { outline(c.source[:end]); outline(c.source[end:]) })
		}
	}
}

func TestEachFileHasOneRuntime(t *testing.T) {
	for file, want := range map[string]string{
		"a/pay.go": "go", "Till.java": "jvm", "Till.kt": "jvm", "till.py": "python", "bin/script": "python",
	} {
		assert.Equal(t, want, All.NameFor(file), file)
	}
	assert.Nil(t, All.Syntaxes().Of("Till.kt"))
}

func TestCommentsAndLayoutAreNoChange(t *testing.T) {
	for _, c := range []struct {
		file, old, new string
		same           bool
	}{
		{"a.go", "func f() { g(1) }", "func f() { /* why */ g( 1 ) }", true},
		{"a.go", "func f() {\n// Output: 1\n}", "func f() {\n// Output: 2\n}", false},
		{"a.py", "def f():\n  g(1)\n", "def f():\n  \"\"\"Does.\"\"\"\n\n  g(1)  # why\n", true},
		{"a.py", "def f():\n  \"\"\">>> 1\"\"\"\n", "def f():\n  \"\"\">>> 2\"\"\"\n", false},
		{"a.py", "if a:\n  f()\n  g()\n", "if a:\n  f()\ng()\n", false},
		{"A.java", "void f() { g(1); }", "void f() { // why\n  g(1);\n}", true},
		{"A.java", `void f() { g("a b"); }`, `void f() { g("a  b"); }`, false},
	} {
		normalize := All.Syntaxes().Of(c.file).Normalize
		assert.Equal(t, c.same, normalize(c.old) == normalize(c.new), c.new)
	}
}

func TestTestFilesAreKnownByName(t *testing.T) {
	for file, want := range map[string]bool{
		"a/pay_test.go": true, "test_a.py": true, "a/b_tests.py": true, "conftest.py": true, "TillIT.java": true, "TestTill.java": true,
		"tests/data.py": true, "pay.go": false, "test.go": false, "contest.py": false, "Till.java": false,
	} {
		assert.Equal(t, want, All.Syntaxes().LooksLikeTest(file), file)
	}
}
