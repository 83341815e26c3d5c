package golang

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// A test is a running test. It is known by the address of its testing.common, with which T, B and F begin.
type test struct {
	scenario  event.Scenario
	parent    *test
	goroutine *goroutine
	began     time.Duration
	// paused says that the test waits in t.Parallel for its turn.
	paused bool
	// explained says that the test has failed with a message.
	explained bool
}

// A message is the last thing that a goroutine logged to a test. It is a failure if Fail follows.
type message struct {
	test    *test
	failure trace.Failure
	stack   []trace.Frame
}

const testingCommon = "testing.common"

var testingHooks = []hook{
	{
		symbols:    []string{"testing.tRunner", "testing.fRunner"},
		args:       []hookValue{fieldsOf("t", 0, testingCommon, "name", "&parent", "?isSynctest")},
		entryFlags: bpf.SiteWait, enter: testBegan,
	},
	{
		symbols: []string{"testing.(*T).report", "testing.(*F).report"},
		args:    []hookValue{fieldsOf("t", 0, testingCommon, "failed", "skipped", "?isSynctest")},
		enter:   testEnded,
	},
	{symbols: []string{"testing.(*T).Parallel"}, awaits: true, enter: testPaused},
	{
		symbols: []string{
			"testing.(*common).Error", "testing.(*common).Errorf", "testing.(*common).Fatal", "testing.(*common).Fatalf",
			"runtime.preprintpanics",
		},
		enter: func(h *hit, _ trace.Value) { h.g.formatting = h.Depth },
	},
	{
		symbols: []string{"testing.(*common).log", "testing.(*common).logDepth"}, text: bpf.MaxBlock,
		args:       []hookValue{value("text", 1, gotype.String)},
		entryFlags: bpf.SiteBacktrace, enter: testLogged,
	},
	{
		// These functions work out the line that go test prints, with helpers skipped.
		symbols: []string{"testing.(*common).callSite", "testing.(*common).decorate"},
		results: []hookValue{value("prefix", 0, gotype.String)},
		leave:   testLocated,
	},
	{symbols: []string{"testing.(*common).Fail"}, entryFlags: bpf.SiteBacktrace, enter: testFailed},
	{
		symbols:    []string{"testing.runExample"},
		args:       []hookValue{value("name", 0, gotype.String)},
		results:    []hookValue{value("passed", 0, gotype.Bool)},
		entryFlags: bpf.SiteWait, awaits: true, enter: exampleBegan,
	},
	{
		symbols: []string{"testing.(*InternalExample).processRunResult"},
		args:    []hookValue{fieldsOf("example", 0, "testing.InternalExample", "Output"), value("got", 1, gotype.String)},
		enter:   exampleJudged,
	},
}

// beginTest begins the scenario of a test or an example, and makes it the goroutine's test. parent is nil except for a subtest.
func (h *hit) beginTest(name string, parent *test) *test {
	p := h.process
	under := p.sink.Root()
	if parent != nil {
		under = parent.scenario.Top()
	}
	var levels []string
	for level := range strings.SplitSeq(name, "/") {
		levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
	}
	suite := p.program.testPackage()
	h.g.test = &test{parent: parent, goroutine: h.g, began: h.at, scenario: under.Test(event.Test{
		Time: h.at, Name: name, Suite: suite, Runner: "go test", Selector: []string{"-run", strings.Join(levels, "/"), suite},
		RetryGroup: p.retryGroup,
	})}
	return h.g.test
}

// testBegan begins the scenario of the test that tRunner or fRunner is about to run, and registers the test by its address.
func testBegan(h *hit, args trace.Value) {
	t, tests, at := args.At("t"), h.process.tests, h.Memory.Register(0)
	parent := address(t.At("&parent"))
	switch {
	case parent == 0:
		// The testing package's own root.
		return
	case isTrue(t.At("isSynctest")):
		// A bubble stands for the test that opened it.
		if tests[parent] == nil {
			return
		}
		tests[at] = tests[parent]
	default:
		tests[at] = h.beginTest(t.At("name").Text, tests[parent])
		h.g.origin = h.g.test.scenario.Top()
	}
	began := tests[at]
	h.await(nil, func(trace.Value, event.End) {
		// The goroutine ends a little after the test, whose address may be in new use by then.
		if tests[at] == began {
			delete(tests, at)
		}
	})
}

// testEnded finishes a test's scenario as passed, failed or skipped, when package testing reports the test.
func testEnded(h *hit, args trace.Value) {
	t := h.process.tests[h.Memory.Register(0)]
	if t == nil || isTrue(args.At("t", "isSynctest")) {
		return
	}
	delete(h.process.tests, h.Memory.Register(0))
	outcome := trace.Passed
	switch failed, skipped := args.At("t", "failed"), args.At("t", "skipped"); {
	case isTrue(failed):
		outcome = trace.Failed
	case isTrue(skipped):
		outcome = trace.Skipped
	case failed.Kind != trace.Bool || skipped.Kind != trace.Bool:
		outcome = trace.Undetermined
	}
	t.scenario.Finish(h.at, outcome)
}

// testPaused marks a test as paused for as long as it waits in t.Parallel.
func testPaused(h *hit, _ trace.Value) {
	if t := h.process.tests[h.Memory.Register(0)]; t != nil {
		t.paused = true
		h.await(nil, func(trace.Value, event.End) { t.paused = false })
	}
}

// runningTests returns the tests that wait neither for their turn nor for a subtest.
func (p *process) runningTests() []*test {
	var running []*test
	for _, t := range p.tests {
		if !t.paused && !slices.Contains(running, t) {
			running = append(running, t)
		}
	}
	all := slices.Clone(running)
	running = slices.DeleteFunc(running, func(t *test) bool {
		return slices.ContainsFunc(all, func(other *test) bool { return other.parent == t })
	})
	slices.SortFunc(running, func(a, b *test) int { return cmp.Compare(a.began, b.began) })
	return running
}

// testLogged keeps a test's log message and its stack on the goroutine, in case Fail follows.
func testLogged(h *hit, args trace.Value) {
	h.begin()
	h.g.formatting = 0
	h.g.message = &message{
		test:    h.process.tests[h.Memory.Register(0)],
		failure: trace.Failure{Message: strings.TrimSpace(govalue.Message(args.At("text")))},
		stack:   h.stack(),
	}
}

var logPrefix = regexp.MustCompile(`^\s*(.+?):(\d+): `)

// testLocated gives the goroutine's last message the file and line that go test prints before it.
func testLocated(h *hit, results trace.Value) {
	m, match := h.g.message, logPrefix.FindStringSubmatch(results.At("prefix").Text)
	if m == nil || match == nil {
		return
	}
	line, _ := strconv.Atoi(match[2])
	m.failure.Location = trace.Location{File: match[1], Line: line}
	// The prefix has only the file's name.
	for _, frame := range m.stack {
		if frame.Line == line && path.Base(frame.File) == path.Base(match[1]) {
			m.failure.Location = frame.Location
			return
		}
	}
}

// testFailed records a call of Fail as a failure, with the goroutine's last message. It runs for a test, and then for each test around
// it. A benchmark is no scenario, so its failure goes to the rest of the process.
func testFailed(h *hit, _ trace.Value) {
	t, m := h.process.tests[h.Memory.Register(0)], h.g.message
	h.g.message = nil
	if m != nil && m.test != t {
		m = nil
	}
	stack := h.stack()
	if len(stack) > 1 && stack[0].Function == "testing.(*common).FailNow" {
		stack = stack[1:]
	}
	var failure *trace.Failure
	switch direct := len(stack) > 0 && !strings.HasPrefix(stack[0].Function, "testing."); {
	case direct && (m != nil || t == nil || !t.explained):
		failure = &trace.Failure{Message: "failed with no message", Location: h.process.firstInScope(stack)}
		if m != nil {
			failure.Message = "failed after logging: " + m.failure.Message
		}
	case m != nil:
		failure = &m.failure
	}

	running := h.g.current()
	if failure != nil {
		failure.Time = h.at
	}
	if t != nil {
		t.explained = t.explained || failure != nil
		t.scenario.Fail(failure, running)
	} else if failure != nil {
		running.Scenario().Fail(failure, running)
	}
}

// exampleBegan begins the scenario of an Example function, and finishes it as passed or failed when the example returns.
func exampleBegan(h *hit, args trace.Value) {
	g, t := h.g, h.beginTest(args.At("name").Text, nil)
	h.await(t.scenario.Top(), func(results trace.Value, end event.End) {
		switch g.test = nil; {
		case end.Ending != trace.Returned:
		case isTrue(results.At("passed")):
			t.scenario.Finish(end.Time, trace.Passed)
		default:
			if g.message != nil {
				t.scenario.Fail(&g.message.failure, nil)
			}
			t.scenario.Finish(end.Time, trace.Failed)
		}
	})
}

// exampleJudged keeps an example's actual and expected output on the goroutine, as the message for its failure if it fails.
func exampleJudged(h *hit, args trace.Value) {
	got, want := args.At("got"), args.At("example", "Output")
	got.Text, want.Text = strings.TrimSpace(got.Text), strings.TrimSpace(want.Text)
	h.g.message = &message{failure: trace.Failure{
		Time: h.at, Message: fmt.Sprintf("got %s, want %s", got, want), Actual: got, Expected: want,
	}}
}
