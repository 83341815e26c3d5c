package collector

import (
	"strings"
	"unicode"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/trace"
)

// mostPieces is the most words and signs that a secret may have for [Digester.MaskOutput] to find it by its digest.
const mostPieces = 24

// MaskOutput masks a short text that a recorded program printed. The recording's secrets are found by their digests, which
// are given by label, and keep those labels. The digester must be a new one with the recording's key.
func (d *Digester) MaskOutput(text string, policy mask.Policy, environment []string, recorded map[string]trace.Digest) string {
	labels := map[trace.Digest]string{}
	for label, digest := range recorded {
		labels[digest] = label
	}
	policy.Labelled = d.Labelled
	masker := policy.Masker(environment)
	for line := range strings.Lines(text) {
		edges := pieceEdges(line)
		for i := 0; len(labels) > 0 && i < len(edges); i++ {
			for _, end := range edges[i+1 : min(i+1+mostPieces, len(edges))] {
				if candidate := line[edges[i]:end]; labels[d.ofSecret(candidate)] != "" {
					masker.Value("secret", new(trace.Text(candidate)))
				}
			}
		}
	}
	text = masker.Text(text)
	var renamed []string
	for own, digest := range d.secrets {
		if label := labels[digest]; label != "" {
			renamed = append(renamed, trace.SecretLabel(own), trace.SecretLabel(label))
		}
	}
	return strings.NewReplacer(renamed...).Replace(text)
}

// pieceEdges returns the offsets at which a word or a sign begins, and the end of the text.
func pieceEdges(text string) (edges []int) {
	inWord := false
	for at, r := range text {
		wasInWord := inWord
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		if !inWord || !wasInWord {
			edges = append(edges, at)
		}
	}
	return append(edges, len(text))
}
