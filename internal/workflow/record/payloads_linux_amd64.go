package record

import (
	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/target"
)

// reviewPayloadSize is the size up to which a review keeps a part of a payload whole, so that it can say what in it changed.
const reviewPayloadSize = 1 << 20

// payloadSize returns the size up to which a run keeps a part of a payload whole.
func (o *Options) payloadSize() int {
	switch {
	case o.ForReview:
		return reviewPayloadSize
	case o.Ready != nil:
		// A service that is attached to should not pay for masking whole bodies.
		return 0
	}
	return collector.DefaultPayloadSize
}

// digester returns what computes the digests of payloads, with the options' key or else the user's.
func (o *Options) digester() *collector.Digester {
	key := o.Key
	if key == nil {
		// Without the user's key the digester draws its own, and a comparison says which digests it could not compare.
		key, _ = target.DigestKey()
	}
	return collector.NewDigester(key)
}
