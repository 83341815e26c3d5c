package inside

import (
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/trace"
)

// Dialect does for a probe what it cannot afford to do in the program. Any part may be nil.
type Dialect struct {
	Rules batch.Rules
	// Name turns a symbol into a function's full name, and Complete fills in all that follows from the symbol and the file.
	Name     func(symbol string) string
	Complete func(*trace.Function)
	// Declared fills in what only a function's declaration has. It is given the source that ends with the function's first line.
	Declared func(f *trace.Function, heading []string)
	// Path finds a source file that the program knows by another name.
	Path func(string) string
	// Headline words an error that a process dies of.
	Headline func(trace.Error) string
	// Note finishes a note of the probe's. It returns false if there is nothing to say.
	Note func(trace.Note) (trace.Note, bool)
	// Stepless says why a zoomed function may run and have no steps.
	Stepless string
}

func (d *Dialect) name(symbol string) string {
	if d.Name == nil {
		return symbol
	}
	return d.Name(symbol)
}

func (d *Dialect) path(file string) string {
	if d.Path == nil {
		return file
	}
	return d.Path(file)
}

func (d *Dialect) note(note trace.Note) (trace.Note, bool) {
	if d.Note == nil {
		return note, true
	}
	return d.Note(note)
}

func (d *Dialect) headline(cause trace.Error) string {
	if d.Headline == nil {
		return cause.String()
	}
	return d.Headline(cause)
}

// relative returns a file's name as the recording has it.
func (p *process) relative(file string) string { return p.sources.Name(p.dialect.path(file)) }
