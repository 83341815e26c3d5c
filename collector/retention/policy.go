// Package retention decides which scenarios a recording keeps, and trims its file to those.
//
// A filter needs no buffer. Every span is written, but a request enters the catalog only once it is wanted, and readers see nothing
// else. Chunks stand alone, so a trim copies what stays from the start of the file while the run goes on, and then appends what came
// meanwhile as it is.
package retention

import (
	"regexp"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/trace"
)

// Policy says what a recording keeps.
type Policy struct {
	// With Failed or SlowerThan, only the requests that are one or the other are kept. With Match, only those of such a name.
	Failed     bool
	SlowerThan time.Duration
	Match      *regexp.Regexp
	// MaxSize is in bytes. Zero sets no limit.
	MaxSize int64
	// PassingSize is what the spans of passing tests are cut down to, whenever the file has grown by as much. Zero sets no limit.
	PassingSize int64
	// Ready, if set, is zero until all probes are in. A request that began sooner is seen in part, and is kept only if it fails.
	Ready *atomic.Int64
}

// filters reports whether requests are chosen by outcome, duration or name.
func (p *Policy) filters() bool { return p.Failed || p.SlowerThan > 0 || p.Match != nil }

// mayDropRequests reports whether any request may be left out.
func (p *Policy) mayDropRequests() bool { return p.filters() || p.MaxSize > 0 || p.Ready != nil }

// beganTooEarly reports whether a scenario is a request that began before all probes were in, and has not failed.
func (p *Policy) beganTooEarly(s *trace.Scenario) bool {
	return p.Ready != nil && s.Kind == trace.Request && s.Outcome != trace.Failed && (p.Ready.Load() == 0 || int64(s.Start) < p.Ready.Load())
}

// wants reports whether a scenario passes the filters. Any scenario that is no request does.
func (p *Policy) wants(s *trace.Scenario, nameMatches bool) bool {
	isNotable := p.Failed && s.Outcome == trace.Failed || p.SlowerThan > 0 && s.End-s.Start > p.SlowerThan
	return s.Kind != trace.Request || (isNotable || !p.Failed && p.SlowerThan == 0) && nameMatches
}
