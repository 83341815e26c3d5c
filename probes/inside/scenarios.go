package inside

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxThrows bounds the exceptions that are remembered in case a runner reports one.
const maxThrows = 256

// checks remembers the recent exceptions and the last comparison, which complete a failure when the test runner reports it.
type checks struct {
	throws           map[uint64]throw
	actual, expected *value
}

// A throw is the outermost call that an exception has ended so far, and the time at which it ended the first.
type throw struct {
	raised
	span  event.Span
	time  time.Duration
	depth int
}

// threw remembers that an exception has ended a call, so that a failure which is reported later can point to that call.
func (c *checks) threw(r raised, s *span, at time.Duration) {
	if earlier := c.throws[r.identity]; r.is(earlier.raised) && len(r.Stack) >= len(earlier.Stack) && s.depth < earlier.depth {
		at = earlier.time
	}
	if c.throws == nil || len(c.throws) >= maxThrows {
		c.throws = map[uint64]throw{}
	}
	c.throws[r.identity], s.cited = throw{r, s.handle, at, s.depth}, true
}

// beginTest reads the start of a top-level test.
func (p *process) beginTest() {
	s := p.vacate(p.in.Uint())
	test := event.Test{Time: p.now(), Name: p.in.Text(), Suite: p.in.Text(), Runner: p.in.Text(), Selector: []string{p.in.Text()}}
	test.RetryGroup = p.retryGroup
	s.test, p.checks = p.recorded().Root().Test(test), checks{}
	s.handle, s.inTest = s.test.Top(), true
}

// beginCase reads the start of a test that may be within another, and begins its scenario.
func (p *process) beginCase() {
	s := p.vacate(p.in.Uint())
	parent, test := p.readSpan(), event.Test{Time: p.now(), Name: p.in.Text(), Suite: p.in.Text(), Runner: p.in.Text()}
	for _, word := range p.readValue().decoded().Items {
		test.Selector = append(test.Selector, word.Value.Text)
	}
	test.RetryGroup = p.retryGroup
	s.test = parent.handle.Test(test)
	s.handle, s.inTest = s.test.Top(), true
}

// location reads a line number, and returns it with the given file. If the file is "", it uses that of the function of the call within.
func (p *process) location(file string, within *span) trace.Location {
	line := int(p.in.Uint())
	switch {
	case file != "":
		return trace.Location{File: p.relative(file), Line: line}
	case within.function != nil:
		return trace.Location{File: within.function.File, Line: line}
	}
	return trace.Location{}
}

// readFailureMessage reads a failure that a test reported with a message or after a comparison. With neither, it only marks the
// test as failed.
func (p *process) readFailureMessage() {
	scenario, running := p.readSpan().handle.Scenario(), p.readSpan()
	failure := &trace.Failure{Time: p.now(), Location: p.location(p.in.Text(), running), Message: p.in.Text()}
	if c := &p.checks; c.actual != nil {
		failure.Actual, failure.Expected, c.actual, c.expected = c.actual.decoded(), c.expected.decoded(), nil, nil
		failure.Message = fmt.Sprintf("got %s, want %s", failure.Actual, failure.Expected)
	} else if failure.Message == "" {
		failure = nil
	}
	scenario.Fail(failure, running.handle)
}

// readCrash reads the error that ends the process, and fails a scenario that raised it or was merely running.
func (p *process) readCrash() {
	scenario, running := p.readSpan().handle.Scenario(), p.readSpan()
	failure := trace.Failure{Time: p.now(), Location: p.location(p.in.Text(), new(span))}
	thrown, own := p.readThrown(), p.in.Uint() != 0
	if thrown == nil {
		return
	}
	if failure.Message = p.dialect.headline(thrown.Error); own {
		failure.Error = &thrown.Error
	}
	if thrown.Type == trace.DataRace {
		failure.Location = p.innermostRecorded(thrown.Stack)
	}
	scenario.Fail(&failure, running.handle)
}

// innermostRecorded returns the place of a stack's innermost frame in a recorded function, or else that of its innermost frame.
func (p *process) innermostRecorded(stack []trace.Frame) trace.Location {
	if len(stack) == 0 {
		return trace.Location{}
	}
	at := slices.IndexFunc(stack, func(frame trace.Frame) bool {
		return slices.ContainsFunc(p.functions, func(f *function) bool { return f != nil && f.Name == frame.Function })
	})
	return stack[max(at, 0)].Location
}

// readExitRequest reads the program's request to exit, and keeps the code and the call that made it. A code other than zero fails the
// test that made the request.
func (p *process) readExitRequest() {
	code, by := int(p.in.Int()), p.readSpan()
	p.status, by.cited = &event.Status{Code: code, By: by.handle, Location: p.location("", by)}, true
	if code != 0 && by.inTest {
		failure := trace.Failure{Time: p.now(), Message: fmt.Sprintf("exit status %d", code), Location: p.status.Location}
		by.handle.Scenario().Fail(&failure, by.handle)
	}
}

// readComparison reads the two values of a failed comparison, and keeps them for the failure that follows.
func (p *process) readComparison() { p.checks.actual, p.checks.expected = p.readValue(), p.readValue() }

// readVerdict reads a test's outcome, and ends the test with it or corrects an earlier outcome.
func (p *process) readVerdict() {
	if s, outcome := p.readSpan(), trace.Outcome(p.in.Text()); s.test != nil {
		s.test.Judge(p.now(), outcome)
		p.aborted = p.interrupted && outcome == trace.Unfinished
		p.interrupted = false
	}
}

// readFailureException reads a failure that a test runner reported as an exception, and fails the scenario.
func (p *process) readFailureException() {
	scenario := p.readSpan().handle.Scenario()
	failure := trace.Failure{Time: p.now(), Message: p.in.Text()}
	r, isCheck := raised{p.readThrown(), p.in.Uint()}, p.in.Uint() != 0
	var running event.Span
	if r.Thrown != nil {
		if last := p.checks.throws[r.identity]; r.is(last.raised) {
			running, failure.Time = last.span, last.time
		}
		p.explain(&failure, r.Thrown, isCheck)
	}
	p.checks.actual, p.checks.expected = nil, nil
	scenario.Fail(&failure, running)
}

// explain fills in a failure from its exception. A failed assertion counts as an error only if it is in the code under test.
func (p *process) explain(failure *trace.Failure, thrown *batch.Thrown, isCheck bool) {
	at := slices.IndexFunc(thrown.Functions, func(number int) bool { return p.function(uint64(number)) != nil })
	if len(thrown.Stack) > 0 {
		failure.Location = thrown.Stack[max(at, 0)].Location
	}
	if isCheck && (at < 0 || p.function(uint64(thrown.Functions[at])).Test) {
		failure.Message = cmp.Or(thrown.Message, thrown.Type)
		failure.Actual, failure.Expected = p.checks.actual.decoded(), p.checks.expected.decoded()
	} else if failure.Error, failure.Message = &thrown.Error, thrown.String(); thrown.Message == "" {
		failure.Message = thrown.Type
	}
}
