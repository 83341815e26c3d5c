package mask

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"github.com/rootline/rootline/trace"
)

const (
	// A secret is recognised as a whole value from shortestWhole bytes on, and within a text
	// from shortestWithin. Shorter ones turn up everywhere by chance.
	shortestWhole  = 4
	shortestWithin = 6
	// generationSize bounds memory: between this many secrets and twice as many are remembered.
	generationSize = 1 << 14
)

// known holds the secrets seen so far.
type known struct {
	key      []byte
	keyed    hash.Hash
	labelled func(label, secret string)
	// recent spares the hash of a secret that comes again and again.
	recent     [256]labelled
	young, old generation
	// count grows with each secret that is added.
	count int
	// starts has a bit for the first two bytes of each secret, which spares most look-ups.
	starts [1 << 10]uint64
}

type generation struct {
	// secrets is true for one of which only the start was read.
	secrets map[string]bool
	// byStart is keyed by the first shortestWithin bytes, and has the longest secret first.
	byStart map[string][]string
}

// label names a secret. The key is random and is never written, so no guess can be tried against a label.
func (k *known) label(secret string) string {
	recent := &k.recent[maphash.String(recentSeed, secret)%uint64(len(k.recent))]
	if recent.label != "" && recent.secret == secret {
		return recent.label
	}
	if k.keyed == nil {
		if len(k.key) == 0 {
			k.key = []byte(rand.Text())
		}
		k.keyed = hmac.New(sha256.New, k.key)
	}
	k.keyed.Reset()
	k.keyed.Write([]byte(secret))
	// Letters only, so that no label is taken for a number or for a secret.
	var letters [5]byte
	for i, n := 0, binary.BigEndian.Uint64(k.keyed.Sum(nil)); i < len(letters); i, n = i+1, n/26 {
		letters[i] = 'a' + byte(n%26)
	}
	*recent = labelled{strings.Clone(secret), string(letters[:])}
	if k.labelled != nil {
		k.labelled(recent.label, secret)
	}
	return recent.label
}

type labelled struct{ secret, label string }

var recentSeed = maphash.MakeSeed()

func startBit(text string) (int, uint64) {
	n := int(text[0])<<8 | int(text[1])
	return n >> 6, 1 << (n & 63)
}

func (k *known) add(secret string, cut bool) {
	if _, seen := k.young.secrets[secret]; seen || len(secret) < shortestWhole {
		return
	}
	if k.young.secrets == nil || len(k.young.secrets) >= generationSize {
		k.old, k.young = k.young, generation{map[string]bool{}, map[string][]string{}}
	}
	k.count++
	secret = strings.Clone(secret)
	k.young.secrets[secret] = cut
	if len(secret) >= shortestWithin {
		start := secret[:shortestWithin]
		peers := k.young.byStart[start]
		at, _ := slices.BinarySearchFunc(peers, secret, func(a, b string) int { return len(b) - len(a) })
		k.young.byStart[start] = slices.Insert(peers, at, secret)
		word, bit := startBit(secret)
		k.starts[word] |= bit
	}
}

// whole returns the label of a text that is a known secret.
func (k *known) whole(text string) (string, bool) {
	_, young := k.young.secrets[text]
	if _, old := k.old.secrets[text]; !young && !old {
		return "", false
	}
	return k.label(text), true
}

// find returns the first secret for which match holds at some place in a text, and that place.
func (k *known) find(text string, match func(rest, secret string) bool) (string, int) {
	for at := 0; k.young.secrets != nil && at+shortestWithin <= len(text); at++ {
		rest := text[at:]
		if word, bit := startBit(rest); k.starts[word]&bit == 0 {
			continue
		}
		for _, g := range [...]generation{k.young, k.old} {
			for _, secret := range g.byStart[rest[:shortestWithin]] {
				if match(rest, secret) {
					return secret, at
				}
			}
		}
	}
	return "", -1
}

// replace masks each known secret within a text.
func (k *known) replace(text string) string {
	secret, at := k.find(text, strings.HasPrefix)
	if at < 0 {
		return text
	}
	var masked strings.Builder
	for ; at >= 0; secret, at = k.find(text, strings.HasPrefix) {
		masked.WriteString(text[:at] + trace.SecretLabel(k.label(secret)))
		if text = text[at+len(secret):]; k.young.secrets[secret] || k.old.secrets[secret] {
			text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`"'&;,`, r) })
		}
	}
	return masked.String() + text
}

// replaceCut masks the start of a secret at the end of a text that was cut short.
func (k *known) replaceCut(text string) string {
	secret, at := k.find(text, func(rest, secret string) bool { return strings.HasPrefix(secret, rest) })
	if at < 0 {
		return text
	}
	return text[:at] + trace.SecretLabel(k.label(secret))
}
