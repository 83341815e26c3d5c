package mask

import (
	"encoding/base64"
	"encoding/hex"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// A secret is recognised as a whole value from shortestWhole bytes on, and within a text
	// from shortestWithin. Shorter ones turn up everywhere by chance.
	shortestWhole  = 4
	shortestWithin = 6

	// A generation is full with generationSize secrets, or with generationBytes of them.
	generationSize  = 1 << 12
	generationBytes = 1 << 20

	// longestLookedUp bounds the work at one place in a text. A longer secret is found through its grams.
	longestLookedUp = 1 << 10
	// The grams of a secret are gramStride apart, within its first longestIndexed bytes.
	gramStride     = 3
	longestIndexed = 1 << 12
	// longestEncoded is how much of a secret its encoded forms stand for.
	longestEncoded = 192
)

// A gram is shortestWithin consecutive bytes of a text, packed into an integer. Secrets are indexed by their grams.
type gram uint64

const gramMask = 1<<(8*shortestWithin) - 1

// gramOf returns the gram with which a text begins.
func gramOf(text string) (g gram) {
	for i := range shortestWithin {
		g = g<<8 | gram(text[i])
	}
	return g
}

// A form is one way in which a secret is written.
type form struct {
	text, secret string
	// cut says that the form goes on beyond its text.
	cut bool
	// base64 says that its text lacks the characters at each end that depend on the secret's neighbours.
	base64 bool
	// word says that it is a plain word or a number, which counts only where it is not a part of a longer one.
	word bool
}

// A place is where a gram lies in a form.
type place struct {
	form   *form
	offset int
}

// A generation indexes some secrets. The work for one place in a text does not depend on their number, or on what they have in common.
type generation struct {
	forms map[string]*form
	// lengths has those of the forms that begin with a gram, the longest first.
	lengths map[gram][]int32
	// places has the first form that had a gram.
	places         map[gram]place
	secrets, bytes int
}

// known holds the secrets seen so far, in bounded memory. The first generation, with those of the environment and the settings, stays
// for good, beside the last two. Of the secrets between them, the archive keeps fingerprints.
type known struct {
	labeller
	generations []*generation
	archive     archive
	// count grows with each secret that is added.
	count int
	// filter has a bit for each gram in any generation, which spares most look-ups. grams counts those.
	filter []uint64
	shift  uint
	grams  int
	// signs has the bytes of the secrets that may be written as escapes.
	signs    [256]bool
	hasSigns bool
	// vocabulary has the words in the names of the program's functions and parameters.
	vocabulary set
}

// declare adds the words of a name to the vocabulary.
func (k *known) declare(name string) {
	if k.vocabulary == nil {
		k.vocabulary = set{}
	}
	for _, word := range wordsOf(name) {
		if len(word) >= shortestWithin {
			k.vocabulary[word] = true
		}
	}
}

// isOrdinary reports whether a form is a word of the program's own, as the key "config" is in a module of that name. Such a
// secret is masked only where it stands as one.
func (k *known) isOrdinary(f *form) bool { return f.word && k.vocabulary[strings.ToLower(f.text)] }

// form returns the form that a text is, or nil.
func (k *known) form(text string) *form {
	for _, g := range k.generations {
		if f := g.forms[text]; f != nil {
			return f
		}
	}
	return nil
}

// whole returns the label of a text that is a known secret.
func (k *known) whole(text string) (string, bool) {
	if k.count == 0 || len(text) < shortestWhole {
		return "", false
	}
	if f := k.form(text); f != nil {
		return k.label(f.secret), !k.isOrdinary(f)
	}
	if k.archive.has(text) {
		return k.label(text), true
	}
	return "", false
}

// add remembers a secret, unless it is too common to be told from innocent data. A cut one is only the start of the secret.
func (k *known) add(secret string, cut bool) {
	if len(secret) < shortestWhole || k.form(secret) != nil || isCommonWord(secret) {
		return
	}
	g := k.generationWithRoom()
	secret = strings.Clone(secret)
	k.count, g.secrets, g.bytes = k.count+1, g.secrets+1, g.bytes+len(secret)
	word := all(secret, isDigit) || all(secret, isLetter) && len(secret) < 16 && !generated(secret)
	plain := &form{text: secret, secret: secret, cut: cut, word: word}
	k.index(g, plain)
	for i := range len(secret) {
		if c := secret[i]; !isWordByte(c) {
			k.signs[c], k.hasSigns = true, true
		}
	}
	if len(secret) < shortestWithin {
		return
	}
	if !word || len(secret) >= 12 {
		for offset := 0; offset+shortestWithin <= min(len(secret), longestIndexed); offset += gramStride {
			k.place(g, plain, offset)
		}
		k.place(g, plain, len(secret)-shortestWithin)
	}
	for _, encoded := range encodings(secret, cut) {
		if g.forms[encoded.text] == nil {
			k.index(g, encoded)
			k.place(g, encoded, 0)
		}
	}
}

// alias remembers another way in which a known secret was written.
func (k *known) alias(text, secret string) {
	if f := k.form(secret); f != nil && k.form(text) == nil && len(text) >= shortestWithin {
		g := k.generationWithRoom()
		k.count, g.secrets, g.bytes = k.count+1, g.secrets+1, g.bytes+len(text)
		k.index(g, &form{text: strings.Clone(text), secret: f.secret, cut: f.cut})
	}
}

// encodings returns a secret in hexadecimal, in UTF-16, and in base64 at each of the three alignments that it may have in a longer text.
func encodings(secret string, cut bool) (forms []*form) {
	start := secret[:min(len(secret), longestEncoded)]
	add := func(text string, isBase64 bool) {
		if len(text) >= 7 && (len(forms) == 0 || forms[len(forms)-1].text != text) {
			forms = append(forms, &form{text: text, secret: secret, cut: cut || start != secret, base64: isBase64})
		}
	}
	digits := hex.EncodeToString([]byte(start))
	add(digits, false)
	add(strings.ToUpper(digits), false)
	for before := range 3 {
		data := append(make([]byte, before, before+len(start)), start...)
		from, to := (before*8+5)/6, len(data)*8/6
		add(base64.RawStdEncoding.EncodeToString(data)[from:to], true)
		add(base64.RawURLEncoding.EncodeToString(data)[from:to], true)
	}
	if utf8.ValidString(start) {
		var little, big []byte
		for _, unit := range utf16.Encode([]rune(start)) {
			little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
		}
		// Without the zeros at their ends, the two byte orders of most secrets are one form.
		add(strings.Trim(string(little), "\x00"), false)
		add(strings.Trim(string(big), "\x00"), false)
	}
	return forms
}

// index adds a form to a generation, to be found as a whole value and, by its first gram, within a text.
func (k *known) index(g *generation, f *form) {
	g.forms[f.text] = f
	if len(f.text) < shortestWithin || len(f.text) > longestLookedUp {
		return
	}
	head := gramOf(f.text)
	lengths := g.lengths[head]
	if at, found := slices.BinarySearchFunc(lengths, int32(len(f.text)), func(a, b int32) int { return int(b - a) }); !found {
		g.lengths[head] = slices.Insert(lengths, at, int32(len(f.text)))
		k.addToFilter(head)
	}
}

// place indexes the gram at an offset of a form, so that a fragment of the form can be found.
func (k *known) place(g *generation, f *form, offset int) {
	if key := gramOf(f.text[offset:]); g.places[key].form == nil {
		g.places[key] = place{f, offset}
		k.addToFilter(key)
	}
}

// generationWithRoom returns the generation that takes new secrets. If that is full it begins another, and moves the middle one of three
// to the archive.
func (k *known) generationWithRoom() *generation {
	if n := len(k.generations); n > 0 && k.generations[n-1].secrets < generationSize && k.generations[n-1].bytes < generationBytes {
		return k.generations[n-1]
	}
	if len(k.generations) == 3 {
		for text, f := range k.generations[1].forms {
			if text == f.secret {
				k.archive.add(text)
			}
		}
		k.generations = slices.Delete(k.generations, 1, 2)
	}
	young := &generation{forms: map[string]*form{}, lengths: map[gram][]int32{}, places: map[gram]place{}}
	k.generations = append(k.generations, young)
	k.rebuildFilter()
	return young
}

// filterBitsPerGram is the least room in the filter, which is kept small so that it stays in the processor's cache.
const filterBitsPerGram = 32

// bit returns the number of a gram's bit in the filter.
func (k *known) bit(g gram) uint64 { return uint64(g) * 0x9e3779b97f4a7c15 >> (k.shift & 63) }

// addToFilter sets a gram's bit in the filter, and first enlarges a filter that is too full.
func (k *known) addToFilter(g gram) {
	if k.grams++; k.grams*filterBitsPerGram > len(k.filter)*64 {
		k.rebuildFilter()
	}
	bit := k.bit(g)
	k.filter[bit/64] |= 1 << (bit % 64)
}

func (k *known) rebuildFilter() {
	size := 1 << 10
	for _, g := range k.generations {
		size += len(g.lengths) + len(g.places)
	}
	width := bits.Len(uint(2 * size * filterBitsPerGram))
	k.filter, k.shift, k.grams = make([]uint64, 1<<width/64), uint(64-width), 0
	for _, g := range k.generations {
		for key := range g.lengths {
			k.addToFilter(key)
		}
		for key := range g.places {
			k.addToFilter(key)
		}
	}
}
