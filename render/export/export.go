// Package export writes a recording in the formats of other tools. Each holds one scenario in memory at a time.
package export

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// Options say what to export.
type Options struct {
	// Scenarios is nil for all.
	Scenarios []*trace.Scenario
	// Progress, if set, is told how many of the scenarios are done.
	Progress func(done, total int)
}

// chosen returns the scenarios to export.
func (o Options) chosen(r *trace.Recording) []*trace.Scenario {
	if o.Scenarios == nil {
		return r.Scenarios
	}
	return o.Scenarios
}

// each visits the chosen scenarios, and reports progress.
func (o Options) each(r *trace.Recording, visit func(*trace.Scenario) error) error {
	all := o.chosen(r)
	for i, s := range all {
		if o.Progress != nil {
			o.Progress(i, len(all))
		}
		if err := visit(s); err != nil {
			return err
		}
	}
	return nil
}

// JSONL writes one object for each span, as [render.JSONL] does.
func JSONL(w io.Writer, r *trace.Recording, o Options) error {
	narrowed := *r
	return o.each(r, func(s *trace.Scenario) error {
		narrowed.Scenarios = []*trace.Scenario{s}
		return render.JSONL(w, &narrowed)
	})
}

// A loadedScenario is a scenario with its spans in memory.
type loadedScenario struct {
	trace.Scenario
	*trace.Tree
	// lastSeen has the last moment at which each process was seen.
	lastSeen map[trace.ProcessID]time.Duration
}

// endOf returns a time that is not before a span's start. A span that was still running ends when its process was last seen.
func (s *loadedScenario) endOf(n trace.Node) time.Duration {
	if n.Ending() == trace.Running {
		return s.lastSeen[n.Process()]
	}
	return max(n.End(), n.Start())
}

// eachLoaded loads and visits the chosen scenarios, one at a time. It leaves out a process that only held its tests or its requests.
func (o Options) eachLoaded(r *trace.Recording, visit func(*loadedScenario) error) error {
	seen := map[trace.ProcessID]time.Duration{}
	for _, s := range r.Scenarios {
		seen[s.Process] = max(seen[s.Process], s.Start, s.End)
	}
	return o.each(r, func(s *trace.Scenario) error {
		tree, err := r.Tree(s.ID)
		if err != nil || tree.Len() == 0 && s.Kind == trace.Program && s.Outcome != trace.Failed {
			return err
		}
		for n := range tree.All() {
			seen[n.Process()] = max(seen[n.Process()], n.Start(), n.End())
		}
		one := &loadedScenario{*s, tree, seen}
		if one.End < one.Start {
			one.End = seen[s.Process]
		}
		return visit(one)
	})
}

// processLookup returns a function that finds a process by its ID. An ID that the catalog lacks gives the zero Process.
func processLookup(r *trace.Recording) func(trace.ProcessID) trace.Process {
	byID := map[trace.ProcessID]trace.Process{}
	for _, p := range r.Processes {
		byID[p.ID] = *p
	}
	return func(id trace.ProcessID) trace.Process { return byID[id] }
}

// endingNames has the JSONL export's words for the endings that are neither a return nor a throw.
var endingNames = map[trace.Ending]string{trace.Running: "running", trace.Abandoned: "abandoned", trace.Unseen: "unseen"}

// sourceLocation returns where a call's function is declared, or where an effect was asked for.
func sourceLocation(r *trace.Recording, n trace.Node) trace.Location {
	if n.Kind() != trace.Call && n.CallLine() != 0 && n.Parent().Valid() {
		return trace.Location{File: r.Function(n.Parent().Function()).File, Line: n.CallLine()}
	}
	return r.Function(n.Function()).Location
}

// foldedCalls returns how many calls beneath a span were only counted, and have no spans of their own.
func foldedCalls(n trace.Node) (calls int64) {
	for _, fold := range n.Folded() {
		calls += int64(fold.Calls)
	}
	return calls
}

// unquoted renders a value, but a string without its quotes.
func unquoted(v trace.Value) string {
	if v.Kind == trace.String && v.More == 0 {
		return v.Text
	}
	return v.String()
}

// shorten cuts a text to a number of characters.
func shorten(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-1]) + trace.Ellipsis
}

// oneLineTitle makes a statement or a message fit to be a name: one short line of printable text.
func oneLineTitle(text string) string {
	return shorten(trace.Printable(strings.Join(strings.Fields(text), " ")), 120)
}

// A stream writes a JSON document a piece at a time. It keeps the first error.
type stream struct {
	to      *bufio.Writer
	piece   bytes.Buffer
	encoder *json.Encoder
	// begun says that the open array has an item.
	begun bool
	err   error
}

func newStream(w io.Writer) *stream {
	s := &stream{to: bufio.NewWriterSize(w, 64<<10)}
	s.encoder = json.NewEncoder(&s.piece)
	s.encoder.SetEscapeHTML(false)
	return s
}

// write writes some of the document's own syntax, and then any values.
func (s *stream) write(syntax string, values ...any) {
	s.piece.Reset()
	s.piece.WriteString(syntax)
	for _, v := range values {
		if s.err == nil {
			s.err = s.encoder.Encode(v)
		}
	}
	if s.err == nil {
		_, s.err = s.to.Write(s.piece.Bytes())
	}
}

// writeItem writes the next item of the open array.
func (s *stream) writeItem(v any) {
	if s.begun {
		s.write(",", v)
	} else {
		s.write("", v)
	}
	s.begun = true
}

// close writes the document's last syntax, flushes, and returns the first error of any write.
func (s *stream) close(syntax string) error {
	s.write(syntax)
	if s.err != nil {
		return s.err
	}
	return s.to.Flush()
}
