package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"
)

// ShardsSection names the [Section] of a merged recording that lists the name, the run and the exit of each [Shard].
const ShardsSection = "shards"

// Shard is one of the recordings that [Merge] joins.
type Shard struct {
	// Name is for messages.
	Name string
	*Recording
}

// A listedShard is one item of the [ShardsSection].
type listedShard struct {
	Name string `json:"name"`
	Run  Run    `json:"run"`
	Exit *Exit  `json:"exit,omitempty"`
}

// runs returns the recording's own [Run], and those of any recordings that were merged into it.
func (r *Recording) runs() []Run {
	runs := []Run{r.Run}
	for _, section := range r.Sections {
		var list []listedShard
		if section.Name == ShardsSection && json.Unmarshal(section.Data, &list) == nil {
			for _, listed := range list {
				runs = append(runs, listed.Run)
			}
		}
	}
	return runs
}

// pidStride is above any PID of Linux, so that one with a multiple of it added can still be read.
const pidStride = 10_000_000

// A shard is a [Shard] with the offsets and tables that turn its IDs and times into those of the merged recording.
type shard struct {
	Shard
	delay       time.Duration
	pidOffset   int
	spanOffset  SpanID
	processIDs  map[ProcessID]ProcessID
	functionIDs map[FunctionID]FunctionID
	scenarioIDs map[ScenarioID]ScenarioID
}

// Merge writes several recordings as one, in which a function that they share has one ID and all times are on the clock
// of the earliest. Progress, if not nil, is told how many of the scenarios are done.
func Merge(to io.Writer, recordings []Shard, progress func(done, total int)) error {
	shards, run, err := alignShards(recordings)
	if err != nil {
		return err
	}
	w, exit := NewWriter(to, run), mergedExit(shards)
	mergeProcesses(w, shards)
	mergeFunctions(w, shards)
	total := numberScenarios(shards)
	if err := mergeRemarks(w, shards); err != nil {
		return err
	}
	var last SpanID
	spans, done := w.NewSpanWriter(), 0
	for _, from := range shards {
		from.spanOffset = last
		for _, s := range slices.Concat(from.Scenarios, from.Samples) {
			w.Add(Entry{Scenario: from.scenario(*s, exit, &last)})
			if err := cmp.Or(from.copySpans(spans, s.ID, &last), from.copyCoverage(w, s.ID)); err != nil {
				return fmt.Errorf("%s: %w", from.Name, err)
			}
			if w.out.err != nil {
				return w.out.err
			}
			if done++; progress != nil {
				progress(done, total)
			}
		}
	}
	spans.Flush()
	// The exit says that all before it is there.
	if err := w.Flush(); err != nil || exit == nil {
		return err
	}
	w.Add(Entry{Exit: exit})
	return w.Flush()
}

// alignShards sets the shards on one clock, and returns the run that stands for all.
func alignShards(recordings []Shard) (shards []*shard, run Run, err error) {
	if len(recordings) == 0 {
		return nil, run, errors.New("there is no recording to merge")
	}
	run = recordings[0].Run
	holders := map[string]int{}
	for i, r := range recordings {
		if r.Damage != nil {
			return nil, run, fmt.Errorf("%s: %w", r.Name, r.Damage)
		}
		for _, held := range r.runs() {
			key := fmt.Sprint(held.Start.UnixNano(), held.Command)
			if other, seen := holders[key]; seen && other != i {
				return nil, run, fmt.Errorf("%s and %s hold the same run, whose tests would count twice", recordings[other].Name, r.Name)
			}
			holders[key] = i
		}
		if r.Run.Start.Before(run.Start) {
			run.Start = r.Run.Start
		}
		run.Include = slices.Compact(slices.Sorted(slices.Values(slices.Concat(run.Include, r.Run.Include))))
	}
	for _, r := range recordings {
		shards = append(shards, &shard{
			Shard: r, delay: r.Run.Start.Sub(run.Start),
			processIDs: map[ProcessID]ProcessID{}, functionIDs: map[FunctionID]FunctionID{}, scenarioIDs: map[ScenarioID]ScenarioID{},
		})
	}
	return shards, run, nil
}

// mergedExit has the last end and the first code that is not zero. It is nil if a shard did not end.
func mergedExit(shards []*shard) *Exit {
	exit := new(Exit)
	for _, from := range shards {
		if from.Exit == nil {
			return nil
		}
		exit.Time, exit.Code = max(exit.Time, from.Exit.Time+from.delay), cmp.Or(exit.Code, from.Exit.Code)
	}
	return exit
}

// shiftUnlessZero adds an offset to an ID or a time, but keeps zero, which stands for none.
func shiftUnlessZero[T ~int | ~int64 | ~uint64](value, by T) T {
	if value == 0 {
		return 0
	}
	return value + by
}

// mergeProcesses writes the processes of all shards under new IDs, and shifts the PIDs of a shard where they clash. Like machines give
// out like numbers, and a process would seem to be the child of another shard's.
func mergeProcesses(w *Writer, shards []*shard) {
	var last ProcessID
	taken, highest := map[int]bool{}, 0
	for _, from := range shards {
		if slices.ContainsFunc(from.Processes, func(p *Process) bool { return taken[p.PID] || taken[p.ParentPID] }) {
			from.pidOffset = (highest/pidStride + 1) * pidStride
		}
		for _, old := range from.Processes {
			last++
			p := *old
			p.ID, p.Start, from.processIDs[old.ID] = last, p.Start+from.delay, last
			p.PID, p.ParentPID = shiftUnlessZero(p.PID, from.pidOffset), shiftUnlessZero(p.ParentPID, from.pidOffset)
			taken[p.PID], taken[p.ParentPID], highest = p.PID != 0, p.ParentPID != 0, max(highest, p.PID, p.ParentPID)
			w.Add(Entry{Process: &p})
		}
	}
}

// mergeFunctions writes the functions and sources of all shards under new IDs. Two functions become one if they have the same name, place
// and text. Paths through different texts cannot be compared, and a note says if there are any.
func mergeFunctions(w *Writer, shards []*shard) {
	type key struct {
		name string
		Location
	}
	type known struct {
		Function
		source *Source
		// user is the last shard that had it. Two functions of one shard stay two.
		user *shard
	}
	var all []*known
	var differing []string
	byKey := map[key][]*known{}
	for _, from := range shards {
		for _, f := range from.Functions() {
			k, source := key{f.Name, f.Location}, from.Source(f.ID)
			if path.IsAbs(k.File) {
				// Each machine may have a library in another folder.
				k.File = path.Base(k.File)
			}
			others := slices.DeleteFunc(slices.Clone(byKey[k]), func(other *known) bool { return other.user == from })
			i := slices.IndexFunc(others, func(other *known) bool {
				sameText := source == nil || other.source == nil || slices.EqualFunc(source.Lines, other.source.Lines, SameButSecrets)
				return sameText && (f.Parameters == nil || other.Parameters == nil || slices.Equal(f.Parameters, other.Parameters))
			})
			if i < 0 {
				if len(others) > 0 {
					differing = append(differing, f.Name)
				}
				added := &known{Function: *f}
				added.ID = FunctionID(len(all) + 1)
				all, byKey[k], others, i = append(all, added), append(byKey[k], added), []*known{added}, 0
			}
			same := others[i]
			same.user, same.source, same.Zoomed = from, cmp.Or(same.source, source), same.Zoomed || f.Zoomed
			if same.Parameters == nil {
				same.Parameters = f.Parameters
			}
			if f.Blind == "" {
				same.Blind = ""
			}
			from.functionIDs[f.ID] = same.ID
		}
	}
	for _, f := range all {
		if w.Add(Entry{Function: &f.Function}); f.source != nil {
			w.Add(Entry{Source: &Source{Function: f.ID, Line: f.source.Line, Lines: f.source.Lines}})
		}
	}
	if differing != nil {
		w.Add(Entry{Note: &Note{Kind: Limit, Text: "the merged recordings are not all of the same code, as " + differing[0] +
			" shows; each version of a function is compared only with itself"}})
	}
}

// numberScenarios gives the scenarios of all shards new IDs in the order in which they began, but keeps each shard's own order, which has
// a parent first. It returns their count.
func numberScenarios(shards []*shard) int {
	type place struct {
		*shard
		id    ScenarioID
		start time.Duration
	}
	var places []place
	for _, from := range shards {
		own := slices.Concat(from.Scenarios, from.Samples)
		slices.SortFunc(own, func(a, b *Scenario) int { return cmp.Compare(a.ID, b.ID) })
		var start time.Duration
		for _, s := range own {
			start = max(start, s.Start+from.delay)
			places = append(places, place{from, s.ID, start})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.start, b.start) })
	for i, p := range places {
		p.scenarioIDs[p.id] = ScenarioID(i + 1)
	}
	return len(places)
}

// mergeRemarks carries over the notes, the sections and the counts of what was dropped, and writes the [ShardsSection].
func mergeRemarks(w *Writer, shards []*shard) error {
	var list []listedShard
	var dropped Dropped
	toldBy := map[Note]*shard{}
	for _, from := range shards {
		for _, note := range from.Notes {
			note.Time, note.Until = shiftUnlessZero(note.Time, from.delay), shiftUnlessZero(note.Until, from.delay)
			note.Function = from.functionIDs[note.Function]
			// What holds for every shard is said once.
			gist := Note{Kind: note.Kind, Text: note.Text, Function: note.Function, Package: note.Package}
			if toldBy[gist] = cmp.Or(toldBy[gist], from); toldBy[gist] == from || note.Kind == Gap || note.Kind == Muted || note.Kind == Throttled {
				note.Process = from.processIDs[note.Process]
				w.Add(Entry{Note: &note})
			}
		}
		if from.Exit == nil {
			w.Add(Entry{Note: &Note{Kind: Gap, Text: from.Name + " was merged without its end"}})
		}
		for i := range from.Sections {
			w.Add(Entry{Section: &from.Sections[i]})
		}
		dropped.Unwanted += from.Dropped.Unwanted
		dropped.Passed += from.Dropped.Passed
		dropped.Failed += from.Dropped.Failed
		dropped.Other += from.Dropped.Other
		list = append(list, listedShard{from.Name, from.Run, from.Exit})
	}
	if dropped != (Dropped{}) {
		w.Add(Entry{Dropped: &dropped})
	}
	data, err := json.Marshal(list)
	w.Add(Entry{Section: &Section{Name: ShardsSection, Data: data}})
	return err
}

// span returns a span's new ID, and keeps last the highest that was given.
func (from *shard) span(id SpanID, last *SpanID) SpanID {
	id = shiftUnlessZero(id, from.spanOffset)
	*last = max(*last, id)
	return id
}

// scenario returns a copy of a scenario with the merged recording's IDs and times. A process that failed only by its exit status may
// become a pass.
func (from *shard) scenario(s Scenario, merged *Exit, last *SpanID) *Scenario {
	s.ID, s.Parent, s.Process = from.scenarioIDs[s.ID], from.scenarioIDs[s.Parent], from.processIDs[s.Process]
	s.Start, s.End, s.Failures = s.Start+from.delay, shiftUnlessZero(s.End, from.delay), slices.Clone(s.Failures)
	crashed := false
	for i := range s.Failures {
		f := &s.Failures[i]
		f.Time, f.Span, crashed = shiftUnlessZero(f.Time, from.delay), from.span(f.Span, last), crashed || f.Error != nil
	}
	// A program's exit status is no failure where the command around it succeeded, which the merged exit may no longer say.
	if s.Kind == Program && s.Outcome == Failed && !crashed && from.Exit != nil && from.Exit.Code == 0 && (merged == nil || merged.Code != 0) {
		s.Outcome = Passed
	}
	return &s
}

// copySpans writes a scenario's spans with the merged recording's IDs and times.
func (from *shard) copySpans(w *SpanWriter, scenario ScenarioID, last *SpanID) error {
	tree, err := from.Tree(scenario)
	if err != nil {
		return err
	}
	for n := range tree.All() {
		s, f := n.Span(), from.Function(n.Function())
		if s.Kind == Call && s.Name == f.Name {
			s.Name = ""
		}
		// A reader gives an argument the name of its parameter.
		for i := range min(len(s.Args), len(f.Parameters)) {
			if s.Args[i].Name == f.Parameters[i] {
				s.Args[i].Name = ""
			}
		}
		s.ID, s.Parent = from.span(s.ID, last), from.span(s.Parent, last)
		s.Scenario, s.Process, s.Function = from.scenarioIDs[scenario], from.processIDs[s.Process], from.functionIDs[s.Function]
		s.Start, s.End = s.Start+from.delay, s.End+from.delay
		for i := range s.Folded {
			s.Folded[i].Function = from.functionIDs[s.Folded[i].Function]
		}
		for i := range s.Links {
			s.Links[i] = from.span(s.Links[i], last)
		}
		w.Span(s)
	}
	return nil
}

func (from *shard) copyCoverage(w *Writer, scenario ScenarioID) error {
	records, err := from.Coverage(scenario)
	for _, c := range records {
		c.Function = from.functionIDs[c.Function]
		w.Coverage(from.scenarioIDs[scenario], &c)
	}
	return err
}
