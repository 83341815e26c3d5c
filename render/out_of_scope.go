package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// mostPackages is how many packages out of scope are named at once.
const mostPackages = 3

// calledOutside returns the packages out of scope that recorded code called, the last to be met first.
func calledOutside(r *trace.Recording) []string {
	var packages []string
	for _, note := range slices.Backward(r.Notes) {
		if note.Kind == trace.Outside && note.Package != "" && !slices.Contains(packages, note.Package) {
			packages = append(packages, note.Package)
		}
	}
	return packages
}

// raisedOutside returns the package out of scope in which an error began, or "".
func raisedOutside(r *trace.Recording, err *trace.Error) string {
	if err == nil {
		return ""
	}
	packages, functions := calledOutside(r), r.Functions()
	for _, frame := range err.Stack {
		if slices.ContainsFunc(functions, func(f *trace.Function) bool { return f.Name == frame.Function }) {
			break
		}
		if i := slices.IndexFunc(packages, func(p string) bool { return strings.HasPrefix(frame.Function, p+".") }); i >= 0 {
			return packages[i]
		}
	}
	return ""
}

// includeFlags returns the flags of `rootline run` that bring packages into scope.
func includeFlags(packages []string) (flags []string) {
	for _, name := range packages {
		flags = append(flags, "--include", name)
	}
	return flags
}

// scopeAdvice says how to see what ran out of scope, if that is where a failure's work was done.
func (s *section) scopeAdvice() string {
	if name := raisedOutside(s.recording, s.Failure.Error); name != "" {
		return fmt.Sprintf("The error began in %s, which is out of scope. To see into it, add %s to the run.",
			oneLine(name, narrow), ShellWords(includeFlags([]string{name})))
	}
	if len(s.Suspects) > 0 && !s.Suspects[0].Function.Test {
		return ""
	}
	if packages := calledOutside(s.recording); packages != nil {
		return "To see into what it called, add " + ShellWords(includeFlags(packages[:min(len(packages), mostPackages)])) + " to the run."
	}
	return "If its work is in another module, add --include PACKAGE to the run."
}

// mostlyOutside returns a note on widening the scope, if next to nothing but tests was in scope in a run with no failure.
func mostlyOutside(r *trace.Recording) Text {
	packages := calledOutside(r)
	own := slices.DeleteFunc(r.Functions(), func(f *trace.Function) bool { return f.Test })
	if packages == nil || len(own) > 1 {
		return nil
	}
	return NoteLine("the work ran out of scope; to see it, add ", ShellWords(includeFlags(packages[:min(len(packages), mostPackages)])))
}
