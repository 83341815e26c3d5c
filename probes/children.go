package probes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Children is told of the programs that a run starts. It adds a note for each program that runs the project's code without a probe.
// It may be told of one program several times. A nil Children does nothing.
type Children struct {
	scope      *project.Scope
	sink       event.Sink
	inspecting sync.WaitGroup

	// mu guards the fields below.
	mu      sync.Mutex
	probes  []Probe
	closed  bool
	parents map[int]int
	// retriers has the processes that run failed tests again, each in a new process.
	retriers map[int]bool
	expected map[int]expectation
	told     map[string]bool
}

// An expectation is the note that a process gets if heard still returns false at the end of the run.
type expectation struct {
	text  string
	heard func() bool
}

// NewChildren returns a Children that has no probes yet.
func NewChildren(scope *project.Scope, sink event.Sink) *Children {
	return &Children{
		scope: scope, sink: sink,
		parents: map[int]int{}, retriers: map[int]bool{}, expected: map[int]expectation{}, told: map[string]bool{},
	}
}

// Serve sets the probes that are asked about each child.
func (c *Children) Serve(probes []Probe) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.probes = probes
}

// Started inspects a child in the background. It returns as soon as the executable is open, after which the file may be removed.
func (c *Children) Started(child target.Child) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	child.Open()
	c.parents[child.PID] = child.Parent
	if child.Args != nil {
		c.retriers[child.PID] = isRetrier(child)
	}
	probes := c.probes
	c.inspecting.Go(func() {
		defer child.Program.Close()
		if !slices.ContainsFunc(probes, func(p Probe) bool { return p.Notice(child) }) {
			c.noteMissed(unsupportedProgram(child, c.scope.Project))
		}
	})
}

// noteMissed adds a note that a program went unrecorded, unless the text is empty or has been noted before.
func (c *Children) noteMissed(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text != "" && !c.told[text] {
		c.told[text] = true
		c.sink.Note(trace.Note{Kind: trace.Missed, Text: text})
	}
}

// Expect has a note say that a process was missed, unless heard is true by the time of Close. An earlier text for the process
// stands unless replace is set.
func (c *Children) Expect(pid int, text string, replace bool, heard func() bool) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.expected[pid]; replace || !known {
		c.expected[pid] = expectation{text, heard}
	}
}

// Close waits for the inspections, and adds a note for each expected process that never loaded its probe. Call it after the probes have
// closed, since their last events may tell of children too.
func (c *Children) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.inspecting.Wait()
	for _, pid := range slices.Sorted(maps.Keys(c.expected)) {
		if expected := c.expected[pid]; !expected.heard() {
			c.noteMissed(expected.text)
		}
	}
}

// isRetrier reports whether a child runs failed tests again in new processes.
func isRetrier(child target.Child) bool {
	return child.Name() == "gotestsum" && slices.ContainsFunc(child.Args, func(arg string) bool {
		name, attempts, _ := strings.Cut(arg, "=")
		return name == "--rerun-fails" && attempts != "0"
	})
}

// RetryGroup returns the [event.Test.RetryGroup] of a go test's child, given the ID of the go command.
func (c *Children) RetryGroup(goCommand int) string {
	if c == nil {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if runner := c.parents[goCommand]; c.retriers[runner] {
		return fmt.Sprint("process ", runner)
	}
	return ""
}
