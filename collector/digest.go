package collector

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"strings"

	"github.com/rootline/rootline/trace"
)

// mostSecretDigests bounds the memory and the section that the digests of secrets take. Later secrets cannot be compared.
const mostSecretDigests = 1 << 15

// A Digester makes the digests of one recording's payloads and secrets, by which it can be compared with any other
// recording whose digester had the same key.
type Digester struct {
	key     []byte
	keyName string
	secrets map[string]trace.Digest
}

// NewDigester returns a digester whose key is derived from the given key, or from a random one if that is empty.
func NewDigester(key []byte) *Digester {
	if len(key) == 0 {
		key = []byte(rand.Text())
	}
	// The same key may make labels, which must say nothing of these digests.
	derived := hmac.New(sha256.New, key)
	derived.Write([]byte("digests"))
	d := &Digester{key: derived.Sum(nil), secrets: map[string]trace.Digest{}}
	name := sha256.Sum256(d.key)
	d.keyName = hex.EncodeToString(name[:3])
	return d
}

// begin returns a keyed hash, which [Digester.end] turns into a digest.
func (d *Digester) begin() hash.Hash { return hmac.New(sha256.New, d.key) }

// end returns the digest of what was written to a hash from [Digester.begin].
func (d *Digester) end(sum hash.Hash) trace.Digest {
	return trace.Digest(d.keyName + "-" + hex.EncodeToString(sum.Sum(nil)[:7]))
}

// Labelled stores the digest of the secret that a label stands for. It is the callback for [mask.Policy.Labelled].
func (d *Digester) Labelled(label, secret string) {
	if _, known := d.secrets[label]; known || len(d.secrets) >= mostSecretDigests {
		return
	}
	d.secrets[strings.Clone(label)] = d.ofSecret(secret)
}

func (d *Digester) ofSecret(secret string) trace.Digest {
	sum := d.begin()
	sum.Write([]byte(secret))
	return d.end(sum)
}

// writeSecretDigests adds the section with each secret's digest to the recording. It must come after the last label has been given out.
func (c *Collector) writeSecretDigests() {
	if len(c.digester.secrets) == 0 || c.noValues {
		return
	}
	// Texts always encode.
	data, _ := json.Marshal(c.digester.secrets)
	c.writer.Add(trace.Entry{Section: &trace.Section{Name: trace.SecretsSection, Data: data}})
}
