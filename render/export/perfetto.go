package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// deepestSlice is the depth at which a recursion goes on in another track. Perfetto silently drops slices that lie too deep in one
// track.
const deepestSlice = 250

// Perfetto writes the JSON of the Trace Event Format, with a track for each thread and one for each process's scenarios.
func Perfetto(w io.Writer, r *trace.Recording, o Options) error {
	t := &timeline{stream: newStream(w), recording: r, rows: map[row][]*track{}, senders: map[trace.SpanID]slice{}}
	t.write(`{"displayTimeUnit":"ns","otherData":`, map[string]any{"command": strings.Join(r.Run.Command, " "), "start": r.Run.Start})
	t.write(`,"traceEvents":[`)
	for _, p := range r.Processes {
		// The program's own numbers may recur, after an exec or on another host.
		name := strings.TrimSpace(fmt.Sprintf("%s %s (PID %d)", p.Container, p.Program, p.PID))
		t.writeItem(traceEvent{Phase: "M", Name: "process_name", PID: p.ID, Args: map[string]any{"name": name}})
		t.lastTrack = max(t.lastTrack, int(p.ID))
	}
	if err := o.eachLoaded(r, t.add); err != nil {
		return err
	}
	for _, note := range r.Notes {
		if note.Kind == trace.Gap {
			t.writeItem(traceEvent{Phase: "i", Scope: "g", Category: "gap", Name: oneLineTitle(note.Text), Time: micros(max(note.Time, 0))})
		}
	}
	return t.close("]}\n")
}

// A traceEvent is one event of the Trace Event Format.
type traceEvent struct {
	Phase    string          `json:"ph"`
	Name     string          `json:"name"`
	Category string          `json:"cat,omitempty"`
	PID      trace.ProcessID `json:"pid"`
	TID      int             `json:"tid"`
	Time     micros          `json:"ts"`
	Duration *micros         `json:"dur,omitempty"`
	Scope    string          `json:"s,omitempty"`
	Flow     trace.SpanID    `json:"id,omitempty"`
	Binding  string          `json:"bp,omitempty"`
	Args     map[string]any  `json:"args,omitempty"`
}

// A micros is a duration that JSON shows in microseconds, to the nanosecond. It is never negative.
type micros time.Duration

func (m micros) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, "%d.%03d", m/1000, m%1000), nil
}

// A timeline writes the events of a recording, and lays its spans out on tracks.
type timeline struct {
	*stream
	recording *trace.Recording
	// rows has more than one track where slices overlap without nesting, as those of tasks and generators do.
	rows      map[row][]*track
	lastTrack int
	// senders has the requests that were sent outside any test, whose other ends are scenarios of their own.
	senders map[trace.SpanID]slice
}

// A row identifies the tracks of one thread, or else those of a process's scenarios.
type row struct {
	thread
	scenarios bool
}

// A track is one line of Perfetto's view, on which slices must nest.
type track struct {
	process trace.ProcessID
	id      int
	// taken has the outermost slices in the order of time.
	taken [][2]time.Duration
}

// A slice is a span's place on a track.
type slice struct {
	*track
	depth int
	start time.Duration
	// free is the end of the last slice that was put within it.
	free time.Duration
}

// allocateTrack reserves the time between start and end on the first track of a row that is free then. It adds a track if none is.
func (t *timeline) allocateTrack(in row, start, end time.Duration) *track {
	for _, one := range t.rows[in] {
		i := sort.Search(len(one.taken), func(i int) bool { return one.taken[i][1] > start })
		if i == len(one.taken) || one.taken[i][0] >= end {
			one.taken = slices.Insert(one.taken, i, [2]time.Duration{start, end})
			return one
		}
	}
	t.lastTrack++
	added := &track{process: in.process, id: t.lastTrack, taken: [][2]time.Duration{{start, end}}}
	name := fmt.Sprintf("thread %d", in.number)
	if in.scenarios {
		name = "scenarios"
	}
	t.rows[in] = append(t.rows[in], added)
	if len(t.rows[in]) > 1 {
		name += fmt.Sprintf(" (%d)", len(t.rows[in]))
	}
	t.writeItem(traceEvent{Phase: "M", Name: "thread_name", PID: in.process, TID: added.id, Args: map[string]any{"name": name}})
	return added
}

// event returns a trace event on this track. phase is the format's letter for the event's type, such as "X" for a slice.
func (on *track) event(phase, category, name string, at time.Duration) traceEvent {
	return traceEvent{Phase: phase, Category: category, Name: name, PID: on.process, TID: on.id, Time: micros(max(at, 0))}
}

// add writes a scenario's slices, with an arrow to each span that is on another track than its parent.
func (t *timeline) add(s *loadedScenario) error {
	if s.Kind != trace.Program || s.Outcome == trace.Failed {
		e := t.allocateTrack(row{thread{process: s.Process}, true}, s.Start, s.End).event("X", "scenario", oneLineTitle(s.Name), s.Start)
		e.Duration, e.Args = new(micros(s.End-s.Start)), map[string]any{"outcome": s.Outcome, "kind": s.Kind}
		if s.Outcome.HasFailure() {
			e.Name = "FAILED " + e.Name
		}
		if len(s.Failures) > 0 {
			e.Args["failure"] = s.Failures[0].Message
		}
		t.writeItem(e)
	}
	placed := make([]slice, s.Len())
	for n := range s.All() {
		own, parent := &placed[n.Order()], new(t.senders[n.ParentID()])
		if n.Parent().Valid() {
			parent = &placed[n.Parent().Order()]
		}
		*own = slice{start: n.Start(), free: n.Start()}
		sameThread := n.Parent().Valid() && n.Parent().Process() == n.Process() && n.Parent().Thread() == n.Thread()
		if sameThread && parent.free <= n.Start() && s.endOf(n) <= s.endOf(n.Parent()) && parent.depth < deepestSlice {
			own.track, own.depth, parent.free = parent.track, parent.depth+1, s.endOf(n)
		} else {
			own.track = t.allocateTrack(row{thread: thread{n.Process(), n.Thread()}}, n.Start(), s.endOf(n))
		}
		t.writeItem(t.eventOf(s, n, own.track))
		if parent.track != nil && parent.track != own.track && s.endOf(n) > n.Start() {
			// An arrow's end belongs to the innermost slice at its time, which for the parent is certain only at its start.
			from, to := parent.event("s", "cause", "cause", parent.start), own.event("f", "cause", "cause", n.Start())
			from.Flow, to.Flow, to.Binding = n.ID(), n.ID(), "e"
			t.writeItem(from)
			t.writeItem(to)
		}
		if kinds.IsOutgoing(n) && s.Kind == trace.Program {
			t.senders[n.ID()] = *own
		}
	}
	return t.err
}

// eventOf returns the slice for a span, or the instant event for a log line, with the span's values as its arguments.
func (t *timeline) eventOf(s *loadedScenario, n trace.Node, on *track) traceEvent {
	e := on.event("X", string(n.Kind()), oneLineTitle(cmp.Or(t.recording.Function(n.Function()).Short, n.Name())), n.Start())
	if kinds.IsLog(n) && s.endOf(n) == n.Start() {
		e.Phase, e.Scope = "i", "t"
	} else {
		e.Duration = new(micros(s.endOf(n) - n.Start()))
	}
	e.Args = map[string]any{"span": n.ID(), "scenario": s.Name}
	set := func(name, text string) {
		if text != "" {
			e.Args[name] = text
		}
	}
	if n.Name() != e.Name {
		set("name", n.Name())
	}
	set("source", sourceLocation(t.recording, n).Where())
	set("result", n.Result().String())
	set("ending", endingNames[n.Ending()])
	if n.HasError() {
		set("error", n.Error().String())
	}
	if n.HasCaught() {
		set("caught", n.Caught()[0].String())
	}
	if calls := foldedCalls(n); calls > 0 {
		e.Args["folded"] = calls
	}
	for group, fields := range map[string][]trace.Field{"arguments": n.Args(), "changed": n.Changed(), "attributes": n.Attributes()} {
		rendered := map[string]string{}
		for _, f := range fields {
			rendered[f.Name], e.Args[group] = f.Value.String(), rendered
		}
	}
	return e
}
