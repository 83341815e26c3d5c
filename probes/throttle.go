package probes

import "sync/atomic"

// Throttle tells the probes what to leave out to stay under a ceiling on the overhead. A nil Throttle leaves nothing out.
type Throttle struct {
	mutings  atomic.Uint32
	skipping atomic.Bool
}

// Mutings returns a counter that changes whenever the sink has muted functions. A probe then asks the sink which they are.
func (t *Throttle) Mutings() uint32 {
	if t == nil {
		return 0
	}
	return t.mutings.Load()
}

// Muted must be called after functions have been muted in the sink.
func (t *Throttle) Muted() { t.mutings.Add(1) }

// Skipping reports whether the requests that arrive now are to be left out.
func (t *Throttle) Skipping() bool { return t != nil && t.skipping.Load() }

// SetSkipping sets what [Throttle.Skipping] reports.
func (t *Throttle) SetSkipping(skipping bool) { t.skipping.Store(skipping) }
