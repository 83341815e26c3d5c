package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Declared is a function as its source declares it.
type Declared struct {
	// Name is the function's own name, and Within is the name of the class, the type or the function around it.
	Name, Within string
	File         string
	// First and Last are its first and last lines, with any decorators.
	First, Last int
}

// Syntax says how to read the source files of one language. Each runtime supplies its own, and every field is required.
type Syntax struct {
	// Extension is that of the files which the functions below can read, such as ".py".
	Extension string
	// Outline finds the functions that have bodies in a file's source. It leaves [Declared.File] empty.
	Outline func(source string) []Declared
	// CanOutline reports whether Outline can be trusted to find every function in a source.
	CanOutline func(source []byte) bool
	// Normalize returns source without its comments and layout, so that two versions are equal if they do the same.
	Normalize func(source string) string
	// Packages returns [Change.Packages] and [Change.Module] for a function of a project.
	Packages func(*Project, Declared) (packages []string, module string)
	// TestName says what a file's name suggests about tests. It is given the base name of a file with Extension.
	TestName func(base string) TestName
}

// TestName is what the name of a source file suggests about tests.
type TestName struct {
	// Likely is true of a name that is usual for test code. Certain is true if only test code can have the name.
	Likely, Certain bool
	// DeclaresTests is true if the file is named as one with tests in it, and not as a helper of tests.
	DeclaresTests bool
}

// Syntaxes holds the syntax of each language that Rootline can read.
type Syntaxes []*Syntax

// Of returns the syntax of a file, or nil if Rootline cannot read its language.
func (all Syntaxes) Of(file string) *Syntax {
	for _, syntax := range all {
		if syntax.Extension == path.Ext(file) {
			return syntax
		}
	}
	return nil
}

// testName returns what a file's name suggests about tests, which is nothing for an unknown language.
func (all Syntaxes) testName(file string) TestName {
	if syntax := all.Of(file); syntax != nil {
		return syntax.TestName(path.Base(file))
	}
	return TestName{}
}

// IsText reports whether a source is in an encoding that regular expressions can search. UTF-16 is not, and has zeros in it.
func IsText(source []byte) bool { return !slices.Contains(source, 0) }

// CutLiterals takes the comments and the string literals out of a source, given a pattern that matches both. Each literal leaves
// a pair of quotes in the code. isComment gets a match and the code before it, and reports whether the match has no effect.
func CutLiterals(source string, pattern *regexp.Regexp, isComment func(match, before string) bool) (code string, literals []string) {
	var rest strings.Builder
	from := 0
	for _, at := range pattern.FindAllStringIndex(source, -1) {
		rest.WriteString(source[from:at[0]])
		from = at[1]
		if match := source[at[0]:at[1]]; !isComment(match, rest.String()) {
			literals = append(literals, match)
			rest.WriteString(`""`)
		}
	}
	return rest.String() + source[from:], literals
}
