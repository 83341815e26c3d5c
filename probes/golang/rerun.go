package golang

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/trace"
)

// keptFlags are the flags of a test program that affect how its tests run. The others choose tests, or name files that have gone.
var keptFlags = []string{"-test.short", "-test.timeout", "-test.parallel", "-test.cpu", "-test.paniconexit0"}

// Rerun implements [probes.Runtime]. Tests run in the order of their source.
func (Runtime) Rerun(launch *probes.Launch, tests []*trace.Scenario, _ *target.Folder) (*target.Command, error) {
	var patterns []string
	for _, test := range tests {
		if i := slices.Index(test.Selector, "-run"); i >= 0 && i+1 < len(test.Selector) {
			patterns = append(patterns, test.Selector[i+1])
		}
	}
	args := slices.DeleteFunc(slices.Clone(launch.All("arg")), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return strings.HasPrefix(name, "-test.") && !slices.Contains(keptFlags, name)
	})
	return launch.Command(slices.Insert(args, 0, runFlag(patterns))...), nil
}

// longestArgument is Linux's MAX_ARG_STRLEN, less the zero byte.
const longestArgument = 128<<10 - 1

// runFlag returns the -test.run flag that selects some tests. The flag cannot be repeated, so where the patterns do not fit in one
// argument it selects more: their top-level tests, or else all.
func runFlag(patterns []string) string {
	const flag = "-test.run="
	wholes := make([]string, len(patterns))
	for i, pattern := range patterns {
		wholes[i], _, _ = strings.Cut(pattern, "/")
	}
	slices.Sort(wholes)
	for _, chosen := range [][]string{patterns, slices.Compact(wholes)} {
		if text := flag + strings.Join(chosen, "|"); len(text) <= longestArgument {
			return text
		}
	}
	return flag
}

// listOffers sends a note for each change that --force can make on the surveyed lines of Go files. It reads the source, in which the
// weaver finds the same places as it did for the compiler.
func (r *routes) listOffers() {
	for file, lines := range r.session.Survey {
		if r.session.Runtimes.NameFor(file) != (Runtime{}).Name() {
			continue
		}
		path := file
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.session.Scope.Root, file)
		}
		for _, offer := range weave.Offers(file, probes.ReadSource(os.Open(path)), lines) {
			r.receiver.Tell(offer.Note())
		}
	}
}
