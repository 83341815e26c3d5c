package review

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A suite says which test code a recording ran.
type suite struct {
	*trace.Recording
	// home has the file that declares each test, or "" where that is not known, and entry the test's function.
	home  map[*trace.Scenario]string
	entry map[*trace.Scenario]*trace.Function
	// hasTests has the files that declare a test which ran, and ranFile those of which any function ran.
	hasTests, ranFile map[string]bool
	// ranFunction has the full names of the functions that ran, and program the files with a function that is no test code.
	ranFunction, program map[string]bool
}

// newSuite indexes the files and functions that a recording ran, and finds the file and the function that declare each test.
func newSuite(r *trace.Recording) (*suite, error) {
	s := &suite{
		Recording: r, home: map[*trace.Scenario]string{}, entry: map[*trace.Scenario]*trace.Function{},
		hasTests: map[string]bool{}, ranFile: map[string]bool{}, ranFunction: map[string]bool{}, program: map[string]bool{},
	}
	for _, f := range r.Functions() {
		s.ranFile[f.File], s.ranFunction[f.Name] = true, true
		s.program[f.File] = s.program[f.File] || !f.Test
	}
	for _, test := range r.Scenarios {
		if test.Kind != trace.Test {
			continue
		}
		entry, err := s.findEntry(test)
		if err != nil {
			return nil, err
		}
		switch parent := r.Scenario(test.Parent); {
		case parent != nil:
			s.home[test] = s.home[parent]
		case suiteIsFile(test.Suite) && (entry == nil || !strings.HasSuffix(entry.File, test.Suite)):
			// A test that was skipped has no function, and one that is inherited has another file's.
			s.home[test], s.entry[test] = s.fileOf(test.Suite), entry
		case entry != nil:
			s.home[test], s.entry[test] = entry.File, entry
		default:
			s.home[test] = ""
		}
		s.hasTests[s.home[test]] = true
	}
	return s, nil
}

// fileOf returns the path from the project's root of a file that a runner names from its working folder.
func (s *suite) fileOf(name string) string {
	if joined := path.Join(s.Run.Folder, name); !s.ranFile[name] || s.ranFile[joined] {
		return joined
	}
	return name
}

// findEntry returns the test function with the longest name that is part of the test's, or else any test function that it ran.
func (s *suite) findEntry(test *trace.Scenario) (entry *trace.Function, _ error) {
	coverages, err := s.Coverage(test.ID)
	best := -1
	for _, covered := range coverages {
		f := s.Function(covered.Function)
		if f == nil || !f.Test {
			continue
		}
		score := 0
		if name := f.Name[strings.LastIndexByte(f.Name, '.')+1:]; strings.Contains(test.Name, name) {
			score = len(name)
		}
		if score > best {
			entry, best = f, score
		}
	}
	return entry, err
}

// wasNotReached reports whether another run never came to a test's function. A test that is missing from that run although its
// function ran only had another name there, as when its parameters come from the program.
func (s *suite) wasNotReached(test *trace.Scenario, other *suite) bool {
	entry := s.entry[test]
	return entry != nil && !other.ranFunction[entry.Name]
}

// failedOnMissingName reports whether a test failed because test code, and not the program, used something that the program lacks.
func (s *suite) failedOnMissingName(test *trace.Scenario) bool {
	return slices.ContainsFunc(test.Failures, func(failure trace.Failure) bool {
		for e := failure.Error; e != nil; e = e.Cause {
			if isMissingName(e) &&
				!slices.ContainsFunc(e.Stack[:min(len(e.Stack), 1)], func(frame trace.Frame) bool { return s.program[frame.File] }) {
				return true
			}
		}
		return false
	})
}

var (
	// sourcePosition matches a file and a line as the Go and Java compilers, Maven, pytest and Python's tracebacks print them.
	sourcePosition = regexp.MustCompile(`([^\s"'\[\]():]+(?:` + sourceExtensions() + `))(?::\[?\d|", line \d)`)
	warning        = regexp.MustCompile(`^\[WARN|:\d+: \w*[Ww]arning:`)
	colour         = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// An errorPathCollector is a writer that collects the paths of the source files which a command's messages point to, warnings aside.
type errorPathCollector struct {
	paths []string
	line  []byte
}

func (e *errorPathCollector) Write(data []byte) (int, error) {
	const longestLine = 4096
	for piece := range bytes.Lines(data) {
		e.line = append(e.line, piece[:min(len(piece), longestLine-len(e.line))]...)
		if piece[len(piece)-1] != '\n' {
			continue
		}
		line := colour.ReplaceAll(e.line, nil)
		if match := sourcePosition.FindSubmatch(line); match != nil && !warning.Match(line) {
			if name := path.Clean(string(match[1])); !slices.Contains(e.paths, name) {
				e.paths = append(e.paths, name)
			}
		}
		e.line = e.line[:0]
	}
	return len(data), nil
}
