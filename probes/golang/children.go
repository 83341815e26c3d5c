package golang

import (
	"fmt"
	"io"
	"slices"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/symbolize/gobin"
)

// Notice implements [probes.Probe]. It reports whether a child is a Go program, and arranges a note if the child is the project's own and
// goes unrecorded. Where uprobes can be used, Attach has seen the child, and writes that note.
func (r *routes) Notice(child target.Child) bool {
	if child.Program == nil {
		return false
	}
	build, err := gobin.ReadBuild(child.Program)
	if err != nil {
		return false
	}
	// A module with a checksum came from the module cache.
	if r.outside != nil || build.Main.Sum != "" || !r.Detect(target.Process{Program: child.Program}) {
		return true
	}
	isMain := func(m module) bool { return m.path == build.Main.Path }
	if slices.ContainsFunc(modulesAround(r.session.Scope.Folder), isMain) || slices.ContainsFunc(modulesIn(r.session.Scope.Project), isMain) ||
		build.Main.Path == "" && r.hasCodeInScope(child.Program) {
		r.receiver.Expect(child.PID, fmt.Sprintf("%s was not recorded: it was built without --instrument-builds or started without %s, and %v",
			child.Name(), weave.Variable, r.blocked), true)
	}
	return true
}

// hasCodeInScope reports whether an executable has any function in scope. It is for an executable that was built from a list of files,
// and so names no module.
func (r *routes) hasCodeInScope(file io.ReaderAt) (found bool) {
	// The libraries that parse executables are not proof against every file.
	defer func() { _ = recover() }()
	binary, err := gobin.Open(file)
	if err != nil {
		return false
	}
	functions, _ := selectFunctions(binary, r.session.Scope, provenance{tool: true}, new(relocation))
	return len(functions) > 0
}
