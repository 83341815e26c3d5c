package inside

import (
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/trace"
)

// Dialect holds the runtime-specific steps that complete a probe's records, which would be too slow inside the program. Any field
// may be zero.
type Dialect struct {
	// Rules finishes the decoding of values.
	Rules batch.Rules
	// Name turns a symbol into a function's full name, and Complete fills in all that follows from the symbol and the file.
	Name     func(symbol string) string
	Complete func(*trace.Function)
	// Declared fills in what only a function's declaration has. It is given the source that ends with the function's first line.
	Declared func(f *trace.Function, heading []string)
	// Extents reads a source file, for a probe that knows only which lines of a function have code.
	Extents func(path string, lines []string) Extents
	// Path finds a source file that the program knows by another name.
	Path func(string) string
	// Thrown finishes an exception, and then each of its causes. relative returns a file's name as the recording has it.
	Thrown func(err *trace.Error, relative func(file string) string)
	// Headline returns the message for an error that ends a process.
	Headline func(trace.Error) string
	// Note finishes a note of the probe's. It returns false if there is nothing to say.
	Note func(trace.Note) (trace.Note, bool)
	// Stepless says why a zoomed function may run and have no steps.
	Stepless string
}

// Extents returns the first and the last line of the declaration of a function in one file, given the function's last line of code.
type Extents func(f *trace.Function, lastOfCode int) (first, last int)

// name returns the full name of the function with a symbol.
func (d *Dialect) name(symbol string) string {
	if d.Name == nil {
		return symbol
	}
	return d.Name(symbol)
}

// path returns the path of the source file that the program knows by a name.
func (d *Dialect) path(file string) string {
	if d.Path == nil {
		return file
	}
	return d.Path(file)
}

// note finishes a probe's note, and reports whether the note should be recorded.
func (d *Dialect) note(note trace.Note) (trace.Note, bool) {
	if d.Note == nil {
		return note, true
	}
	return d.Note(note)
}

// headline returns the message for an error that ends a process.
func (d *Dialect) headline(cause trace.Error) string {
	if d.Headline == nil {
		return cause.String()
	}
	return d.Headline(cause)
}

// relative returns a file's name as the recording has it.
func (p *process) relative(file string) string { return p.sources.Name(p.dialect.path(file)) }
