package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A shortHash tells apart the functions of one test, or the versions of one function.
type shortHash [6]byte

const fingerprintSize = 2 * len(shortHash{})

// fingerprints holds a hash of the name and a hash of the source for each of some functions. It is compact, since a test can run
// thousands.
type fingerprints []byte

func hashName(file, function string) shortHash {
	sum := sha256.Sum256([]byte(file + "\n" + function))
	return shortHash(sum[:])
}

// secretLabels differ from run to run.
var secretLabels = regexp.MustCompile(trace.SecretLabel(`\w+`))

// hashSource hashes a function's text, without the labels of secrets. Its position is left out, so that an edit above it is no change to
// it.
func hashSource(source *trace.Source) shortHash {
	sum := sha256.Sum256([]byte(secretLabels.ReplaceAllString(strings.TrimSpace(strings.Join(source.Lines, "\n")), "")))
	return shortHash(sum[:])
}

// sourceVersions holds the hashes of the sources of each name. Overloads and lambdas share one.
type sourceVersions map[shortHash][]shortHash

// add notes a version of a name's source, unless it is there already.
func (v sourceVersions) add(name, source shortHash) {
	if !slices.Contains(v[name], source) {
		v[name] = append(v[name], source)
	}
}

// encode returns the versions as sorted fingerprints.
func (v sourceVersions) encode() fingerprints {
	var pairs [][]byte
	for name, sources := range v {
		for _, source := range sources {
			pairs = append(pairs, slices.Concat(name[:], source[:]))
		}
	}
	slices.SortFunc(pairs, bytes.Compare)
	return slices.Concat(pairs...)
}

// decode is the inverse of [sourceVersions.encode].
func (p fingerprints) decode() sourceVersions {
	v := sourceVersions{}
	for one := range slices.Chunk(p, fingerprintSize) {
		v.add(shortHash(one), shortHash(one[fingerprintSize/2:]))
	}
	return v
}

// recordedSources holds the hashes of one recording's functions.
type recordedSources struct {
	recording  *trace.Recording
	byFunction map[trace.FunctionID][2]shortHash
	all        sourceVersions
}

// hashSources hashes the name and the source of each function whose source a recording has.
func hashSources(r *trace.Recording) *recordedSources {
	s := &recordedSources{r, map[trace.FunctionID][2]shortHash{}, sourceVersions{}}
	for _, f := range r.Functions() {
		if source := r.Source(f.ID); source != nil && len(source.Lines) > 0 {
			name, text := hashName(f.File, f.Name), hashSource(source)
			s.byFunction[f.ID] = [2]shortHash{name, text}
			s.all.add(name, text)
		}
	}
	return s
}

// ranBy returns the source versions of the functions that a test ran, and that the tests around it ran to set it up.
func (s *recordedSources) ranBy(test *trace.Scenario) (sourceVersions, error) {
	ran := sourceVersions{}
	for ; test != nil; test = s.recording.Scenario(test.Parent) {
		coverages, err := s.recording.Coverage(test.ID)
		if err != nil {
			return nil, err
		}
		for _, t := range coverages {
			if hashes, known := s.byFunction[t.Function]; known && t.Calls > 0 {
				ran.add(hashes[0], hashes[1])
			}
		}
	}
	return ran, nil
}

// changedSince returns the functions that a test ran when it failed and whose source has changed since, each with its old and new
// versions. It leaves out a function that no test ran this time.
func (s *recordedSources) changedSince(before sourceVersions, test *trace.Scenario) (sourceVersions, error) {
	ran, err := s.ranBy(test)
	changed := sourceVersions{}
	lacks := func(all, some []shortHash) bool {
		return slices.ContainsFunc(some, func(h shortHash) bool { return !slices.Contains(all, h) })
	}
	for name, old := range before {
		now := ran[name]
		if now == nil {
			now = s.all[name]
		}
		// Calling another overload is no change to the first, as long as some test still shows the first's old source.
		if lacks(s.all[name], old) && lacks(old, now) {
			changed[name] = slices.Concat(old, now)
		}
	}
	return changed, err
}

// id returns a short hash of all the versions, which identifies one change in the ledger.
func (v sourceVersions) id() string {
	sum := sha256.Sum256(v.encode())
	return hex.EncodeToString(sum[:8])
}
