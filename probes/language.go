package probes

import (
	"context"
	"path/filepath"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// Language is what Rootline knows about a runtime's source files, build tools and test runners. It is used where no probe
// runs: by a review, and by the hook for coding agents. The fields after Tests may be zero.
type Language struct {
	project.Syntax
	// OtherExtensions are those of files that run on the runtime too, but that Syntax cannot read.
	OtherExtensions []string
	// TakesAnyFile makes this the runtime of every file whose extension no runtime lists.
	TakesAnyFile bool
	Tests        TestRunners

	// ReviewVariables go to both sides of a review, to make them repeatable. The user's own settings override them.
	ReviewVariables []string
	// BaseVariables returns the variables that have the base of a review run its own code and leave the user's installations alone.
	BaseVariables func(context.Context, Base) []string
	// InstalledInto returns a shared folder into which the working tree's run installed something, or "". It adds to
	// [project.Installations.InstalledInto].
	InstalledInto func(Base) string
	// InstallablePackages returns the packages with changes that a build tool may run from an installed copy.
	InstallablePackages func(*project.Project, []project.Change) []string
	// InstalledAs returns the [project.Change.Module] of a file that is an installed copy, or "" for any other file.
	InstalledAs func(file string) string
	// IsCompiledFrom reports whether a recorded function comes from a declaration, though their names or lines differ.
	// The source is the function's, and may be nil.
	IsCompiledFrom func(*trace.Function, *trace.Source, project.Declared) bool
	// IsMissingName reports whether an error says that code used a name or a signature which does not exist.
	IsMissingName func(*trace.Error) bool
}

// TestRunners describes the command lines and the output of a language's test runners. The strings are regular expressions.
type TestRunners struct {
	// Command matches the start of a command line that runs tests. The program has no folder, and one space parts the words.
	Command string
	// Launcher matches words that may come before any language's Command, with their last space. It may be empty.
	Launcher string
	// Failed matches, from its start, a line of output which says that a test failed.
	Failed string
	// NotRun matches output which says that no test ran, as when the tests did not compile.
	NotRun string
	// SuiteIsFile says that a suite whose name ends in [project.Syntax.Extension] is named for its file.
	SuiteIsFile bool
	// EmptyFileRunners are the programs that accept an empty file where a test file is named.
	EmptyFileRunners []string
}

// Base is the side of a review that runs the older revision.
type Base struct {
	Tree          *project.Worktree
	Installations *project.Installations
	// HasOverlay says that what the base's run writes to installed packages is thrown away.
	HasOverlay bool
	// WorkingTree is the recording of the other side, whose run began at Start.
	WorkingTree *trace.Recording
	Start       time.Time
}

// IsProjectCode reports whether a function is in a file of the project, and is not test code.
func IsProjectCode(f *trace.Function) bool {
	return !f.Test && f.File != "" && filepath.IsLocal(f.File)
}
