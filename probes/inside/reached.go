package inside

import (
	"slices"
	"strconv"

	"github.com/rootline/rootline/trace"
)

// readReached reads the line that an open call was at when its process was interrupted.
func (p *process) readReached() {
	p.interrupted = true
	p.readSpan().reach(int(p.in.Uint()))
}

// reach stores, as an attribute, the line that an open call was at when its process was interrupted or ended. A later line replaces an
// earlier one.
func (s *span) reach(line int) {
	if s.open && s.function != nil {
		s.attributes = append(slices.DeleteFunc(s.attributes, func(f trace.Field) bool { return f.Name == trace.Reached }),
			trace.Field{Name: trace.Reached, Value: trace.Value{Kind: trace.Number, Text: strconv.Itoa(line)}})
	}
}

// readLines reads the current line of each open call from the region of a process that has ended. It does nothing if the process
// still runs or lost its last records, since later calls may then have taken the same slots.
func (p *process) readLines() {
	if p.in.Failed() || p.stream.region.Stalled() || !p.stream.isAbandoned() {
		return
	}
	for slot := range p.spans {
		if line := p.stream.region.Line(slot); line != 0 {
			p.spans[slot].reach(line)
		}
	}
}
