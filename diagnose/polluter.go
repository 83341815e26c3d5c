package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// maxPolluterTests bounds the earlier tests whose spans are read. The latest are read.
const maxPolluterTests = 200

// Polluter is the call in an earlier test that is likeliest to have left the state on which a later test failed.
type Polluter struct {
	Test *trace.Scenario
	// Call is in the tree of Test.
	Call trace.Node
	// Variable is what the call wrote to on Line, by its source. It is empty if the call changed an object that it was given.
	Variable string
	Line     int
	// User is a function that the later test ran, and that names Variable or was given the object.
	User *trace.Function

	score int
}

var (
	// writing matches an assignment, a deletion or a call that changes a container. Its groups have the path that is written to.
	writing = regexp.MustCompile(`(?:^|\):|[;{])\s*(?:del\s+([\pL_][\w.]*)|\*?([\pL_][\w.]*)(?:\[.*?\])*\s*(?:[-+*/|&]?=[^=]|\+\+|--)|` +
		`(?:delete|clear)\(([\pL_][\w.]*)|([\pL_][\w.]*)(?:\[.*?\])*\.(?i:append|add|put|set|update|pop|remove|clear|extend|insert|store|` +
		`delete|discard|increment)\w*\()`)
)

// A polluterSearch holds what the failed test used, for comparison with what earlier calls changed.
type polluterSearch struct {
	recording *trace.Recording
	failed    *Diagnosis
	// users has, for each name in the source of the functions that the failed test ran, one that does not have it as a local.
	users map[string]*trace.Function
	// diverged is the function in which a passing rerun went another way, and wrong has the values that only the failure had there.
	diverged string
	wrong    []trace.Value
	writes   map[trace.FunctionID][]write
}

// A write is a line that changes a variable which outlives its function.
type write struct {
	variable string
	line     int
}

// FindPolluter returns the call, among those of some earlier tests, that changed state which a failed test uses. It returns nil if no
// call is seen to have done so. divergence is where a passing rerun of the failed test went another way, or nil.
func FindPolluter(r *trace.Recording, failed *Diagnosis, tests []*trace.Scenario, divergence *trace.Divergence) (best *Polluter, _ error) {
	s := polluterSearch{recording: r, failed: failed, users: map[string]*trace.Function{}, writes: map[trace.FunctionID][]write{}}
	if divergence != nil {
		s.diverged = divergence.Name
		for _, f := range divergence.Failing {
			s.wrong = append(s.wrong, leaves(f.Value)...)
		}
	}
	records, err := r.Coverage(failed.Subject.ID)
	if err != nil {
		return nil, err
	}
	ran := map[trace.FunctionID]bool{}
	for _, t := range records {
		ran[t.Function] = t.Calls > 0
		if t.Calls > 0 {
			s.addUser(r.Function(t.Function))
		}
	}
	for _, test := range tests[max(len(tests)-maxPolluterTests, 0):] {
		tree, err := r.Tree(test.ID)
		if err != nil {
			return nil, err
		}
		for n := range tree.All() {
			p := s.asPolluter(n)
			if p == nil {
				continue
			}
			// What the failed test does for itself is less likely to be what it suffers from.
			if p.Test = test; !ran[n.Function()] {
				p.score += 2
			}
			// The last write is the write that stays.
			if best == nil || p.score >= best.score {
				best = p
			}
		}
	}
	return best, nil
}

// addUser notes the names in the source of a function that the failed test ran.
func (s *polluterSearch) addUser(f *trace.Function) {
	source := s.recording.Source(f.ID)
	if source == nil {
		return
	}
	locals := localsOf(f, source)
	for _, name := range identifier.FindAllString(strings.Join(source.Lines, "\n"), -1) {
		if !locals[name] && (s.users[name] == nil || f.Name == s.diverged) {
			s.users[name] = f
		}
	}
}

// declaringLocal matches the declaration of locals in Go or on the JVM. Its groups have their names.
var declaringLocal = regexp.MustCompile(`([\w, ]+):=|\b(?:var|val)\s+(\w+)|^\s*(?:final\s+)?[\w.]+(?:<.*>|\[\])*\s+(\w+)\s*[=;]\s`)

// bindingInPython matches what declares names global, in its first group, and what otherwise makes them locals.
var bindingInPython = regexp.MustCompile(`\b(?:global|nonlocal)\s([\w, ]+)|` +
	`(?:^|\):|;)\s*(\w+(?:, *\w+)*) *(?::[^=]+)?=|\bfor\s(.+?)\sin\s|\bas\s+(\w+)`)

// localsOf returns the names of a function's parameters, and of the variables that its source declares.
func localsOf(f *trace.Function, source *trace.Source) map[string]bool {
	locals, globals := map[string]bool{}, map[string]bool{}
	for _, name := range f.Parameters {
		locals[name] = name != "cls"
	}
	for _, line := range source.Lines {
		for _, match := range declaringLocal.FindAllStringSubmatch(line, -1) {
			for _, name := range identifier.FindAllString(strings.Join(match[1:], " "), -1) {
				locals[name] = true
			}
		}
		if !strings.HasSuffix(f.File, ".py") {
			continue
		}
		for _, match := range bindingInPython.FindAllStringSubmatch(line, -1) {
			for _, name := range identifier.FindAllString(strings.Join(match[1:], " "), -1) {
				locals[name], globals[name] = true, globals[name] || match[1] != ""
			}
		}
	}
	maps.DeleteFunc(locals, func(name string, _ bool) bool { return globals[name] })
	return locals
}

// writesOf returns the lines of a function that change a variable which is not its own, and which the failed test's code names.
func (s *polluterSearch) writesOf(f *trace.Function) []write {
	found, known := s.writes[f.ID]
	source := s.recording.Source(f.ID)
	if known || source == nil {
		return found
	}
	locals := localsOf(f, source)
	for i, line := range source.Lines {
		match := writing.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		names := strings.Split(strings.Join(match[1:], ""), ".")
		if variable := names[len(names)-1]; !locals[names[0]] && s.users[variable] != nil {
			found = append(found, write{variable, source.Line + i})
		}
	}
	s.writes[f.ID] = found
	return found
}

// asPolluter returns a call as a polluter with its score, or nil if it changed nothing that the failed test uses.
func (s *polluterSearch) asPolluter(n trace.Node) (p *Polluter) {
	if n.Kind() != trace.Call {
		return nil
	}
	for _, w := range s.writesOf(s.recording.Function(n.Function())) {
		ran := slices.ContainsFunc(n.Path(), func(edge trace.Edge) bool { return int(edge.To) == w.line })
		if ran && (p == nil || p.User.Name != s.diverged) {
			p = &Polluter{Call: n, Variable: w.variable, Line: w.line, User: s.users[w.variable]}
		}
	}
	changed := n.Changed()
	for _, arg := range changed {
		if identity := n.Arg(arg.Name).Identity; p == nil && identity != 0 {
			user := trace.Find(s.failed.Tree.WithObject(n.Process(), identity), func(user trace.Node) bool {
				return user.Kind() == trace.Call &&
					slices.ContainsFunc(user.Args(), func(f trace.Field) bool { return f.Value.Identity == identity })
			})
			if user.Valid() {
				p = &Polluter{Call: n, User: s.recording.Function(user.Function())}
			}
		}
	}
	if p == nil {
		return nil
	}
	if p.User.Name == s.diverged {
		p.score += 3
	}
	for _, f := range append(n.Args(), changed...) {
		if slices.ContainsFunc(leaves(f.Value), func(v trace.Value) bool { return distinctive(v) && hasText(s.wrong, v) }) {
			p.score += 2
			break
		}
	}
	return p
}
