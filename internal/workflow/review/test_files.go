package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/trace"
)

// maxTestRuns bounds the runs of the base with the working tree's tests.
const maxTestRuns = 3

// Why a test file of the working tree is withheld from the base.
const (
	needsNewCode = "they do not compile, import or run there"
	dropsTest    = "a test in them was removed or is now skipped"
	failsOnBoth  = "a test in them fails on both sides"
	stopsRun     = "a failure in them stopped other tests there"
)

// A testChoice decides which of the working tree's test files the base runs.
type testChoice struct {
	now *suite
	// files has the candidates by name, and withheld the reason for each that the base does not get.
	files    map[string]project.TestFile
	withheld map[string]string
	// own has the result of each test of the working tree when the base ran its own tests, and gone the tests that only the base has.
	own  map[*trace.Scenario]*trace.Scenario
	gone map[testName]bool
	// moves has pairs of files between which a test moved. The base gets both or neither.
	moves [][2]string
	// stoppers has sentences on tests that failed on the base and took other tests with them.
	stoppers []string
}

// A testName identifies a test across recordings.
type testName struct{ suite, name string }

// runNewTests records the base again with the working tree's new and edited tests, so that both sides run the same ones. The
// base has run its own tests by now, which shows the tests that the change drops and is the fallback. If a run with the new
// tests is usable, it replaces that recording, and the files that it had are returned.
func runNewTests(ctx context.Context, r *Result, runner *baseRunner, files []project.TestFile) (carried []project.TestFile, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	choice, err := newTestChoice(r.Old, runner.now, files)
	if err != nil {
		return nil, err
	}
	ending := path.Ext(r.Old)
	attempt := strings.TrimSuffix(r.Old, ending) + "-tests" + ending
	defer os.Remove(attempt)
	for runs := 0; carried == nil && choice.isWorthARun(); runs++ {
		if runs == maxTestRuns {
			choice.withholdAll()
			break
		}
		var output errorPathCollector
		if err := runner.record(ctx, r.Base+" with the working tree's tests", attempt, choice.carried(), &output); err != nil {
			return nil, err
		}
		usable, err := choice.judge(attempt, output.paths)
		if err != nil {
			return nil, err
		}
		if usable {
			carried = choice.carried()
			if err := os.Rename(attempt, r.Old); err != nil {
				return nil, err
			}
		}
	}
	choice.addNotes(r, carried)
	return carried, nil
}

// newTestChoice compares the base's run of its own tests, recorded at ownPath, with the working tree's run. The choice starts with all
// the changed test files, except those in which a test was removed or is now skipped.
func newTestChoice(ownPath string, now *trace.Recording, files []project.TestFile) (*testChoice, error) {
	c := &testChoice{
		files: map[string]project.TestFile{}, withheld: map[string]string{},
		own: map[*trace.Scenario]*trace.Scenario{}, gone: map[testName]bool{},
	}
	var err error
	if c.now, err = newSuite(now); err != nil {
		return nil, err
	}
	own, pairs, err := pairTests(ownPath, now)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if !file.OnlyNamed || c.now.hasTests[file.Name] || own.hasTests[file.Name] {
			c.files[file.Name] = file
		}
	}
	var dropping []string
	for _, pair := range pairs {
		switch {
		case pair.New == nil:
			c.gone[testName{pair.Old.Suite, pair.Old.Name}] = true
			dropping = append(dropping, own.home[pair.Old])
		case pair.Old != nil:
			c.own[pair.New] = pair.Old
			if pair.New.Outcome == trace.Skipped && pair.Old.Outcome != trace.Skipped {
				dropping = append(dropping, own.home[pair.Old])
			}
			if from, to := own.home[pair.Old], c.now.home[pair.New]; from != to {
				c.moves = append(c.moves, [2]string{from, to})
			}
		}
	}
	c.withhold(dropsTest, dropping...)
	return c, nil
}

// pairTests pairs the tests of a recording of the base with the working tree's.
func pairTests(path string, now *trace.Recording) (*suite, []compare.Pair, error) {
	recording, err := workspace.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer recording.Close()
	old, unread := newSuite(recording)
	pairs, err := compare.Pairs(recording, now)
	return old, slices.DeleteFunc(pairs, func(p compare.Pair) bool { return p.Scenario().Kind != trace.Test }), errors.Join(unread, err)
}

// isCarried reports whether the base is to get the working tree's version of a file.
func (c *testChoice) isCarried(name string) bool {
	_, isCandidate := c.files[name]
	return isCandidate && c.withheld[name] == ""
}

// carried returns the working tree's test files that the base is to get, sorted by name.
func (c *testChoice) carried() (files []project.TestFile) {
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if c.isCarried(name) {
			files = append(files, c.files[name])
		}
	}
	return files
}

// isWorthARun reports whether the files that are left could change what the base runs.
func (c *testChoice) isWorthARun() bool {
	return slices.ContainsFunc(c.carried(), func(file project.TestFile) bool {
		// A helper may hold only constants, and so have no function that ran.
		isHelper := !file.Source || !c.now.hasTests[file.Name] && !file.DeclaresTests
		return !file.Removed && (c.now.ranFile[file.Name] || isHelper && len(c.now.home) > 0 && len(c.withheld) == 0)
	})
}

// withhold keeps some files from the base, with any that a test moved to or from. It reports whether any was still to be carried.
func (c *testChoice) withhold(reason string, names ...string) (had bool) {
	for _, name := range names {
		if !c.isCarried(name) {
			continue
		}
		had, c.withheld[name] = true, reason
		for _, move := range c.moves {
			if slices.Contains(move[:], name) {
				c.withhold(reason, move[:]...)
			}
		}
	}
	return had
}

func (c *testChoice) withholdAll() { c.withhold(needsNewCode, slices.Collect(maps.Keys(c.files))...) }

// judge reports whether a run of the base with the carried files is usable. If not, it withholds the files that are to blame.
// The paths are those that the command's error messages named.
func (c *testChoice) judge(recording string, paths []string) (usable bool, _ error) {
	base, pairs, err := pairTests(recording, c.now.Recording)
	if err != nil {
		return false, err
	}
	var unfit, alike, lost []string
	var failed []*trace.Scenario
	disturbed := false
	for _, pair := range pairs {
		home, own := c.now.home[pair.New], c.own[pair.New]
		switch {
		case pair.New == nil:
			// A runner may report a file that it cannot import as a test that failed.
			if !c.gone[testName{pair.Old.Suite, pair.Old.Name}] && pair.Old.Parent == 0 && pair.Old.Outcome == trace.Passed {
				unfit = append(unfit, base.home[pair.Old])
			}
		case pair.Old == nil:
			if (own != nil || c.isCarried(home)) && c.now.wasNotReached(pair.New, base) {
				lost = append(lost, home)
			}
		case own != nil && own.Outcome == pair.Old.Outcome:
		case pair.Old.Outcome == trace.Failed && base.failedOnMissingName(pair.Old):
			unfit = slices.Concat(unfit, c.blameFor(pair.Old, home))
		case own != nil && c.withheld[home] != "":
			// The base's own test does not suit the working tree's helpers or data.
			disturbed = true
		case pair.Old.Outcome == pair.New.Outcome && (own != nil || pair.New.Outcome == trace.Failed):
			// The same result on both sides would hide that the change brings a test which fails or is skipped.
			if pair.New.Outcome != trace.Passed {
				alike = append(alike, home)
			}
		case pair.Old.Outcome != trace.Passed && pair.Old.Outcome != trace.Skipped:
			failed = append(failed, pair.New)
		}
	}
	if len(unfit)+len(alike)+len(lost) == 0 && !disturbed {
		return true, nil
	}
	progress := c.withhold(needsNewCode, unfit...)
	progress = c.withhold(failsOnBoth, alike...) || progress
	if len(lost) > 0 {
		progress = c.withhold(needsNewCode, c.namedIn(paths, base)...) || progress || c.withholdStoppers(failed) ||
			c.withhold(needsNewCode, lost...)
	}
	if !progress || disturbed {
		c.withholdAll()
	}
	return false, nil
}

// blameFor returns the innermost carried file in the stack of a test's failure, or else the test's own file.
func (c *testChoice) blameFor(test *trace.Scenario, home string) []string {
	for _, failure := range test.Failures {
		for i := 0; failure.Error != nil && i < len(failure.Error.Stack); i++ {
			if file := failure.Error.Stack[i].File; c.isCarried(file) {
				return []string{file}
			}
		}
	}
	return []string{home}
}

// namedIn returns the carried source files that error messages named and of which the base ran no test.
func (c *testChoice) namedIn(paths []string, base *suite) (names []string) {
	for _, file := range c.carried() {
		// Compilers and test runners give paths from the root of the file system, or from a folder of their own.
		if file.Source && !base.hasTests[file.Name] && slices.ContainsFunc(paths, func(named string) bool {
			return strings.HasSuffix("/"+named, "/"+file.Name) || strings.HasSuffix("/"+file.Name, "/"+named)
		}) {
			names = append(names, file.Name)
		}
	}
	return names
}

// withholdStoppers withholds the files of tests that failed only on the base, where a panic or a runner that stops at the first
// failure has cost other tests. The failure is still a difference, so it is reported.
func (c *testChoice) withholdStoppers(failed []*trace.Scenario) (had bool) {
	for _, test := range failed {
		if c.withhold(stopsRun, c.now.home[test]) {
			had = true
			c.stoppers = append(c.stoppers, fmt.Sprintf("%s fails on the base and has %s now; it kept other tests from running there, "+
				"so the base was recorded without it", test.Name, test.Outcome))
		}
	}
	return had
}

// addNotes says in the result which test files the base got, and why it did not get the others.
func (c *testChoice) addNotes(r *Result, carried []project.TestFile) {
	r.Uncompared = append(r.Uncompared, c.stoppers...)
	var names []string
	for _, file := range carried {
		if !file.Removed {
			names = append(names, file.Name)
		}
	}
	if names != nil {
		r.Notes = append(r.Notes, "the base ran with the working tree's "+someOf(names))
	}
	for _, reason := range []string{needsNewCode, dropsTest, failsOnBoth, stopsRun} {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(c.withheld)), func(name string) bool {
			return c.withheld[name] != reason || c.files[name].Removed
		})
		if len(names) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("the base did not get the working tree's test files where %s: %s", reason, someOf(names)))
		}
	}
}
