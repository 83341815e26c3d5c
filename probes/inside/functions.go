package inside

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxPaths bounds the paths of one function that are kept ready.
const maxPaths = 256

type function struct {
	trace.Function
	handle     event.Func
	parameters []string
	yields     bool
	// edges are in the order of their bits, and paths is keyed by those.
	edges    []trace.Edge
	paths    map[string][]trace.Edge
	lastBits string
	lastPath []trace.Edge
}

func (p *process) defineFunction() {
	number := p.in.Uint()
	f := &function{Function: trace.Function{Name: p.in.Text(), Short: p.in.Text(), Owner: p.in.Text()}, paths: map[string][]trace.Edge{}}
	path, first, last, flags := p.in.Text(), int(p.in.Uint()), int(p.in.Uint()), p.in.Uint()
	f.File, _ = p.session.Scope.Relative(path)
	f.Line, f.Test, f.yields, f.parameters = first, flags&batch.IsTest != 0, flags&batch.Yields != 0, strings.Fields(p.in.Text())
	source := p.sources.lines(path, p.in.Text(), first, last)
	f.handle = p.recorded().Function(event.Function{Function: f.Function, SourceLine: first, Source: source, Cheap: true})
	p.functions[number] = f
}

func (p *process) defineEdge() {
	f, edge := p.functions[p.in.Uint()], trace.Edge{From: int32(p.in.Int()), To: int32(p.in.Int())}
	if f == nil {
		p.in.Fail()
		return
	}
	f.edges = append(f.edges, edge)
}

// path returns the edges whose bits are set. Calls that went the same way get the same slice.
func (f *function) path(set []byte) []trace.Edge {
	if string(set) == f.lastBits {
		return f.lastPath
	}
	path, known := f.paths[string(set)]
	if !known {
		for i, eight := range set {
			for ; eight != 0; eight &= eight - 1 {
				if n := i*8 + bits.TrailingZeros8(eight); n < len(f.edges) {
					path = append(path, f.edges[n])
				}
			}
		}
		slices.SortFunc(path, trace.Edge.Compare)
		if len(f.paths) >= maxPaths {
			clear(f.paths)
		}
		f.lastBits, f.lastPath = string(set), path
		f.paths[f.lastBits] = path
	}
	return path
}
