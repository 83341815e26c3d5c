package compare

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A textRange is a range of bytes in a text.
type textRange struct {
	whole    string
	from, to int
}

func (e textRange) text() string { return e.whole[e.from:e.to] }

// before returns up to 200 bytes of the text just before the range.
func (e textRange) before() string {
	const most = 200
	return e.whole[max(e.from-most, 0):e.from]
}

// part returns a range within this one.
func (e textRange) part(offset, size int) textRange {
	return textRange{e.whole, e.from + offset, e.from + offset + size}
}

// tokenSigns are those that base 64, and the signed tokens that are made of it, have between their letters and digits.
const tokenSigns = "+/=_-.:$%"

// token returns the range's text, widened to all the letters, digits and token signs around it.
func (e textRange) token() string {
	isPart := func(c byte) bool {
		return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte(tokenSigns, c) >= 0
	}
	const most = 4096
	from, to := e.from, e.to
	for from > max(e.from-most, 0) && isPart(e.whole[from-1]) {
		from--
	}
	for to < min(e.to+most, len(e.whole)) && isPart(e.whole[to]) {
		to++
	}
	return e.whole[from:to]
}

// A hunk is one place at which two texts differ. It has a shape if each side is one piece of that shape.
type hunk struct {
	old, new textRange
	shape    shape
}

// hunks returns the places at which two texts differ, in order.
func hunks(old, new string) (all []hunk) {
	a, b := textRange{old, 0, len(old)}, textRange{new, 0, len(new)}
	oldLines, newLines := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(new))
	if len(oldLines) < 2 && len(newLines) < 2 {
		return pieceHunks(nil, a, b)
	}
	// Splitting into pieces is slow, so only the lines that differ are split.
	for _, lines := range diffParts(a, b, oldLines, newLines, len(oldLines) == len(newLines)) {
		all = pieceHunks(all, lines.old, lines.new)
	}
	return all
}

// diffParts returns a hunk for each run of parts, such as lines or words, in which two ranges differ. With aligned set it compares the
// parts by position, and otherwise by their longest common subsequence.
func diffParts(old, new textRange, oldParts, newParts []string, aligned bool) (all []hunk) {
	var edits []lcs.Diff
	for i := 0; aligned && i < len(oldParts); i++ {
		if oldParts[i] != newParts[i] {
			edits = append(edits, lcs.Diff{Start: i, End: i + 1, ReplStart: i, ReplEnd: i + 1})
		}
	}
	if !aligned {
		edits = lcs.DiffLines(oldParts, newParts)
	}
	oldAt, newAt := offsets(oldParts), offsets(newParts)
	for _, e := range edits {
		all = append(all, hunk{
			old: old.part(oldAt[e.Start], oldAt[e.End]-oldAt[e.Start]), new: new.part(newAt[e.ReplStart], newAt[e.ReplEnd]-newAt[e.ReplStart]),
		})
	}
	return all
}

// offsets returns where each part begins, and where the last ends.
func offsets(parts []string) []int {
	at := make([]int, len(parts)+1)
	for i, part := range parts {
		at[i+1] = at[i] + len(part)
	}
	return at
}

// shapeOf returns the shape of a text that is one piece, or else none.
func shapeOf(text string) shape {
	if all := splitPieces(text); len(all) == 1 {
		return all[0].shape
	}
	return 0
}

// pieceHunks splits two ranges into pieces, and appends a hunk for each place where the pieces differ.
func pieceHunks(all []hunk, old, new textRange) []hunk {
	a, b := splitPieces(old.text()), splitPieces(new.text())
	texts := func(pieces []piece) (texts []string) {
		for _, p := range pieces {
			texts = append(texts, p.text)
		}
		return texts
	}
	aligned := slices.EqualFunc(a, b, func(x, y piece) bool { return x.text == y.text || x.shape != 0 && y.shape != 0 })
	for _, h := range diffParts(old, new, texts(a), texts(b), aligned) {
		h.shape = shapeOf(h.old.text())
		if h.shape != shapeOf(h.new.text()) {
			h.shape = 0
		}
		if h.shape == pathShape {
			all = pathHunks(all, h)
		} else {
			all = append(all, h)
		}
	}
	return all
}

// depthInCheckout returns how many names of a path lie within a review's checkout of the base, or -1 for a path elsewhere.
func depthInCheckout(names []string) int {
	at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, BaseFolder) })
	if at < 0 {
		return -1
	}
	// The checkout is a folder within that one.
	return max(len(names)-at-2, 0)
}

// pathHunks compares two file paths name by name, and appends a hunk for each difference. The folder of a review's checkout, and
// what stands in its place in the other path, are one hunk.
func pathHunks(all []hunk, whole hunk) []hunk {
	old, new := whole.old, whole.new
	a, b := strings.SplitAfter(old.text(), "/"), strings.SplitAfter(new.text(), "/")
	kept := max(depthInCheckout(a), depthInCheckout(b))
	isTemporary := kept < 0 && temporary.MatchString(old.text()) && temporary.MatchString(new.text())
	switch {
	case kept >= 0 && kept < min(len(a), len(b)):
		tail := func(e textRange, names []string) (textRange, []string) {
			names = names[len(names)-kept:]
			e.from = e.to - len(strings.Join(names, ""))
			return e, names
		}
		old, a = tail(old, a)
		new, b = tail(new, b)
		folders := hunk{whole.old.part(0, old.from-whole.old.from), whole.new.part(0, new.from-whole.new.from), checkoutShape}
		if folders.old.text() != folders.new.text() {
			all = append(all, folders)
		}
	case len(a) != len(b), !isTemporary && mayBeOneFile(old.text(), new.text()):
		return append(all, whole)
	}
	for _, h := range diffParts(old, new, a, b, true) {
		h.shape = temporaryShape
		if isTemporary {
			all = append(all, h)
		} else {
			all = pieceHunks(all, h.old, h.new)
		}
	}
	return all
}

// mayBeOneFile reports whether two paths may lead to one file in two checkouts: it has the same name, in a folder of the same name.
func mayBeOneFile(a, b string) bool {
	return path.Ext(a) != "" && path.Base(a) == path.Base(b) && path.Base(path.Dir(a)) == path.Base(path.Dir(b))
}
