package collector

import (
	"regexp"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// Of a route's passing requests that are not kept, the first few stay as samples, and then each that took a new path.
	firstSamples = 20
	maxSamples   = 100
	maxRoutes    = 256
)

// Retention says what a recording keeps.
type Retention struct {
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

func (r *Retention) filters() bool { return r.Failed || r.SlowerThan > 0 || r.Match != nil }

// tendsRequests reports whether any may be left out.
func (r *Retention) tendsRequests() bool { return r.filters() || r.MaxSize > 0 || r.Ready != nil }

// isEarly reports whether a scenario is such a request.
func (r *Retention) isEarly(s *trace.Scenario) bool {
	return r.Ready != nil && s.Kind == trace.Request && s.Outcome != trace.Failed && (r.Ready.Load() == 0 || int64(s.Start) < r.Ready.Load())
}

// notice takes the name of a request in a scenario.
func (k *keeper) notice(s *scenario, name string) {
	if k != nil && !s.matched && (k.Match == nil || k.Match.MatchString(name)) {
		s.matched = true
		s.write()
	}
}

func (r *Retention) wants(s *trace.Scenario, matched bool) bool {
	notable := r.Failed && s.Outcome == trace.Failed || r.SlowerThan > 0 && s.End-s.Start > r.SlowerThan
	return s.Kind != trace.Request || (notable || !r.Failed && r.SlowerThan == 0) && matched
}

// A keeper holds a recording to a [Retention]. Every span is written, but a request gets into the catalog only once
// it is wanted, and what is not in that goes when the file is trimmed.
type keeper struct {
	Retention
	running map[trace.ScenarioID]*scenario
	// ended has the scenarios that may get more spans, as they ran until the last flush or the one before.
	ended  [2][]*scenario
	routes map[string]*sampling
	// samples has the passing requests whose tallies stay when their spans go.
	samples map[trace.ScenarioID]bool
	dropped trace.Dropped
	told    trace.Dropped
	// shown counts the sources that were written before the end, for a reader who cannot wait.
	shown  int
	failed bool
	trimming
}

type sampling struct {
	count int
	edges map[functionEdge]bool
}

type functionEdge struct {
	function trace.FunctionID
	edge     trace.Edge
}

// Retain must come before any event, and the collector must have been given a [File].
func (c *Collector) Retain(r Retention) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keeper = &keeper{
		Retention: r, running: map[trace.ScenarioID]*scenario{}, routes: map[string]*sampling{}, samples: map[trace.ScenarioID]bool{},
	}
	c.keeper.plan(0, 0)
}

// admits reports whether a scenario's state goes into the catalog.
func (k *keeper) admits(s *scenario) bool {
	if k == nil {
		return true
	}
	if s.running() {
		k.running[s.record.ID] = s
	}
	s.listed = s.listed || k.wants(&s.record, s.matched) && !k.isEarly(&s.record)
	k.failed = k.failed || k.tendsRequests() && s.listed && s.record.Outcome == trace.Failed
	return s.listed
}

func (c *Collector) retire(s *scenario) {
	if k := c.keeper; k != nil {
		delete(k.running, s.record.ID)
		if k.tendsRequests() {
			k.ended[0] = append(k.ended[0], s)
		}
		if k.PassingSize > 0 && s.record.Kind == trace.Test && s.record.Outcome == trace.Passed {
			k.due, k.passed = min(k.due, k.thinAt), true
		}
	}
}

// settle deals with the requests whose last spans must have come by now, from whichever probe.
func (c *Collector) settle() {
	k := c.keeper
	for _, s := range k.ended[1] {
		if k.isEarly(&s.record) {
			continue
		}
		isSample := s.record.Kind == trace.Request && s.record.Outcome == trace.Passed && k.sample(s)
		if isSample {
			k.samples[s.record.ID] = true
		}
		if sample := s.record; !s.listed {
			if k.dropped.Unwanted++; isSample {
				sample.Sample = true
				c.add(trace.Entry{Scenario: &sample})
			}
		}
	}
	k.ended = [2][]*scenario{nil, k.ended[0]}
	if k.dropped != k.told {
		k.told = k.dropped
		c.writer.Add(trace.Entry{Dropped: &k.told})
	}
	for ; k.failed && k.shown < len(c.sources); k.shown++ {
		c.writer.Add(trace.Entry{Source: c.masked(c.sources[k.shown])})
	}
}

func (k *keeper) sample(s *scenario) bool {
	route := trace.RouteOf(s.record.Name)
	if k.routes[route] == nil && len(k.routes) >= maxRoutes {
		route = ""
	}
	if k.routes[route] == nil {
		k.routes[route] = &sampling{edges: map[functionEdge]bool{}}
	}
	seen := k.routes[route]
	before := len(seen.edges)
	for id, t := range s.tallies {
		seen.edges[functionEdge{function: id}] = true
		for edge := range t.edges {
			seen.edges[functionEdge{id, edge}] = true
		}
	}
	if seen.count >= maxSamples || seen.count >= firstSamples && len(seen.edges) == before {
		return false
	}
	seen.count++
	return true
}
