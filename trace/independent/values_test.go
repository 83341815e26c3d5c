package independent

const (
	valueEntry    = 1
	slotNameEntry = 2
	spanNameEntry = 3
	codeNameEntry = 4
	pathEntry     = 5
	errorEntry    = 6

	symbolKind     = 7
	recordKind     = 10
	tupleKind      = 11
	unreadableKind = 14
	sharedKind     = 64 // format 1 only
)

type entry struct {
	kind uint64
	data []byte
}

// value is missing if its Kind is 0.
type value struct {
	Kind     uint64
	Text     string
	Items    []field
	Type     string
	LeftOut  int64
	Identity uint64
}

type field struct {
	Name  string
	Value value
}

type edge struct {
	From, To int64
	Branch   uint64
}

type frame struct {
	Function, File string
	Line           int64
}

type failure struct {
	Type, Message string
	Frames        []frame
	Cause         *failure
}

func (r *recording) readEntries(s segment) {
	c := &cursor{s.data}
	for i := range s.count {
		header := c.uint()
		r.entries[s.key+i] = entry{kind: header % 8, data: c.take(header / 8)}
	}
	expect(!c.more(), "as many entries as the label counts")
}

func (r *recording) entry(number, kind uint64) *cursor {
	expect(r.entries[number].kind == kind, "an earlier entry of the right type")
	return &cursor{r.entries[number].data}
}

// value decodes a value. In format 2, shared is nil.
func (c *cursor) value(shared *sharedParts) value {
	v := value{Kind: c.uint()}
	if shared != nil && v.Kind == sharedKind {
		number := c.uint()
		shared.values[number] = c.value(shared)
		return shared.values[number]
	}
	if shared != nil && v.Kind > sharedKind {
		return shared.values[v.Kind-sharedKind]
	}

	parts := mask(c.uint())
	if parts.has(0) {
		v.Text = c.string()
	}
	if parts.has(1) {
		v.Items = c.fields(shared)
	}
	if parts.has(2) {
		v.Type = c.string()
	}
	if parts.has(3) {
		v.LeftOut = c.int()
	}
	if parts.has(4) {
		v.Identity = c.uint()
	}
	if parts.has(5) {
		c.string()
	}
	return v
}

func (c *cursor) fields(shared *sharedParts) []field {
	return list(c, func() field { return field{c.string(), c.value(shared)} })
}

func (c *cursor) path() []edge {
	return list(c, func() edge { return edge{c.int(), c.int(), c.uint()} })
}

func (c *cursor) failure() *failure {
	f := &failure{Type: c.string(), Message: c.string()}
	f.Frames = list(c, func() frame { return frame{c.string(), c.string(), c.int()} })
	if c.uint() == 1 {
		f.Cause = c.failure()
	}
	return f
}
