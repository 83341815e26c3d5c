package golang

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes/golang/plan"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// callBytes bounds the memory that is copied at one entry or return.
const callBytes = 4096

// A program is what is known of one executable, and the sites at which it is probed.
type program struct {
	name   string
	binary *gobin.Binary
	types  *gotype.Table
	// functions are those in scope.
	functions map[*gobin.Func]*function
	// sites has the same order as the plan's.
	sites []site
	plan  *bpf.Plan
	// sources belongs to the goroutine that reads the ring.
	sources sources
	relocation
	// limits says what cannot be seen in this executable.
	limits []trace.Note
}

// A function is a function in scope, with the places of its arguments and results.
type function struct {
	code *gobin.Func
	name gobin.Name
	// path is the source file, as the compiler saw it.
	path  string
	index int
	// unreadable says why the function's values cannot be read, if they cannot.
	unreadable    string
	args, results []plan.Slot
	// errors is the index of its last result that is an error or points at one, or -1.
	errors int
	loops  bool
}

// group returns the index of the link that holds the function's probes.
func (f *function) group() int { return f.index % functionGroups }

// A site is a probed instruction: an entry or a return of a function in scope, or of a hook. In a function of one instruction, it is
// both.
type site struct {
	offset      uint64
	function    *function
	hook        *boundHook
	entry, exit bool
	// line is the source line of a return.
	line int
}

// group returns the index of the link that holds the site's probe.
func (s *site) group() int {
	if s.function == nil {
		return hookGroup
	}
	return s.function.group()
}

// readProgram reads an executable, selects its functions in scope and its hooks, and builds the plan for the BPF program. The error wraps
// errOutOfScope if no function is in scope.
func readProgram(file io.ReaderAt, scope *project.Scope, from provenance) (_ *program, err error) {
	// The libraries that parse ELF, DWARF and machine code are not proof against every file.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it cannot be read: %v", cause)
		}
	}()
	binary, err := gobin.Open(file)
	if err != nil {
		return nil, err
	}
	var moved relocation
	functions, inlined := selectFunctions(binary, scope, from, &moved)
	if len(functions) == 0 {
		return nil, fmt.Errorf("%w; add --include %s", errOutOfScope, cmp.Or(binary.Build.Main.Path, "main"))
	}
	p := &program{
		name:       programName(binary),
		binary:     binary,
		types:      gotype.ReadTable(binary),
		functions:  map[*gobin.Func]*function{},
		sources:    sources{},
		relocation: moved,
	}
	layout, err := plan.LayoutOf(p.types)
	if err != nil {
		return nil, fmt.Errorf("this version of the Go runtime is not supported: %w", err)
	}
	builder := plan.NewBuilder(p.types, layout, govalue.ReadsMaps(binary))
	for _, f := range functions {
		p.functions[f.code] = f
	}
	p.addHooks(builder)
	p.addFunctions(builder, slices.DeleteFunc(functions, func(f *function) bool { return p.functions[f.code] == nil }))
	p.plan = builder.Plan()

	var names []string
	for _, name := range inlined {
		names = append(names, name.Short())
	}
	p.limit(trace.Limit, names, "inlined calls are missing, all those of %s; build with -gcflags=all=-l to see them")
	return p, nil
}

// Probes returns the instructions at which uprobes stop an executable that was built in the checkout.
func Probes(file io.ReaderAt, scope *project.Scope) ([]bpf.Probe, error) {
	p, err := readProgram(file, scope, provenance{})
	if err != nil {
		return nil, err
	}
	probes := make([]bpf.Probe, len(p.sites))
	for i, s := range p.sites {
		probes[i].Offset = s.offset
	}
	return probes, nil
}

// programName returns the main package's path. A test program of Go 1.23 or earlier does not say it.
func programName(b *gobin.Binary) string {
	for i := 0; i < len(b.Funcs) && b.Build.Path == ""; i++ {
		if f := &b.Funcs[i]; isTestFile(b.Position(f.Entry).File) {
			return strings.TrimSuffix(gobin.ParseName(f.Symbol).Package, "_test") + ".test"
		}
	}
	return cmp.Or(b.Build.Path, "main")
}

// limit adds to the program's limits a note that names the first few of some functions, at the %s of format. With no names it adds
// nothing.
func (p *program) limit(kind trace.NoteKind, names []string, format string) {
	const shown = 3
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	p.limits = append(p.limits, trace.Note{Kind: kind, Text: fmt.Sprintf(format, list)})
}

// addFunctions reads the signatures of the functions in scope, and adds their sites. It notes the functions that cannot be probed or lack
// values.
func (p *program) addFunctions(builder *plan.Builder, functions []*function) {
	var codes []*gobin.Func
	for _, f := range functions {
		codes = append(codes, f.code)
	}
	signatures, err := p.types.Signatures(codes)
	switch {
	case errors.Is(err, gobin.ErrStripped):
		const stripped = "it is stripped, so calls have no values; link it without -s and -w to see them"
		p.limits = append(p.limits, trace.Note{Kind: trace.Limit, Text: stripped})
	case err != nil:
		p.limits = append(p.limits, trace.Note{Kind: trace.Limit, Text: "calls may lack values: " + err.Error()})
	}

	var refused []string
	for i, f := range functions {
		code, err := p.binary.Code(f.code)
		if err != nil {
			refused = append(refused, fmt.Sprintf("%s (%v)", f.name.Short(), err))
			continue
		}
		f.index, f.loops = i, code.Loops
		f.describe(signatures[f.code])
		p.addFunction(builder, f, code)
	}
	p.limit(trace.Limit, refused, "calls of %s are missing")
}

// describe sets the slots of the function's arguments and results from its signature, or else the reason why they cannot be read.
func (f *function) describe(signature *gotype.Signature) {
	f.errors = -1
	if signature == nil {
		f.unreadable = gobin.ErrStripped.Error()
		return
	}
	if err := signature.Locate(f.code); err != nil {
		f.unreadable = err.Error()
		return
	}
	f.args, f.results = plan.Args(signature), plan.Results(signature)
	for i, result := range f.results {
		if t := result.Type; t.ID() == "error" || t.Kind == reflect.Pointer && t.Elem.Error {
			f.errors = i
		}
	}
}

// addFunction adds the sites at one function's entry and returns.
func (p *program) addFunction(builder *plan.Builder, f *function, code gobin.Code) {
	entry := plan.Reading{Slots: f.args, Limits: plan.ArgumentLimits, Bytes: callBytes}
	exit := plan.Reading{Slots: f.results, Limits: plan.ResultLimits, Bytes: callBytes}
	if slices.ContainsFunc(f.results, plan.Slot.Generic) {
		entry.Flags, exit.Flags = bpf.SiteRemember, bpf.SiteRecall
	}
	returns := slices.DeleteFunc(slices.Clone(code.Returns), func(address uint64) bool { return address == code.Entry })
	both := len(returns) < len(code.Returns)
	if both {
		entry.Slots = slices.Concat(f.args, f.results)
	}
	p.addSites(builder, entry, site{function: f, entry: true, exit: both}, code.Entry)
	p.addSites(builder, exit, site{function: f, exit: true}, returns...)
}

// addSites adds a site for each address to both the plan and p.sites, which keeps their indexes equal.
func (p *program) addSites(builder *plan.Builder, reading plan.Reading, s site, addresses ...uint64) {
	builder.Sites(reading, addresses...)
	for _, address := range addresses {
		s.offset = p.binary.Offset(address)
		if s.exit && s.function != nil {
			s.line = p.binary.Position(address).Line
		}
		p.sites = append(p.sites, s)
	}
}

// testPackage returns the package whose tests the executable runs.
func (p *program) testPackage() string { return strings.TrimSuffix(p.name, ".test") }

func isTestFile(file string) bool { return strings.HasSuffix(path.Base(file), "_test.go") }
