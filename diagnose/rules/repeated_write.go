package rules

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A writeRecord is what is remembered of the last write with some content.
type writeRecord struct {
	id, job     trace.SpanID
	key, answer trace.Value
	// unsure marks a request that failed in a way which leaves open whether it took effect.
	unsure bool
}

var idempotencyName = regexp.MustCompile(`(?i)idempoten|dedup|^key$`)

// repeatedWrite finds an INSERT, a relative UPDATE, a POST or a PATCH that took effect twice with the same values.
func repeatedWrite(s *pass) {
	if s.isAlone && !s.mayRepeat() {
		return
	}
	// removed has the last statement that may have made room in each table for the same write again.
	removed := map[string]trace.Node{}
	type repeat struct {
		first, second writeRecord
		jobEffect
	}
	var repeats []repeat
	counts := map[string]int{}
	lastRelative := map[string]string{}
	for _, e := range s.effects {
		if e.wrote() && e.sql.Verb != "insert" && !e.sql.Relative {
			removed[e.sql.Table] = e.Node
		}
		content, key, counted := s.content(e)
		if !counted {
			continue
		}
		now := writeRecord{id: e.ID(), job: e.job.root.ID(), key: key, answer: e.Attribute(trace.ResponseBody), unsure: kinds.Failed(e.Node)}
		before, seen := s.past.writes.get(content)
		first := s.tree.Node(before.id)
		if gone := removed[e.sql.Table]; gone.Valid() && first.Valid() && gone.Start() > first.Start() {
			seen = false
		}
		if seen && before.id != e.ID() && !now.unsure {
			repeats = append(repeats, repeat{before, now, e})
			counts[e.Name()]++
		}
		s.past.writes.put(content, now)
		if e.sql.Relative {
			// Another change to the same table may be the one that the next of these makes up for.
			if last := lastRelative[e.sql.Table]; last != "" && !strings.HasPrefix(last, e.Name()) {
				s.past.writes.forget(last)
			}
			lastRelative[e.sql.Table] = content
		}
	}
	for _, r := range repeats {
		// A mistake does a thing twice. Many repeats are a loop that is meant.
		const maxRepeats = 4
		if counts[r.Name()] <= maxRepeats {
			s.checkRepeat(r.jobEffect, r.first, r.second)
		}
	}
}

// mayRepeat reports whether any two writes may have the same content. It compares hashes, which is much quicker than remembering each
// write.
func (s *pass) mayRepeat() bool {
	seed, hashes := maphash.MakeSeed(), []uint64{}
	for _, e := range s.effects {
		if content, _, counted := s.content(e); counted {
			hashes = append(hashes, maphash.String(seed, content))
		}
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) < len(hashes)
}

// content returns the text by which two writes are known to be the same: a write's statement or URL and its values, without its idempotency
// key and its timestamps. It returns that key apart. counted is false for an effect that is safe to repeat, or whose values were not all
// recorded.
func (s *pass) content(e jobEffect) (content string, key trace.Value, counted bool) {
	var text strings.Builder
	switch {
	case isUnsafeToRetry(e.Node):
		text.WriteString(e.Name())
		body := e.Arg(trace.Body)
		refused := e.Result().Int() >= 300 && e.Result().Int() < 500
		if refused || e.Ending() == trace.Running || body.Kind == trace.Absent || !isComplete(body) {
			return "", key, false
		}
		for _, header := range e.Arg(trace.Headers).Items {
			if idempotencyName.MatchString(header.Name) {
				key = header.Value
			}
		}
		text.WriteString(e.Arg(trace.Query).String() + body.Text)
		for _, f := range body.Items {
			// A field that is just called "key" may as well name what is written, so it must look derived from the last.
			if idempotencyName.MatchString(f.Name) && isScalar(f.Value) {
				key = f.Value
				if strings.EqualFold(f.Name, "key") {
					text.WriteString("\x00" + stem(key.Text))
				}
			} else {
				text.WriteString("\x00" + f.Name + f.Value.String())
			}
		}
	case e.sql.Accumulates() && e.wrote() && !s.undone(e) && !isBatch(e.Node) && !isBookkeeping(e.sql):
		binds := s.bindsOf(e)
		if len(binds) == 0 || len(s.argsScratch) == 0 || !isComplete(trace.Value{Items: s.argsScratch}) {
			return "", key, false
		}
		const usualValues = 64
		text.Grow(len(e.Name()) + usualValues)
		text.WriteString(e.Name())
		for _, b := range binds {
			if !b.IsTimestamp {
				text.WriteByte(0)
				text.WriteString(b.Value.String())
			}
		}
	default:
		return "", key, false
	}
	return text.String(), key, true
}

// inOneSeries reports whether two keys number the items of one thing, as "42-1" and "42-2" do, and not the attempts at one item.
func inOneSeries(a, b string) bool { return stem(a) == stem(b) && !attemptName.MatchString(b) }

// checkRepeat weighs a write that has the same content as an earlier write, and reports it unless it is a proper retry.
func (s *pass) checkRepeat(e jobEffect, before, now writeRecord) {
	first, sameJob := s.tree.Node(before.id), before.job == now.job
	detail := kinds.Shape(e.Node) + "\x00" + kinds.Shape(e.job.root)
	if sameJob {
		detail += "\x00twice"
	}
	// Two customers may well buy the same thing, and one may buy it twice, so both writes must be made for one thing.
	related := first.Valid() && s.forOneThing(first, e)
	if before.key.Kind != trace.Absent && now.key.Kind != trace.Absent {
		if before.key.Text == now.key.Text {
			return
		}
		w := weak
		if sameJob && before.unsure || !before.unsure && (stem(now.key.Text) == before.key.Text || stem(before.key.Text) == now.key.Text) {
			w = strong
		} else if !related || inOneSeries(before.key.Text, now.key.Text) {
			return
		}
		s.report(w, e.Node, detail+"\x00key", func() Finding {
			return s.finding(s.producerOf(e.Node, now.key.Text), "%v repeats %v with the same values, but its key is %v where that had %v.",
				e.Node, before.id, now.key, before.key)
		})
		return
	}
	// A retry after a failure is right, unless the recording shows that the other side did the work all the same.
	if !related || before.unsure && (first.Size() == 1 || !succeeded(first.FirstChild())) {
		return
	}
	// The same answer under another status is that of a server which knew the repeat.
	if len(now.answer.Items) > 0 && now.answer.String() == before.answer.String() && e.Result().Text != first.Result().Text {
		return
	}
	w := weak
	if sameJob && e.job.isRequest() && isUnsafeToRetry(e.Node) && e.Result().Int() == 201 && now.answer.String() != before.answer.String() {
		w = strong
	}
	s.report(w, e.Node, detail, func() Finding {
		if !sameJob {
			return s.finding(s.callerOf(e.Node), "%v repeats %v with the same values, and both took effect.", e.Node, before.id)
		}
		return s.finding(s.commonCaller(e.Node, first), "%v repeats %v with the same values, and both took effect within %v.",
			e.Node, before.id, e.job.root)
	})
}
