package testing

import (
	"runtime"
	"strings"
	"unsafe"
)

// An rlTest is the probe's state for a test. The weaver adds it as a field of common.
type rlTest struct {
	span, running unsafe.Pointer
	// explained says that the test has failed with a message.
	explained bool
}

// An rlMessage is the last thing that a goroutine logged to a test. It is a failure if Fail follows.
type rlMessage struct {
	test       *rlTest
	text, file string
	line       int
}

// rlBegin begins the scenario of a test or an example.
func rlBegin(name string, parent *rlTest) *rlTest {
	if parent == nil {
		parent = new(rlTest)
	}
	var quoted strings.Builder
	for _, r := range name {
		if strings.ContainsRune(`\.+*?()|[]{}^$`, r) {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
	}
	pattern := "^" + strings.ReplaceAll(quoted.String(), "/", "$/^") + "$"
	suite := strings.TrimSuffix(rlProgram(), ".test")
	span := rlSend(rlRecordCase, rlNew, parent.span, name, suite, "go test", []string{"-run", pattern, suite})
	return &rlTest{span: span, running: rlTestBegan(span, parent.running)}
}

// rlBegan begins the scenario of the test that is about to run, and makes it the goroutine's context.
func (c *common) rlBegan() {
	switch {
	case c.parent == nil || !rlIsOn():
		// The testing package's own root is no test.
	case c.isSynctest:
		// A bubble stands for the test that opened it.
		c.rootline = c.parent.rootline
	default:
		c.rootline = rlBegin(c.name, c.parent.rootline)
		rlPushContext(c.rootline.span)
	}
}

// rlEnded ends the test's scenario, when this package reports the test.
func (c *common) rlEnded() {
	if t := c.rootline; t != nil && !c.isSynctest {
		c.rootline = nil
		t.end(c.failed, c.skipped)
	}
}

// end sends the test's outcome, and removes it from the running tests.
func (t *rlTest) end(failed, skipped bool) {
	outcome := "passed"
	if failed {
		outcome = "failed"
	} else if skipped {
		outcome = "skipped"
	}
	rlSend(rlRecordVerdict, t.span, outcome)
	rlTestEnded(t.running)
}

// rlPause notes that the test begins or ends its wait in t.Parallel.
func (c *common) rlPause(paused bool) {
	if c.rootline != nil {
		rlTestPaused(c.rootline.running, paused)
	}
}

// rlLogged keeps a message that was logged to the test on the goroutine, in case Fail follows.
func (c *common) rlLogged(text string) {
	if rlIsOn() {
		rlSetLocal(rlLocalMessage, &rlMessage{test: c.rootline, text: strings.TrimSpace(text)})
	}
}

// rlLocated notes the line that go test prints for a message, with helpers skipped.
func rlLocated(frame runtime.Frame) {
	if m, _ := rlLocal(rlLocalMessage).(*rlMessage); m != nil && m.file == "" {
		m.file, m.line = frame.File, frame.Line
	}
}

// rlFailed records a call of Fail as a failure, with the goroutine's last message or the data race. It runs for a test, and then for each
// test around it. A benchmark is no scenario, so its failure goes to the rest of the process.
func (c *common) rlFailed() {
	// A test of a helper function may pass it a T that the test has made itself.
	if !rlIsOn() || c.w == nil && c.parent == nil {
		return
	}
	t := c.rootline
	m, _ := rlLocal(rlLocalMessage).(*rlMessage)
	rlSetLocal(rlLocalMessage, nil)
	if m == nil || m.test != t {
		m = new(rlMessage)
	}
	if t != nil && m.text == "race detected during execution of test" && rlSendRace(t.span) {
		t.explained = true
		return
	}
	var span, line any = rlHere, m.line
	if t != nil {
		span = t.span
	}
	if rlCalledByTest() && (m.text != "" || t == nil || !t.explained) {
		m.file, line = "", rlLine
		if m.text == "" {
			m.text = "failed with no message"
		} else {
			m.text = "failed after logging: " + m.text
		}
	} else if m.text == "" && m.file != "" {
		m.text = "failed with no message"
	}
	if t != nil {
		t.explained = t.explained || m.text != ""
	}
	if t != nil || m.text != "" {
		rlSend(rlRecordFailure, span, rlHere, m.file, line, m.text)
	}
}

// rlCalledByTest reports whether Fail or FailNow was called from outside this package.
func rlCalledByTest() bool {
	var stack [2]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(4, stack[:])])
	caller, _ := frames.Next()
	if caller.Function == "testing.(*common).FailNow" {
		caller, _ = frames.Next()
	}
	return !strings.HasPrefix(caller.Function, "testing.")
}

// An rlExample is a running example, with what rlPopContext needs at its end.
type rlExample struct {
	*rlTest
	outer        unsafe.Pointer
	contextDepth int
}

// rlExampleBegan begins the scenario of an Example function, and makes it the goroutine's context.
func rlExampleBegan(name string) {
	if rlIsOn() {
		e := rlExample{rlTest: rlBegin(name, nil)}
		e.outer, e.contextDepth = rlPushContext(e.span)
		rlSetLocal(rlLocalTest, e)
	}
}

// rlExampleEnded ends an example's scenario, with its actual and expected output if it failed. It is called only if the example has
// neither panicked nor ended its goroutine.
func rlExampleEnded(passed bool, got, want string) {
	e, _ := rlLocal(rlLocalTest).(rlExample)
	rlSetLocal(rlLocalTest, nil)
	if e.rlTest == nil {
		return
	}
	if !passed {
		rlSend(rlRecordCompare, got, want)
		rlSend(rlRecordFailure, e.span, e.span, "", 0, "")
	}
	rlPopContext(e.outer, e.contextDepth)
	e.end(!passed, false)
}
