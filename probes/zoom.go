package probes

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rootline/rootline/trace"
)

// Zoom names the functions whose lines and locals are recorded, and tracks whether each name had any effect. A nil Zoom names none.
type Zoom struct {
	mu    sync.Mutex
	names []zoomedName
}

// A zoomedName is one argument of --zoom. plain is the name without optional punctuation, and stepped says that it has had a step.
type zoomedName struct {
	typed, plain string
	stepped      bool
	// obstacle is why a function of this name may have no steps. It is set once such a function has run.
	obstacle string
}

// ParseZoom parses the arguments of --zoom: functions' names as reports print them, or the ends of such names. It returns nil for nil.
func ParseZoom(names []string) (*Zoom, error) {
	if names == nil {
		return nil, nil
	}
	z := new(Zoom)
	for _, typed := range names {
		typed = strings.TrimSpace(typed)
		plain := unmarked.Replace(typed)
		if !functionName.MatchString(plain) {
			return nil, fmt.Errorf("--zoom %q is not a function's name; give one as reports print it, such as payments.chargeKey", typed)
		}
		z.names = append(z.names, zoomedName{typed: typed, plain: plain})
	}
	return z, nil
}

// functionName rules out a position, a span's ID, a list and a path.
var functionName = regexp.MustCompile(`^[^./:,#\pC]([^:,#\pC]*[^./:,#\pC])?$`)

// unmarked removes the punctuation that a user may leave out of a name.
var unmarked = strings.NewReplacer("(", "", ")", "", "*", "", ".<locals>", "")

// Names returns the names in the form that [IsNamed] takes.
func (z *Zoom) Names() (names []string) {
	for i := 0; z != nil && i < len(z.names); i++ {
		names = append(names, z.names[i].plain)
	}
	return names
}

// IsNamed reports whether a function's full or short name ends with one of [Zoom.Names], from a dot or a slash on.
// The probes in Python and the JVM have the same rule.
func IsNamed(full, short, name string) bool {
	full, short = "."+unmarked.Replace(full), "."+unmarked.Replace(short)
	return strings.HasSuffix(full, "."+name) || strings.HasSuffix(full, "/"+name) || strings.HasSuffix(short, "."+name)
}

// Meet records that a function has run, and reports whether the function is zoomed. If no steps follow, a note gives the obstacle as the
// reason.
func (z *Zoom) Meet(f *trace.Function, obstacle string) bool {
	return z.update(f, func(name *zoomedName) { name.obstacle = obstacle })
}

// Stepped records that a step of a function has arrived, so that [Zoom.Notes] has no note for its name.
func (z *Zoom) Stepped(f *trace.Function) {
	z.update(f, func(name *zoomedName) { name.stepped = true })
}

// update calls change for each name that matches a function, and reports whether any did.
func (z *Zoom) update(f *trace.Function, change func(*zoomedName)) (found bool) {
	if z == nil {
		return false
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	for i := range z.names {
		if IsNamed(f.Name, f.Short, z.names[i].plain) {
			change(&z.names[i])
			found = true
		}
	}
	return found
}

// Notes gives a reason for each name that has had no steps. It is for after the probes have closed.
func (z *Zoom) Notes() (notes []trace.Note) {
	for i := 0; z != nil && i < len(z.names); i++ {
		if name := z.names[i]; !name.stepped {
			why := cmp.Or(name.obstacle, "no function of that name ran, or it is out of scope")
			notes = append(notes, trace.Note{Kind: trace.Limit, Text: "--zoom " + name.typed + " did nothing: " + why})
		}
	}
	return notes
}
