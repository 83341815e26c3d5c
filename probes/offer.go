package probes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Offered is the kind of the notes that each hold an [Offer]. Only the recordings of experiments have them.
const Offered trace.NoteKind = "offer"

// Offer is a mutation that a probe reports it can make, on one of the lines in [Session.Survey].
type Offer struct {
	Force
	// Reached is the line that appears in a call's path if the call runs the mutated code.
	Reached int
	// Edit is the mutation as a change to the source. It is zero if the probe does not know the source.
	Edit Edit
}

// Edit puts a text in the place of some source. Columns count bytes from 1, and the last is beyond the end.
type Edit struct {
	Line, Column, LastLine, LastColumn int
	Text                               string
}

// Replaced stands in an edit's text for the source that it replaces.
const Replaced = "{}"

// Note encodes the offer as a probe reports it.
func (o Offer) Note() trace.Note {
	e := o.Edit
	text := fmt.Sprintf("%s\n%d %d %d %d %d\n%s", o.Typed, o.Reached, e.Line, e.Column, e.LastLine, e.LastColumn, e.Text)
	return trace.Note{Kind: Offered, Text: text}
}

// OffersIn decodes the offers in the notes of a recording.
func OffersIn(recording *trace.Recording) (offers []Offer) {
	for _, note := range recording.Notes {
		parts := strings.SplitN(note.Text, "\n", 3)
		if note.Kind != Offered || len(parts) < 3 {
			continue
		}
		force, err := ParseForce(parts[0])
		o := Offer{Force: force, Edit: Edit{Text: parts[2]}}
		if n, _ := fmt.Sscan(parts[1], &o.Reached, &o.Edit.Line, &o.Edit.Column, &o.Edit.LastLine, &o.Edit.LastColumn); n == 5 && err == nil {
			offers = append(offers, o)
		}
	}
	return offers
}

// Apply returns the lines of a source that the edit touches, and what becomes of them. Both are nil if it does not fit.
func (e Edit) Apply(source *trace.Source) (before, after []string) {
	first, last := e.Line-source.Line, e.LastLine-source.Line
	if first < 0 || last < first || last >= len(source.Lines) || e.Column < 1 || e.LastColumn < 1 ||
		e.Column > len(source.Lines[first])+1 || e.LastColumn > len(source.Lines[last])+1 {
		return nil, nil
	}
	before = slices.Clone(source.Lines[first : last+1])
	whole := strings.Join(before, "\n")
	from, to := e.Column-1, len(whole)-len(source.Lines[last])+e.LastColumn-1
	// A secret's label differs from the secret in length, so the columns after a label are not those of the real source.
	if secret := strings.Index(whole, strings.TrimSuffix(trace.SecretLabel(""), ">")); from > to || 0 <= secret && secret < to {
		return nil, nil
	}
	text := whole[:from] + strings.Replace(e.Text, Replaced, whole[from:to], 1) + whole[to:]
	if strings.TrimSpace(text) == "" {
		return before, []string{}
	}
	return before, strings.Split(text, "\n")
}

// Locator is a [Runtime] whose offers have no edits.
type Locator interface {
	// Locate derives the edit from the text of the line. It returns zero if the text is ambiguous.
	Locate(offer Offer, line string) Edit
}
