package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A functionKey identifies a function in the source. A name is not enough, since overloads share theirs.
type functionKey struct {
	name string
	trace.Location
}

func functionKeyOf(f *trace.Function) functionKey { return functionKey{f.Name, f.Location} }

// declarationOf returns the key of a function or, for a closure, that of the declared function around it.
func (e *Engine) declarationOf(f *trace.Function) functionKey {
	if f.Owner == "" {
		return functionKeyOf(f)
	}
	if owner := e.functionAt(f.Owner, f.Location); owner != nil {
		return functionKeyOf(owner)
	}
	return functionKey{name: f.Owner}
}

// shareDeclaration reports whether two functions are the same declared function, or closures of it.
func (c *analysis) shareDeclaration(a, b *trace.Function) bool {
	return a.Declared() == b.Declared() && c.engine.declarationOf(a) == c.engine.declarationOf(b)
}

// functionAt returns the recorded function with a name, or nil. Of several it returns the one whose source has a place, or else the last
// that begins before the place. The place's file may be empty.
func (e *Engine) functionAt(name string, at trace.Location) (found *trace.Function) {
	if e.functionsByName == nil {
		e.functionsByName = map[string][]*trace.Function{}
		for _, f := range e.recording.Functions() {
			e.functionsByName[f.Name] = append(e.functionsByName[f.Name], f)
		}
	}
	candidates := e.functionsByName[name]
	for _, fits := range []func(*trace.Function) bool{
		func(f *trace.Function) bool { return f.File == at.File },
		func(f *trace.Function) bool { return e.recording.Source(f.ID).At(at.Line) != "" },
		func(f *trace.Function) bool { return f.Line <= at.Line },
	} {
		if len(candidates) > 1 && slices.ContainsFunc(candidates, fits) {
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(f *trace.Function) bool { return !fits(f) })
		}
	}
	for _, f := range candidates {
		// A place before all overloads is in none of them, as is the line of a bridge method that the compiler made.
		if found != nil && f.Line != found.Line && f.Line > at.Line {
			return nil
		}
		if found == nil || f.Line > found.Line {
			found = f
		}
	}
	return found
}
