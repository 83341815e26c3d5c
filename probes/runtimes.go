package probes

import (
	"io"
	"path"
	"slices"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
)

// Runtimes is a list of runtimes, in the order in which they are asked.
type Runtimes []Runtime

// Named returns the runtime with a name, or nil.
func (all Runtimes) Named(name string) Runtime {
	for _, runtime := range all {
		if runtime.Name() == name {
			return runtime
		}
	}
	return nil
}

// NameFor returns the name of the runtime that runs a source file, or "".
func (all Runtimes) NameFor(file string) string {
	extension, fallback := path.Ext(file), ""
	for _, runtime := range all {
		language := runtime.Language()
		if language.Extension == extension || slices.Contains(language.OtherExtensions, extension) {
			return runtime.Name()
		}
		if language.TakesAnyFile {
			fallback = runtime.Name()
		}
	}
	return fallback
}

// Languages returns the language of each runtime.
func (all Runtimes) Languages() (languages []*Language) {
	for _, runtime := range all {
		languages = append(languages, runtime.Language())
	}
	return languages
}

// Syntaxes returns the syntax of each runtime's language.
func (all Runtimes) Syntaxes() (syntaxes project.Syntaxes) {
	for _, runtime := range all {
		syntaxes = append(syntaxes, &runtime.Language().Syntax)
	}
	return syntaxes
}

// Implementing returns the runtimes that implement an optional interface, such as [ForkServer].
func Implementing[T any](all Runtimes) (found []T) {
	for _, runtime := range all {
		if implementation, ok := runtime.(T); ok {
			found = append(found, implementation)
		}
	}
	return found
}

// TestCacher is a [Runtime] whose build tool may answer from a cache instead of running tests.
type TestCacher interface {
	// DisableTestCache has the tests below a command run, as they do when they are recorded.
	DisableTestCache(*target.Command)
}

// ToolWrapper is a [Runtime] that has its build tool start each compiler through `rootline toolexec`.
type ToolWrapper interface {
	// RunTool runs one tool, given the arguments of that command.
	RunTool(args []string) error
}

// CollectorStarter is a [Runtime] whose probe can start a collector of its own, so that a process which an IDE starts is recorded.
type CollectorStarter interface {
	Runtime
	// Install puts the probe into a folder for good, and returns the variable that loads it, as NAME=VALUE. A process with that
	// variable runs the collector command, with the program's name added. The command must call Serve.
	Install(folder string, scope *project.Scope, collector []string) (variable string, err error)
	// Serve records the process that reads from toProbe, until the result is closed.
	Serve(session Session, toProbe io.Writer) (io.Closer, error)
}
