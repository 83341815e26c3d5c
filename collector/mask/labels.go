package mask

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"hash/maphash"
	"strings"
)

const (
	// A label has shortLabel letters, unless another secret has taken those. Then, and once maxShortLabels are given out, it has
	// longLabel letters, which no two secrets share in practice.
	shortLabel, longLabel = 5, 12
	maxShortLabels        = 1 << 16
	// longestRecent keeps large secrets out of the cache.
	longestRecent = 1 << 10
)

// A labeller names secrets. Its key is in no recording, so no guess can be tried against a label.
type labeller struct {
	key      []byte
	keyed    hash.Hash
	labelled func(label, secret string)
	// owners has more of the hash of the secret that each short label stands for.
	owners map[[shortLabel]byte]uint64
	// recent spares the hash of a secret that comes again and again.
	recent [256]struct{ secret, label string }
}

var hashSeed = maphash.MakeSeed()

// label returns the letters that stand for a secret in the recording, which come from a keyed hash of it. It tells the labelled callback
// of each label that it computes.
func (l *labeller) label(secret string) string {
	recent := &l.recent[maphash.String(hashSeed, secret)%uint64(len(l.recent))]
	if recent.label != "" && recent.secret == secret {
		return recent.label
	}
	if l.keyed == nil {
		if len(l.key) == 0 {
			l.key = []byte(rand.Text())
		}
		l.keyed, l.owners = hmac.New(sha256.New, l.key), map[[shortLabel]byte]uint64{}
	}
	l.keyed.Reset()
	l.keyed.Write([]byte(secret))
	sum := binary.BigEndian.Uint64(l.keyed.Sum(nil))
	// Letters only, so that no label is taken for a number.
	var letters [longLabel]byte
	for i, n := 0, sum; i < len(letters); i, n = i+1, n/26 {
		letters[i] = 'a' + byte(n%26)
	}
	short, size := [shortLabel]byte(letters[:]), longLabel
	if owner, taken := l.owners[short]; taken && owner == sum || !taken && len(l.owners) < maxShortLabels {
		l.owners[short], size = sum, shortLabel
	}
	label := string(letters[:size])
	if len(secret) <= longestRecent {
		recent.secret, recent.label = strings.Clone(secret), label
	}
	if l.labelled != nil {
		l.labelled(label, secret)
	}
	return label
}

const labelStart = "<secret-"

// labelAt returns the length of the label that a text begins with, or 0.
func labelAt(text string) int {
	if !strings.HasPrefix(text, labelStart) {
		return 0
	}
	end := skip(text, len(labelStart), isLower)
	if letters := end - len(labelStart); letters != shortLabel && letters != longLabel || !strings.HasPrefix(text[end:], ">") {
		return 0
	}
	return end + 1
}

// withinLabel reports whether a stretch of a text lies in a label.
func withinLabel(text string, start, end int) bool {
	from := max(start-len(labelStart)-longLabel, 0)
	open := strings.LastIndexByte(text[from:start+1], '<')
	return open >= 0 && from+open+labelAt(text[from+open:]) >= end
}
