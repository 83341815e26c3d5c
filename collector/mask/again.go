package mask

import "github.com/rootline/rootline/trace"

// Known masks only the secrets that a masker has already recognised, and learns none. It is for what has been masked before.
type Known struct{ known *known }

// Known shares the masker's state, so the two are for one goroutine at a time.
func (m *Masker) Known() Known { return Known{&m.known} }

// Text masks the known secrets within a text.
func (k Known) Text(text string) string { return k.known.replace(text) }

// Code is like Text, for a statement or a line of source.
func (k Known) Code(code string) string { return k.known.replace(code) }

// Scalar is like Text, for a value without items.
func (k Known) Scalar(v *trace.Value) {
	if !isText(v) && v.Kind != trace.ErrorValue && (v.Kind != trace.Number && v.Kind != trace.Symbol || len(v.Text) < shortestWithin) {
		return
	}
	if label, ok := k.known.whole(v.Text); ok && v.Kind != trace.ErrorValue {
		*v = trace.Value{Kind: trace.Secret, Text: label}
	} else if isText(v) || v.Kind == trace.ErrorValue {
		v.Text = k.known.replace(v.Text)
	}
}
