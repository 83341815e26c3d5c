package inside

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const (
	// maxPaths bounds the paths of one function that are kept ready.
	maxPaths     = 256
	maxFunctions = 1 << 24
)

// A function is one that the probe has defined, with what is needed to decode its calls.
type function struct {
	trace.Function
	handle event.Func
	yields bool
	// stepped says that a call of it has had a step.
	stepped bool
	// results has the names of its results, if it has several.
	results []string
	// edges are in the order of their bits, and paths is keyed by those.
	edges []trace.Edge
	paths map[string]*path
	// last and other are the two most recent paths, which spare most calls a look-up.
	last, other *path
}

// A path is a set of edges that calls of one function took. bits is the set as the probe sends it.
type path struct {
	bits  string
	edges []trace.Edge
	memo  event.PathMemo
}

// headingLines is how far above its first line of code a function's declaration is looked for.
const headingLines = 40

// defineFunction reads a function's definition, and passes it to the sink with its source.
func (p *process) defineFunction() {
	number := p.in.Uint()
	if number >= maxFunctions {
		p.in.Fail()
		return
	}
	f := &function{Function: trace.Function{Name: p.in.Text(), Short: p.in.Text(), Owner: p.in.Text()}, last: new(path), other: new(path)}
	file, first, last, flags := p.in.Text(), int(p.in.Uint()), int(p.in.Uint()), p.in.Uint()
	file = p.dialect.path(file)
	f.File = p.sources.Name(file)
	if _, entry, archived := strings.Cut(file, inArchive); archived {
		f.File = entry
	}
	f.Test, f.Once, f.yields = flags&batch.IsTest != 0, flags&batch.RunsOnce != 0, flags&batch.Yields != 0
	parameters, results, _ := strings.Cut(p.in.Text(), batch.BeforeResults)
	f.Line, f.Parameters = first, strings.Fields(parameters)
	for name := range strings.FieldsSeq(results) {
		f.results = append(f.results, strings.TrimPrefix(name, batch.Unnamed))
	}
	if p.dialect.Complete != nil {
		p.dialect.Complete(&f.Function)
	}
	if p.dialect.Declared != nil {
		p.dialect.Declared(&f.Function, p.sources.lines(file, "", max(first-headingLines, 1), first))
	}
	f.Zoomed = p.session.Zoom.Meet(&f.Function, cmp.Or(p.dialect.Stepless, "it ran, but its lines could not be followed"))
	if p.dialect.Extents != nil {
		first, last = p.sources.extents(file, p.dialect.Extents)(&f.Function, last)
	}
	source := p.sources.lines(file, p.in.Text(), first, last)
	f.handle = p.recorded().Function(event.Function{Function: f.Function, SourceLine: first, Source: source, Results: f.results, Cheap: true})
	p.functions = grown(p.functions, int(number))
	p.functions[number] = f
	p.muteIfWanted(int(number))
}

// function returns the function with a number, or nil if the probe has not defined that number.
func (p *process) function(number uint64) *function {
	if number < uint64(len(p.functions)) {
		return p.functions[number]
	}
	return nil
}

// defineEdge reads the edge that the next bit of a function's paths stands for.
func (p *process) defineEdge() {
	f, edge := p.function(p.in.Uint()), trace.Edge{From: int32(p.in.Int()), To: int32(p.in.Int())}
	if f == nil {
		p.in.Fail()
		return
	}
	f.edges = append(f.edges, edge)
}

// path returns the edges whose bits are set. Calls that took the same edges share one path.
func (f *function) path(set []byte) *path {
	if string(set) == f.last.bits {
		return f.last
	}
	if f.last, f.other = f.other, f.last; string(set) == f.last.bits {
		return f.last
	}
	if f.last = f.paths[string(set)]; f.last != nil {
		return f.last
	}
	f.last = &path{bits: string(set)}
	for i, eight := range set {
		for ; eight != 0; eight &= eight - 1 {
			if n := i*8 + bits.TrailingZeros8(eight); n < len(f.edges) {
				f.last.edges = append(f.last.edges, f.edges[n])
			}
		}
	}
	slices.SortFunc(f.last.edges, trace.Edge.Compare)
	if f.paths == nil || len(f.paths) >= maxPaths {
		f.paths = map[string]*path{}
	}
	f.paths[f.last.bits] = f.last
	return f.last
}
