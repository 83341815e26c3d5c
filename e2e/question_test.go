package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const postage = `import warnings


def band(grams):
    if grams > 2000:
        return "parcel"
    if grams > 100:
        return "large"
    return "letter"


def insured(price, value):
    if value > 500:
        return price + value
    return price


def rate(name):
    return {"letter": 85, "large": 155, "parcel": 349}[name]


def postage(grams, value=0):
    if grams < 0:
        warnings.warn("a weight below zero")
    return insured(rate(band(grams)), value)
`

const postageTests = `from post import postage


def test_letter():
    assert postage(20) == 85


def test_large():
    assert postage(200) == 155


def test_parcel():
    assert postage(3000, 40) == 349


def test_valuable():
    assert postage(3000, 900) == 358
`

func (p place) write(name, text string) {
	require.NoError(p.t, os.WriteFile(filepath.Join(p.folder, name), []byte(text), 0o644))
}

// report runs a command under Rootline, whose recording stays in the project.
func (p place) report(command ...string) string {
	return p.run(append([]string{rootline, "run", "--"}, command...)...).stderr
}

func TestPythonBorrowsPassingTestsFromEarlierRecordings(t *testing.T) {
	t.Parallel()
	p := scratch(t, "post.py", postage, "test_post.py", postageTests).python()
	alone := []string{"pytest", "-k", "valuable"}
	assert.Contains(t, p.report(alone...), "No test passed to compare with")
	p.report("pytest")

	p.write("post.py", "# The lines have moved.\n\n"+postage)
	report := p.report(alone...)
	assert.Contains(t, report, "Of the 3 passing tests, 3 are borrowed from earlier recordings")
	assert.Regexp(t, `Suspects.*\n  post.insured .*\n    The value 1249 first came out of it. It ended at line 16 here and in none of the 3`, report)

	p.write("post.py", strings.Replace(postage, "price + value", "price + value // 10", 1))
	assert.Contains(t, p.report(alone...), "Its source has changed since the borrowed tests passed")

	whole, single := p.recordCommand("pytest"), p.recordCommand(alone...)
	assert.NotContains(t, single.stderr, "borrowed", "a recording that is kept elsewhere borrows only when asked to")
	assert.Contains(t, p.must(rootline, "diagnose", single.path, "--baseline", whole.path), "3 are borrowed")
	assert.Contains(t, p.run(rootline, "diagnose", "--baseline", "post.py").stderr, "not a Rootline recording")
}

func TestPythonWhatGitSaysHasChangedComesFirst(t *testing.T) {
	t.Parallel()
	needProgram(t, "git")
	p := scratch(t, "post.py", postage, "test_post.py", postageTests).python()
	commit := func() {
		p.must("sh", "-c", "git add . && git -c user.name=a -c user.email=a@example.com commit -qm change")
	}
	p.must("git", "init", "-q")
	commit()
	p.write("post.py", strings.Replace(postage, "155", "515", 1))
	assert.Regexp(t, `Suspects.*\n  post.rate .*\n    It has changes that are not committed`, p.recordCommand("pytest", "-k", "large or letter").stderr)
	commit()
	assert.Regexp(t, `post.rate .*\s+The last commit changed it`, p.recordCommand("pytest", "-k", "large or letter").stderr)
}

func TestPythonAScriptThatExitsWithZeroGetsAReport(t *testing.T) {
	t.Parallel()
	const loop = "from post import postage\nfor grams, value in %s:\n    try:\n        print(postage(grams, value))\n    except TypeError as error:\n        print(error)\n"
	for inputs, parts := range map[string][]string{
		"(20, 0), (20, 900)":          {"Found nothing wrong", "Calls of post.postage, side by side", "value=900 -> 985", "post.insured(price=85, value=900) -> 985"},
		"(20, 0), (30, 0), (20, '9')": {"Nothing failed", "TypeError", "above it)\n  post.insured", "The error came from line 13"},
		"(20, 0), (-1, 0), (30, 0)":   {"a weight below zero", "above it)\n  post.postage", "Line 24 ran here and in none of the 2 other calls like"},
	} {
		r := scratch(t, "post.py", postage, "repro.py", strings.Replace(loop, "%s", inputs, 1)).python().recordCommand("python", "repro.py")
		require.Zero(t, r.code)
		for _, part := range parts {
			assert.Contains(t, r.stderr, part)
		}
	}
}

const postOffice = `import threading, time, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from post import postage
def customs(grams):
    if grams == 77:
        time.sleep(1)
class Office(BaseHTTPRequestHandler):
    def do_GET(self):
        grams, value = map(int, self.path.split("/")[2:])
        customs(grams)
        self.reply(postage(grams, value))
    def reply(self, price):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(price).encode())
server = HTTPServer(("127.0.0.1", 0), Office)
threading.Thread(target=server.serve_forever, daemon=True).start()
for path in "20/0 200/10 3000/40 3000/900 77/0 30/0".split():
    urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/postage/{path}").read()
`

func TestPythonNoFailureIsNeeded(t *testing.T) {
	t.Parallel()
	r := scratch(t, "post.py", postage, "office.py", postOffice).python().recordCommand("python", "office.py")
	require.Contains(t, r.stderr, "Found nothing wrong")
	ask := func(flags ...string) string {
		return r.must(append([]string{rootline, "diagnose", r.path}, flags...)...)
	}

	bySymptom := ask("--symptom", "They wanted £12.49 to send my necklace!")
	assert.Regexp(t, `^PASSED GET /postage/3000/900\nIt fits the symptom by: 12.49\nThese words of the symptom matched nothing: .*necklace\n(?s:.*)\nSuspects[^\n]*\n  post.insured`,
		bySymptom)
	assert.Contains(t, ask("--bad", "3000/900", "--json"), `"suspects":[{"function":"post.insured"`)
	assert.Contains(t, ask("--symptom", "zebras"), "No scenario has any of the symptom's words")

	slow := ask("--bad", "/77/")
	assert.Contains(t, firstSuspect(slow), "customs")
	assert.Regexp(t, `extra-time: Of its 1\S*s, 1\S*s went into #\d+ itself`, slow)
	assert.NotContains(t, ask("--bad", "/77/", "--mute", "extra-time"), "extra-time")
	assert.Contains(t, r.run(rootline, "diagnose", r.path, "--mute", "none").stderr, `there is no rule "none"`)
}
