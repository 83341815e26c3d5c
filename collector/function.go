package collector

import (
	"slices"
	"sync"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A functionCatalog gives the same function one ID in all processes, so that their scenarios can be compared.
type functionCatalog struct {
	mu      sync.Mutex
	known   map[functionKey]*trace.Function
	sources []source
	// writtenSources counts the sources that were written before the end of the run.
	writtenSources int
}

type functionKey struct {
	name string
	trace.Location
}

// A source is the text of a function, with no secret masked.
type source struct {
	function *trace.Function
	line     int
	lines    []string
}

// A function is the handle of a function in one process.
type function struct {
	*trace.Function
	process *process
	// heat counts the calls that were not kept since the function was last unmuted.
	heat    int
	unmutes int
	// openCalls counts its kept calls that have not ended.
	openCalls int
	cheap     bool
	hint      mask.Hint
	// takesSecret says that the arguments of its calls are worth masking even if they are not written.
	takesSecret bool
	// results has one with no name first, for a lone result, and then those that are named.
	parameters, results []parameter
	// coverage is that of the scenario in which it was called last, until that is written.
	coverage *coverage
	// account is nil without a meter.
	account *meter.Account
}

// declare returns the function as the recording has it, and adds it if it is new.
func (c *Collector) declare(described *event.Function) *trace.Function {
	catalog := &c.functions
	catalog.mu.Lock()
	defer catalog.mu.Unlock()
	key := functionKey{described.Name, described.Location}
	if known := catalog.known[key]; known != nil {
		return known
	}
	if catalog.known == nil {
		catalog.known = map[functionKey]*trace.Function{}
	}
	f := new(described.Function)
	f.ID = trace.FunctionID(len(catalog.known) + 1)
	catalog.known[key] = f
	c.writer.Add(trace.Entry{Function: f})
	if described.Source != nil {
		catalog.sources = append(catalog.sources, source{f, described.SourceLine, described.Source})
	}
	c.secrets.use(func(masker *mask.Masker) { masker.Declare(f, described.Source) })
	return f
}

// Function implements [event.Process]. It adds a function to the catalog if it is new, and works out how its arguments and results are
// masked.
func (p *process) Function(described event.Function) event.Func {
	c := p.collector
	f := &function{Function: c.declare(&described), process: p, cheap: described.Cheap}
	f.account = p.gauge.Account(f.Function)
	c.secrets.use(func(masker *mask.Masker) {
		f.hint = masker.Function(f.Name, described.Source)
		f.takesSecret = f.hint.Takes() || slices.ContainsFunc(described.Parameters, masker.TakesSecret)
		for i, name := range described.Parameters {
			// Another process may have declared the function with other names, or with none.
			isPositional := i < len(f.Parameters) && f.Parameters[i] == name
			f.parameters = append(f.parameters, c.newParameter(name, masker.OfParameter(&f.hint, name), isPositional))
		}
		for _, name := range append([]string{""}, described.Results...) {
			f.results = append(f.results, c.newParameter(name, masker.OfResult(&f.hint, name), name == ""))
		}
	})
	return f
}

func (catalog *functionCatalog) allSources() []source {
	catalog.mu.Lock()
	defer catalog.mu.Unlock()
	return catalog.sources
}

// unwrittenSources returns the sources that were added since its last call, and counts them as written.
func (catalog *functionCatalog) unwrittenSources() []source {
	catalog.mu.Lock()
	defer catalog.mu.Unlock()
	unwritten := catalog.sources[catalog.writtenSources:]
	catalog.writtenSources = len(catalog.sources)
	return unwritten
}

// writeSources masks the sources of functions, and adds them to the recording.
func (c *Collector) writeSources(sources []source) {
	for _, s := range sources {
		masked := trace.Source{Function: s.function.ID, Line: s.line}
		c.secrets.use(func(masker *mask.Masker) { masked.Lines = masker.Lines(s.function, s.lines) })
		c.writer.Add(trace.Entry{Source: &masked})
	}
}
