package probes

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Force is a change to the program for one run. A condition, an operand or a statement is known by where it begins,
// which is the same in every run.
type Force struct {
	// Typed is the whole as the user gave it.
	Typed string
	// File is a path, or the end of one. Column counts from 1, and "0" means the first on the line.
	// In a JVM it counts those on the line.
	File, Line, Column string
	Action             trace.Action
}

var forcePattern = regexp.MustCompile(`^([^\n]+?):([1-9]\d{0,8})(?::([1-9]\d{0,8}))?=(?i:(true|false|skip|drop|invert|shift))$`)

// ParseForce reads FILE:LINE[:COLUMN]=ACTION.
func ParseForce(typed string) (Force, error) {
	typed = strings.TrimSpace(typed)
	parts := forcePattern.FindStringSubmatch(typed)
	if parts == nil {
		return Force{}, fmt.Errorf("--force %q is not FILE:LINE[:COLUMN]=true, =false, =skip, =drop, =invert or =shift", typed)
	}
	return Force{typed, path.Clean(parts[1]), parts[2], cmp.Or(parts[3], "0"), trace.Action(strings.ToLower(parts[4]))}, nil
}

// ForcedIn returns the forced changes that are in the files of one runtime.
func (s Session) ForcedIn(runtime string) []Force {
	return slices.DeleteFunc(slices.Clone(s.Forced), func(f Force) bool { return s.Runtimes.NameFor(f.File) != runtime })
}

// Order encodes the change for a probe's settings.
func (f Force) Order() string {
	return strings.Join([]string{f.Typed, f.File, f.Line, f.Column, string(f.Action)}, "\n")
}
