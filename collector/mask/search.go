package mask

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A finding is a stretch of a text that a label takes the place of.
type finding struct {
	start, end int
	label      string
}

// replace puts labels in a text. Findings that overlap get the label of the longest, and leave nothing between them.
func replace(text string, found []finding) string {
	if len(found) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, f := range merge(found) {
		masked.WriteString(text[done:f.start])
		masked.WriteString(trace.SecretLabel(f.label))
		done = f.end
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// merge sorts findings in place, and joins those that overlap under the label of the longest.
func merge(found []finding) []finding {
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(a.start, b.start) })
	merged, longest := found[:0], 0
	for _, f := range found {
		if len(merged) == 0 || f.start >= merged[len(merged)-1].end {
			merged, longest = append(merged, f), f.end-f.start
			continue
		}
		last := &merged[len(merged)-1]
		if last.end = max(last.end, f.end); f.end-f.start > longest {
			last.label, longest = f.label, f.end-f.start
		}
	}
	return merged
}

// A textKind says what is known about a text that is searched.
type textKind struct {
	// code is source or SQL, where a plain word is a secret only in quotes.
	code bool
	// cut says that the text goes on beyond its end.
	cut bool
	// expandsVariables says that it is a string literal in which $name stands for a variable, as in Kotlin.
	expandsVariables bool
}

// search adds the known secrets in a text, in all their forms.
func (k *known) search(text string, kind textKind, found []finding) []finding {
	if k.count == 0 || len(text) < shortestWithin {
		return found
	}
	return k.searchEscaped(text, kind, k.searchPlain(text, kind, found), escapeDepth)
}

// searchPlain adds the known secrets, whole or shortened, that a text has as it is written, with no escapes undone.
func (k *known) searchPlain(text string, kind textKind, found []finding) []finding {
	var g gram
	// No form is looked up before formsFrom, and no fragment before fragmentsFrom, which keeps the search linear.
	formsFrom, fragmentsFrom := shortestWithin-1, shortestWithin-1
	filter := k.filter
	for i := range len(text) {
		g = (g<<8 | gram(text[i])) & gramMask
		if bit := k.bit(g); filter[bit/64]&(1<<(bit%64)) == 0 || i < formsFrom {
			continue
		}
		start := i - shortestWithin + 1
		if f := k.longestAt(text, start, g, kind); f != nil {
			found = append(found, k.finding(text, start, start+len(f.text), f))
			formsFrom = found[len(found)-1].end + shortestWithin - 1
		} else if i >= fragmentsFrom {
			found, fragmentsFrom = k.fragmentsAt(text, start, g, kind, found)
		}
	}
	for from := 0; k.archive.words != nil; {
		start, end := k.archive.next(text, from)
		if start < 0 {
			break
		}
		from = end
		if !withinLabel(text, start, end) {
			found = append(found, finding{start, end, k.label(text[start:end])})
		}
	}
	return found
}

// longestAt returns the longest form that a text has at an offset, or nil.
func (k *known) longestAt(text string, start int, head gram, kind textKind) (longest *form) {
	for _, g := range k.generations {
		for _, length := range g.lengths[head] {
			end := start + int(length)
			if end > len(text) || longest != nil && int(length) <= len(longest.text) {
				continue
			}
			if f := g.forms[text[start:end]]; f != nil && (!f.word || standsAsWord(text, start, end, kind)) &&
				!k.isOrdinary(f) && !withinLabel(text, start, end) {
				longest = f
			}
		}
	}
	return longest
}

// beginsWord reports whether a word may begin at an offset. An escape such as \n or %20 counts as the end of the word before.
func beginsWord(text string, at int) bool {
	return at == 0 || !isAlnum(text[at-1]) || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%'
}

func endsWord(text string, at int) bool { return at == len(text) || !isAlnum(text[at]) }

// standsAsWord reports whether a stretch of a text is a word or a number of its own, and no part of a longer one. In code, a word must
// also touch a quote.
func standsAsWord(text string, start, end int, kind textKind) bool {
	if isDigit(text[start]) {
		return beginsWord(text, start) && (end == len(text) || !isDigit(text[end]))
	}
	if kind.code {
		return (start > 0 && isQuote(text[start-1]) || end < len(text) && isQuote(text[end])) && beginsWord(text, start) && endsWord(text, end)
	}
	return beginsWord(text, start) && endsWord(text, end)
}

func isBase64Byte(c byte) bool { return isWordByte(c) || c == '+' || c == '/' }

// finding returns the finding for a form that was matched in a stretch of a text. It widens the stretch to take in the rest of a cut
// secret, or the edges of base64.
func (k *known) finding(text string, start, end int, f *form) finding {
	switch {
	case f.cut:
		end = skip(text, end, func(c byte) bool { return !isSpace(c) && !isQuote(c) && strings.IndexByte("&;,<", c) < 0 })
	case f.base64 && end < len(text) && isBase64Byte(text[end]):
		end = skip(text, end+1, func(c byte) bool { return c == '=' })
	}
	if f.base64 && start > 0 && isAlnum(text[start-1]) {
		start--
	}
	return finding{start, end, k.label(f.secret)}
}

// A fragment is a stretch that a text has in common with a form, from an offset in that.
type fragment struct {
	start, end int
	place
}

// fragmentsAt adds what a gram shows to be a shortened secret, and returns the offset in the text from which on more may be.
func (k *known) fragmentsAt(text string, start int, key gram, kind textKind, found []finding) (_ []finding, resume int) {
	for _, g := range k.generations {
		at := g.places[key]
		if at.form == nil {
			continue
		}
		f, whole := fragment{start, start + shortestWithin, at}, at.form.text
		for f.start > max(start-longestIndexed, 0) && f.offset > 0 && text[f.start-1] == whole[f.offset-1] {
			f.start, f.offset = f.start-1, f.offset-1
		}
		f.end += commonPrefix(text[f.end:], whole[f.offset+f.end-f.start:])
		resume = max(resume, f.end)
		switch {
		case withinLabel(text, f.start, f.end):
		case f.end-f.start == len(whole) && !at.form.word:
			found = append(found, k.finding(text, f.start, f.end, at.form))
		case f.end-f.start < len(whole) && f.isShortened(text, kind):
			f.joinAcrossEllipsis(text)
			found = append(found, finding{f.start, f.end, k.label(at.form.secret)})
		}
	}
	return found, resume
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

var ellipses = []string{"...", trace.Ellipsis}

// isShortened reports whether the fragment is what is left of a shortened secret, and not innocent text that has some bytes in common
// with it.
func (f *fragment) isShortened(text string, kind textKind) bool {
	piece, whole := text[f.start:f.end], f.form.text
	isHead, isTail := f.offset == 0, f.offset+len(piece) == len(whole)
	cutBefore := endsWithAny(text[:f.start], ellipses)
	cutAfter := kind.cut && f.end == len(text) ||
		slices.ContainsFunc(ellipses, func(e string) bool { return strings.HasPrefix(text[f.end:], e) })
	if (isHead || cutBefore) && (isTail || cutAfter) {
		return true
	}
	if f.form.text != f.form.secret || f.form.word && kind.code {
		return false
	}
	// A slice that the program took stands alone. An ID that only begins as a secret does, as those made from the time do, goes on.
	standsAlone := (cutBefore || f.start == 0 || !isWordByte(text[f.start-1])) && (f.end == len(text) || !isWordByte(text[f.end]))
	if standsAlone && (generated(piece) ||
		isHead && 2*len(piece) >= len(whole) && len(piece) >= 10 && (mixesDigits(piece) || len(piece) >= 16)) {
		return true
	}
	return len(piece) >= 20 && 3*len(piece) >= 2*min(len(whole), 48) && generated(piece)
}

// joinAcrossEllipsis takes in the other end of a secret whose middle was left out, however little of that end there is.
func (f *fragment) joinAcrossEllipsis(text string) {
	whole := f.form.text
	after := whole[f.offset+f.end-f.start:]
	for _, ellipsis := range ellipses {
		if rest, isCut := strings.CutPrefix(text[f.end:], ellipsis); isCut {
			for n := min(len(rest), len(after), 64); n > 0; n-- {
				if strings.HasSuffix(after, rest[:n]) && endsWord(rest, n) {
					f.end += len(ellipsis) + n
					return
				}
			}
		}
		if before, isCut := strings.CutSuffix(text[:f.start], ellipsis); isCut {
			for n := min(len(before), f.offset, 64); n > 0; n-- {
				if strings.HasSuffix(before, whole[:n]) && beginsWord(before, len(before)-n) {
					f.start -= len(ellipsis) + n
					return
				}
			}
		}
	}
}

// Known masks only the secrets that a masker has already recognised, and learns none. It is for what has been masked before.
type Known struct{ known *known }

// Known returns a view of the masker that masks only known secrets. It shares the masker's state, so the two are for one goroutine at a
// time.
func (m *Masker) Known() Known { return Known{&m.known} }

// Text masks the known secrets within a text.
func (k Known) Text(text string) string { return replace(text, k.known.search(text, textKind{}, nil)) }

// Code is like Text, for a statement or a line of source.
func (k Known) Code(code string) string {
	return replace(code, k.known.search(code, textKind{code: true}, nil))
}

// Scalar is like Text, for a value without items.
func (k Known) Scalar(v *trace.Value) {
	switch {
	case v.Kind == trace.ErrorValue:
		v.Text = k.Text(v.Text)
	case isText(v) || isLongScalar(v):
		if label, ok := k.known.whole(v.Text); ok {
			*v = trace.Value{Kind: trace.Secret, Text: label}
		} else if v.Kind != trace.Number {
			replaceIn(v, k.known.search(v.Text, textKind{cut: v.More != 0, code: v.Kind == trace.Symbol}, nil))
		}
	}
}

// isLongScalar reports whether a value is a number or a symbol that is long enough to be searched for secrets.
func isLongScalar(v *trace.Value) bool {
	return (v.Kind == trace.Number || v.Kind == trace.Symbol) && len(v.Text) >= shortestWithin
}

// replaceIn is replace for a value, which becomes a secret if nothing else is left of it.
func replaceIn(v *trace.Value, found []finding) {
	if len(found) == 0 {
		return
	}
	if found = merge(found); found[0].start == 0 && found[0].end == len(v.Text) {
		*v = trace.Value{Kind: trace.Secret, Text: found[0].label}
	} else {
		v.Text = replace(v.Text, found)
	}
}
