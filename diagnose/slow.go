package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// ExtraTime is the rule of the findings on where a slow scenario spent its time.
const ExtraTime = "extra-time"

const (
	// A scenario is slow if it took slowerBy times as long as most of its peers, and at least leastExtra longer.
	slowerBy   = 3
	leastExtra = 20 * time.Millisecond
	// slowTest is the least that a test or a script must take to count as slow, unless it is said to be.
	slowTest = time.Second
	// noticeableTime is the least that a scenario which is no slower than its peers must take for a ticket's "slow" to be about it.
	noticeableTime = 250 * time.Millisecond
	// maxTimedPeers bounds the peers whose spans are read.
	maxTimedPeers = 9
)

// A selfTime is the time that the spans of one name took, without the time of their children. longest is the span with the largest share,
// and most is that share.
type selfTime struct {
	time    time.Duration
	spans   int
	longest trace.Node
	most    time.Duration
}

// selfTimesIn adds up the self time of a tree's spans by name. Requests are grouped by their shape.
func selfTimesIn(tree *trace.Tree) map[string]*selfTime {
	all := map[string]*selfTime{}
	for n := range tree.All() {
		own, until := n.End()-n.Start(), n.Start()
		for child := range n.Children() {
			// Children may overlap, and outlast their parent.
			end := min(child.End(), n.End())
			own, until = own-max(end-max(child.Start(), until), 0), max(until, end)
		}
		name := n.Name()
		if kinds.IsIncoming(n) || kinds.IsOutgoing(n) {
			name = string(n.Kind()) + kinds.Shape(n)
		}
		if all[name] == nil {
			all[name] = new(selfTime)
		}
		s := all[name]
		s.time, s.spans = s.time+max(own, 0), s.spans+1
		if !s.longest.Valid() || own > s.most {
			s.longest, s.most = n, own
		}
	}
	return all
}

func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) == 0 {
		return middle
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

var (
	// slownessInTicket matches a user's words for slowness, and slownessInFailure those of a test that has measured a time.
	slownessInTicket = regexp.MustCompile(`(?i)\b(slow\w*|sluggish|latency|lag(s|gy)?|hangs?|forever|too long|tim(e[ds]?|ing) ?outs?|` +
		`(takes?|took|taking) (\w+ ){0,2}(\d+(\.\d+)? ?(m?s|secs?)|long(er)?|seconds?|minutes?|ages))\b`)
	slownessInFailure = regexp.MustCompile(`(?i)\b(too slow|too long to|took (too long|\d+(\.\d+)? ?(m?s|sec\w*))|` +
		`exceeded timeout|timed out after)\b`)
	// ambiguousSlowness matches those of a user's words for slowness that can also name a setting or the length of a text.
	ambiguousSlowness = regexp.MustCompile(`(?i)^(too long|time ?outs?)$`)
)

// isSaidToBeSlow reports whether the user's symptom or the subject's failure is about time.
func (c *analysis) isSaidToBeSlow() bool {
	return slownessInTicket.MatchString(c.engine.Symptom) || c.failedForSlowness()
}

// failedForSlowness reports whether the subject's failure says that something took too long.
func (c *analysis) failedForSlowness() bool {
	// A call that never ended is stuck, and has no duration.
	at := c.Tree.Node(c.Failure.Span)
	isStuck := at.Valid() && at.Ending() == trace.Running
	return !isStuck && slownessInFailure.MatchString(c.Failure.Message)
}

// leastSlowTime returns how long the subject must take to count as slow where no faster peer shows that it is. The plainer the words for
// slowness, the less is needed.
func (c *analysis) leastSlowTime() time.Duration {
	isPlain := func(words string) bool { return !ambiguousSlowness.MatchString(words) }
	switch {
	case c.failedForSlowness():
		return leastExtra
	case slices.ContainsFunc(slownessInTicket.FindAllString(c.engine.Symptom, -1), isPlain):
		return noticeableTime
	}
	return slowTest
}

// slownessIn returns a function that gives a symptom's words for slowness if a scenario was slower than its peers, and otherwise "".
func (e *Engine) slownessIn(symptom string) func(*trace.Scenario) string {
	words, usual := strings.Join(slownessInTicket.FindAllString(symptom, -1), " "), map[peerGroup]time.Duration{}
	// The engine's own peers leave out the scenarios that the symptom picks, so they must not be gathered yet.
	groupOf := func(s *trace.Scenario) peerGroup {
		if s.Kind == trace.Request {
			return e.routeGroupOf(s)
		}
		return peerGroup{kind: s.Kind}
	}
	durations := map[peerGroup][]time.Duration{}
	for _, s := range e.recording.Scenarios {
		if words != "" && s.Kind != trace.Program {
			durations[groupOf(s)] = append(durations[groupOf(s)], s.End-s.Start)
		}
	}
	for group, all := range durations {
		// Of an even number, the lower middle is taken, so that one of two can be the slower.
		slices.Sort(all)
		usual[group] = all[(len(all)-1)/2]
	}
	return func(s *trace.Scenario) string {
		middle, known := usual[groupOf(s)]
		if known && isSlowerThan(s.End-s.Start, middle) {
			return words
		}
		return ""
	}
}

// isSlowerThan reports whether a duration exceeds the usual one by enough to count as slow.
func isSlowerThan(took, usual time.Duration) bool {
	return took >= slowerBy*usual && took-usual >= leastExtra
}

// extraTimeFindings returns findings on the spans in which the subject took longer than its peers, if the user picked the subject or it is
// said to be slow.
func (c *analysis) extraTimeFindings(peers []*trace.Scenario) (found []rules.Finding, err error) {
	if slices.Contains(c.engine.Mute, ExtraTime) || !slices.Contains(c.engine.Bad, c.Subject) && !c.isSaidToBeSlow() {
		return nil, nil
	}
	var durations []time.Duration
	var timed []map[string]*selfTime
	for _, peer := range slices.Backward(peers) {
		durations = append(durations, peer.End-peer.Start)
		if len(timed) < maxTimedPeers && !peer.Sample {
			tree, err := c.recording.Tree(peer.ID)
			if err != nil {
				return nil, err
			}
			timed = append(timed, selfTimesIn(tree))
		}
	}
	took, usual := c.Subject.End-c.Subject.Start, median(durations)
	tookLong := took >= c.leastSlowTime()
	isSlower := isSlowerThan(took, usual) && (len(peers) > 0 || tookLong)
	switch {
	case c.isSaidToBeSlow() && !isSlower && tookLong:
		// Its peers are slow too, so all of its time is to be explained.
		usual, timed = 0, nil
	case !isSlower || c.Subject.Kind != trace.Request && !c.isSaidToBeSlow() && (took < slowTest || c.engine.Symptom != ""):
		return nil, nil
	}
	own := selfTimesIn(c.Tree)
	normal := map[string]selfTime{}
	for name := range own {
		var times []time.Duration
		var counts []int
		for _, peer := range timed {
			s := cmp.Or(peer[name], new(selfTime))
			times, counts = append(times, s.time), append(counts, s.spans)
		}
		normal[name] = selfTime{time: median(times), spans: median(counts)}
	}
	extra := func(name string) time.Duration { return own[name].time - normal[name].time }
	byExtra := func(a, b string) int { return cmp.Or(cmp.Compare(extra(b), extra(a)), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(own), byExtra) {
		if extra(name) < (took-usual)/5 {
			break
		}
		s := own[name]
		text := fmt.Sprintf("Of its %s, %s went into #%d itself", round(took), round(s.time), s.longest.ID())
		if s.spans > 1 {
			text = fmt.Sprintf("Of its %s, %s went into %d spans like #%d", round(took), round(s.time), s.spans, s.longest.ID())
		}
		mentions := []rules.Mention{{Span: s.longest.ID(), Offset: strings.IndexByte(text, '#')}}
		if timed != nil && normal[name].spans == 0 {
			text += ", where most others have no such span"
		} else if timed != nil {
			text += fmt.Sprintf(", where others spend %s in %d", round(normal[name].time), normal[name].spans)
		}
		found = append(found, rules.Finding{
			Rule: ExtraTime, Spans: []trace.SpanID{s.longest.ID()}, Text: text + ".", Mentions: mentions, Blame: s.longest.ID(),
		})
	}
	return found, nil
}

// round rounds a duration to a tenth of a millisecond, for a finding's text.
func round(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) }
