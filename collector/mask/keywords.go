package mask

import "iter"

// A keywordIndex finds any of some keywords in one pass over a text, in any case. Each keyword has a number of the caller's.
type keywordIndex struct {
	// thirds has, for the first two bytes of each keyword, a bit for the third. That rules out most places in a text.
	thirds  [1 << 10]uint32
	byStart map[uint32][]keyword
}

type keyword struct {
	text   string
	number int
}

// fold keeps the five bits of a byte in which a letter's cases agree.
func fold(c byte) uint32 { return uint32(c & 31) }

func (k *keywordIndex) add(text string, number int) {
	if k.byStart == nil {
		k.byStart = map[uint32][]keyword{}
	}
	if len(text) == 1 {
		for c := range byte(32) {
			k.insert(fold(text[0])<<5|fold(c), ^uint32(0), keyword{text, number})
		}
		return
	}
	thirds := ^uint32(0)
	if len(text) > 2 {
		thirds = 1 << fold(text[2])
	}
	k.insert(fold(text[0])<<5|fold(text[1]), thirds, keyword{text, number})
}

// insert files a keyword under its first two folded bytes, with a bit in thirds for each byte that may follow them.
func (k *keywordIndex) insert(start, thirds uint32, word keyword) {
	k.thirds[start] |= thirds
	k.byStart[start] = append(k.byStart[start], word)
}

// all yields the offset and the number of each keyword that begins before a text's last two bytes.
func (k *keywordIndex) all(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := k.next(text, 0); at >= 0; at = k.next(text, at+1) {
			for _, word := range k.byStart[fold(text[at])<<5|fold(text[at+1])] {
				if hasPrefixFold(text[at:], word.text) && !yield(at, word.number) {
					return
				}
			}
		}
	}
}

// next returns the first offset from one on at which a keyword may begin, or -1.
func (k *keywordIndex) next(text string, from int) int {
	if from+2 >= len(text) {
		return -1
	}
	start := fold(text[from])<<5 | fold(text[from+1])
	for i := from + 2; i < len(text); i++ {
		third := fold(text[i])
		if k.thirds[start%(1<<10)]&(1<<third) != 0 {
			return i - 2
		}
		start = start<<5 | third
	}
	return -1
}
