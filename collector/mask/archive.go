package mask

import "hash/maphash"

const (
	// archiveWords takes 16 MiB. With a million secrets in it, fewer than one text in a million is taken for one.
	archiveWords = 1 << 21
	// longestArchived is the longest secret that the archive finds within a text. It finds a whole value of any length.
	longestArchived = 1 << 12
)

// An archive is a Bloom filter of the secrets that no longer fit in memory. It never forgets one. When it is overfull it errs the other
// way, and takes other texts of the same lengths for secrets.
type archive struct {
	words   []uint64
	lengths [longestArchived + 1]bool
	longest int
}

// wordAndBits returns the word of the Bloom filter that a text hashes to, and the text's bits in that word. Distinctive secrets are the
// many, and have their own half of the filter, so that they never make a plain word look like a secret.
func (a *archive) wordAndBits(text string, isDistinctive bool) (*uint64, uint64) {
	sum, pattern := maphash.String(hashSeed, text), uint64(0)
	for range 6 {
		pattern, sum = pattern|1<<(sum%64), sum/64
	}
	index := sum % (archiveWords / 2)
	if isDistinctive {
		index += archiveWords / 2
	}
	return &a.words[index], pattern
}

// hasBits reports whether all of a text's bits are set, in the filter's half for distinctive secrets or in the other half.
func (a *archive) hasBits(text string, isDistinctive bool) bool {
	word, pattern := a.wordAndBits(text, isDistinctive)
	return *word&pattern == pattern
}

// prefixOf returns the first shortestWithin bytes of a text. The archive holds each secret's prefix too, so that a search can rule out most
// offsets with one look-up.
func prefixOf(text string) string { return text[:min(len(text), shortestWithin)] }

func (a *archive) add(secret string) {
	if a.words == nil {
		a.words = make([]uint64, archiveWords)
	}
	for _, text := range []string{prefixOf(secret), secret} {
		word, pattern := a.wordAndBits(text, distinctive(secret))
		*word |= pattern
	}
	length := min(len(secret), longestArchived)
	a.lengths[length], a.longest = true, max(a.longest, length)
}

// has reports whether a whole text is probably an archived secret.
func (a *archive) has(text string) bool {
	if a.words == nil || !a.lengths[min(len(text), longestArchived)] {
		return false
	}
	isDistinctive := distinctive(text)
	return a.hasBits(prefixOf(text), isDistinctive) && a.hasBits(text, isDistinctive)
}

// next returns the first archived secret that begins a word of a text, from an offset on, and ends one. It returns -1 if there is none.
func (a *archive) next(text string, from int) (start, end int) {
	for start = from; start+shortestWithin <= len(text); start++ {
		if !beginsWord(text, start) || isSpace(text[start]) ||
			!a.hasBits(prefixOf(text[start:]), true) && !a.hasBits(prefixOf(text[start:]), false) {
			continue
		}
		for end = min(len(text), start+a.longest); end >= start+shortestWithin; end-- {
			if a.lengths[end-start] && endsWord(text, end) && a.has(text[start:end]) {
				return start, end
			}
		}
	}
	return -1, -1
}
