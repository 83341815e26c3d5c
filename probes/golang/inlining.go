package golang

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/golang/gocommand"
)

const noInlining = "-l"

// withoutInlining returns the command line with inlining off for some patterns. That goes here rather than in GOFLAGS,
// where it would reach whatever the program itself builds. It overrides the user's stored flags, so those are repeated.
func withoutInlining(c *gocommand.Command, stored, uninlined []string) []string {
	// Packing the debug information would only slow the link.
	ours := []string{toolFlag{"ldflags", "", keepSymbols + " -compressdwarf=false"}.String()}
	for _, pattern := range uninlined {
		ours = append(ours, toolFlag{"gcflags", pattern, keepDWARF + " " + noInlining}.String())
	}
	return slices.Concat(c.Before, ours, amendToolFlags(slices.Concat(stored, c.Flags), uninlined), c.After)
}

// needsInlining reports whether a command measures something that inlining decides: it runs benchmarks, or may run tests
// that count allocations. It also returns the paths of the main modules.
func needsInlining(command *target.Command, home *project.Project) (needs bool, modules []string) {
	own := gocommand.Parse(command.Args)
	needs = own != nil && own.RunsBenchmarks()
	tests := own == nil || own.Verb == "test"
	if command.Container != nil {
		for _, m := range modulesIn(home) {
			needs, modules = needs || tests && gocommand.CountsAllocations(m.folder, true), append(modules, m.path)
		}
		return needs, modules
	}
	list := exec.Command("go", "list", "-m", "-f", "{{.Path}}\t{{.Dir}}")
	list.Env = append(slices.Clone(command.Env), "GOTOOLCHAIN=local")
	if own != nil {
		list.Path, list.Err, list.Dir, list.Env = command.Path, nil, own.Folder, command.Env
	} else if folder, _ := os.Getwd(); modulesAround(folder) == nil {
		return false, nil
	}
	if tests && own != nil {
		counts, known := own.TestsCountAllocations(own.Folder)
		needs, tests = needs || counts, !known
	}
	// Outside a module, the packages on the command line are all that there is.
	lines, _ := list.Output()
	for line := range strings.Lines(string(lines)) {
		module, folder, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		needs, modules = needs || tests && folder != "" && gocommand.CountsAllocations(folder, true), append(modules, module)
	}
	return needs, modules
}

// uninlined returns the package patterns, each with its "=", to compile without inlining. A uprobe cannot see an inlined call.
func (p *probe) uninlined(command *target.Command) []string {
	needs, modules := needsInlining(command, p.session.Scope.Project)
	if needs {
		return nil
	}
	patterns := []string{""}
	for _, module := range modules {
		patterns = append(patterns, module+"/...=")
	}
	for _, prefix := range p.session.Scope.Include {
		if probeable(prefix) {
			patterns = append(patterns, prefix+"...=")
		}
	}
	return patterns
}
