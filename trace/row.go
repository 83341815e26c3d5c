package trace

import "time"

// Row is what a recording holds of a span at one moment, with a [Ref] in place of each value. A span's first row has a Kind, and
// with it Process, Thread, Function and Start. A later row has no Kind: its lists add to the span's, and whatever else it sets
// replaces what was there. End counts only with an Ending.
type Row struct {
	ID, Parent SpanID
	Scenario   ScenarioID
	Process    ProcessID
	Thread     uint64
	Kind       Kind
	Function   FunctionID
	Ending     Ending
	CallLine   int
	Start, End time.Duration
	Path       Ref
	// Args that have no name are those of the function's parameters in the same places.
	Args []Slot
	// Results make a tuple if there are several.
	Results []Slot
	// After has the state in which a call left each of its arguments, in the same places. An argument that did not change has no value.
	After  []Slot
	Folded []Fold
	// Details is nil for most rows.
	Details *RowDetails
}

// RowDetails holds the parts that few rows have. They are described under the same names in [Span].
type RowDetails struct {
	Name, Error                          Ref
	Caught, Changed, Attributes, Payload []Slot
	Steps                                []StepRow
	Links                                []SpanID
}

// Slot is a [Field] with references in place of its name and its value. A slot with no value only holds a place.
type Slot struct {
	Name, Value Ref
	// Object is the value's [Value.Identity]. It is kept apart, so that equal states of different objects are one entry.
	Object uint32
}

// StepRow is a [Step] with slots in place of its locals.
type StepRow struct {
	Line, Omitted int
	Locals        []Slot
}

// The bits of a row's mask. The first seven are all that the rows of an ordinary call need, and fit one byte.
const (
	rowBegins = 1 << iota
	rowCallLine
	rowArgs
	rowEnd
	rowResults
	rowPath
	rowAfter
	rowID
	rowParent
	rowThread
	rowKind
	rowEnding
	rowFolded
	rowName
	rowError
	rowCaught
	rowChanged
	rowAttributes
	rowPayload
	rowSteps
	rowLinks
	// Each bit from firstUnknownPart on stands for a counted string, which this version skips.
	firstUnknownPart

	rowDetails = firstUnknownPart - rowName
)

// The low bits of the header of a list of slots. The rest hold its length.
const (
	slotsNamed = 1 << iota
	slotsIdentified
	slotFlagBits = iota
)

// slotFlags returns the header's flags for a list of slots: whether any has a name, and whether any has an object.
func slotFlags(slots []Slot) (flags uint64) {
	for i := range slots {
		flags |= bitIf(slotsNamed, slots[i].Name != 0) | bitIf(slotsIdentified, slots[i].Object != 0)
	}
	return flags
}

// A number is written as its distance from the newest if it is nearer than this. A loop mostly uses values that it has only just made,
// and objects that it made some time before. The choice is the writer's, and a reader takes either form.
const (
	valueWindow  = 1 << 5
	objectWindow = 1 << 12
)

// A cursor holds what the rows of one segment are written relative to. The encoder and the decoder each keep one.
type cursor struct {
	// lastBegun is the ID in the last first row, and process and thread are that span's.
	lastBegun SpanID
	process   ProcessID
	thread    uint64
	time      time.Duration
	// open is the stack of spans from which a row's ID and parent are predicted.
	open []SpanID
	// newestValue and newestObject are the highest numbers so far.
	newestValue, newestObject uint64
}

// top returns the innermost open span, or zero.
func (c *cursor) top() SpanID {
	if len(c.open) == 0 {
		return 0
	}
	return c.open[len(c.open)-1]
}

// advance updates the stack after a row.
func (c *cursor) advance(row *Row, mask uint64) {
	if mask&rowBegins != 0 {
		if mask&rowParent != 0 && row.Parent != 0 && row.Parent != row.ID {
			c.open = append(c.open, row.Parent)
		}
		c.open, c.lastBegun = append(c.open, row.ID), row.ID
	}
	if mask&rowEnd != 0 && len(c.open) > 0 && c.top() == row.ID {
		c.open = c.open[:len(c.open)-1]
	}
}
