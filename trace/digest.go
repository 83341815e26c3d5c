package trace

import (
	"encoding/json"
	"maps"
	"strings"
)

// A Digest stands for some bytes that a recording does not hold. It is "KEY-SUM": a name for a key that is in no recording, and
// an HMAC under that key. Without the key, no guess can be tried against a digest.
type Digest string

// Comparable reports whether two digests were made with the same key. Only then do they differ because their bytes do.
func (d Digest) Comparable(other Digest) bool {
	key, _, found := strings.Cut(string(d), "-")
	return found && strings.HasPrefix(string(other), key+"-")
}

// SecretsSection names each [Section] that holds the [Digest] of each secret, by its label.
const SecretsSection = "secrets"

// SecretDigests returns the digests of the recording's secrets, by their labels. It lacks those that cannot be read.
func (r *Recording) SecretDigests() map[string]Digest {
	all := map[string]Digest{}
	for _, section := range r.Sections {
		var digests map[string]Digest
		if section.Name == SecretsSection && json.Unmarshal(section.Data, &digests) == nil {
			maps.Copy(all, digests)
		}
	}
	return all
}
