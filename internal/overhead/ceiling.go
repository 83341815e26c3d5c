// Package overhead works out what recording costs a command, and how to hold that under a ceiling. It starts nothing and reads no
// clock.
//
// Requests are sampled by time, and not one in so many. Every service then records the same requests with no header to say so, and
// uprobes can come off altogether. A function is never unmuted: from 3.12 on Python turns its events off, and only restarting the
// events of all tools would undo that. The probe's time is estimated from its events, since it runs on the program's threads.
// Sampling those would need privileges, and a clock around each event would double its cost.
package overhead

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/trace"
)

const (
	// The allowance of at most so much time is saved up, or owed.
	mostSaved, mostOwed = 10 * time.Second, 30 * time.Second
	// Requests are recorded again once that of resumeAfter is saved, or after longestSkip, and then for at least shortestTurn.
	resumeAfter  = time.Second
	longestSkip  = 30 * time.Second
	shortestTurn = 200 * time.Millisecond
	// calm is how long after its last request a program is still a service, and how long all must be recorded for sampling to be over.
	calm = 5 * time.Second

	// Sampling keeps requests whole, so in a service only a function that is called so often in each is muted, or one that loops for so long.
	hotCalls = 10
	hotLoop  = 100 * time.Microsecond
	// collectorFactor bounds what a function costs in all, against what it costs the probe. The collector has other work too.
	collectorFactor = 4
	// Muting aims below the allowance, so that what is owed gets paid.
	aim = 0.8
)

// Usage is the processor time and the meter's reading since the last [Ceiling.Step].
type Usage struct {
	meter.Reading
	// At is the time since the run's start.
	At time.Duration
	// Collector and Program are processor times. The second has the probes' in it.
	Collector, Program time.Duration
}

// Orders are a [Ceiling]'s decision after a step: which functions to mute, what to tell the user, and whether to skip requests.
type Orders struct {
	// Mute has a note for each function, and Tell those on the rest.
	Mute, Tell []trace.Note
	Skip       bool
}

// A Ceiling keeps an account that gains a share of the program's time and pays for the recording. When that is overdrawn it mutes
// the hottest functions, and then has requests left out until it has recovered.
type Ceiling struct {
	share                  float64
	balance, credit, start time.Duration
	last                   time.Duration
	spent, base            time.Duration
	throttled              bool

	served      bool
	lastRequest time.Duration
	skipping    bool
	// switched is when skipping last changed.
	switched time.Duration
	// stretch is nil unless requests are being sampled.
	stretch *stretch
}

// A stretch is a period in which requests are being sampled.
type stretch struct {
	start, skippedFor time.Duration
	skipped           int
}

// NewCeiling returns a ceiling that holds from start on. share is the part of the program's time that recording may take, such as 0.05,
// and credit is what may be spent in advance.
func NewCeiling(share float64, start, credit time.Duration) *Ceiling {
	return &Ceiling{share: share, start: start, last: start, balance: credit, credit: credit}
}

// allowanceFor returns the time that recording may take while the program runs for d.
func (c *Ceiling) allowanceFor(d time.Duration) time.Duration {
	return time.Duration(c.share * float64(d))
}

// flagText returns the ceiling as the user would type it, for notes.
func (c *Ceiling) flagText() string { return fmt.Sprintf("--max-overhead %.3g%%", 100*c.share) }

// probeTime sums the probes' estimated time for the hooks and the functions of a reading.
func probeTime(r *meter.Reading) time.Duration {
	sum := r.Hooks
	for _, charge := range r.Charges {
		sum += charge.Time
	}
	return sum
}

// Step takes the usage of about a tenth of a second, and returns what to leave out from now on.
func (c *Ceiling) Step(u Usage) (orders Orders) {
	spent, allowed := c.updateBalance(&u)
	serves := c.served && !u.Testing && (c.skipping || u.At-c.lastRequest < calm)
	if c.balance < 0 && spent > allowed {
		var saved time.Duration
		orders.Mute, saved = c.mute(&u, spent, allowed, serves)
		spent -= saved
	}
	switch since := u.At - c.switched; {
	case c.skipping && (c.balance >= c.allowanceFor(resumeAfter) || since >= longestSkip || u.Testing):
		c.skipping, c.switched = false, u.At
	case !c.skipping && serves && c.balance < 0 && spent > allowed && (c.stretch == nil || since >= shortestTurn):
		c.skipping, c.switched, c.throttled = true, u.At, true
		if c.stretch == nil {
			c.stretch = &stretch{start: u.At}
			text := fmt.Sprintf("to hold %s, requests are sampled from %s on", c.flagText(), formatRunTime(u.At))
			orders.Tell = []trace.Note{{Kind: trace.Throttled, Time: u.At, Text: text}}
		}
	case !c.skipping && c.stretch != nil && since >= calm:
		orders.Tell = []trace.Note{c.endStretch(c.switched)}
	}
	orders.Skip = c.skipping
	return orders
}

// updateBalance enters a step's cost and requests in the account, and returns what the step has cost and what it was allowed to cost. A
// program that uses less than one core is allowed its share of a whole core.
func (c *Ceiling) updateBalance(u *Usage) (spent, allowed time.Duration) {
	probes, elapsed := probeTime(&u.Reading), u.At-c.last
	spent, base := u.Collector+probes, max(elapsed, u.Program-probes)
	c.last, c.spent, c.base, allowed = u.At, c.spent+spent, c.base+base, c.allowanceFor(base)
	c.balance = min(max(c.balance+allowed-spent, -c.allowanceFor(mostOwed)), max(c.allowanceFor(mostSaved), c.credit))
	if u.Requests+u.Skipped > 0 {
		c.served, c.lastRequest = true, u.At
	}
	if c.stretch != nil {
		if c.stretch.skipped += u.Skipped; c.skipping {
			c.stretch.skippedFor += elapsed
		}
	}
	return spent, allowed
}

// mute chooses functions to mute, and returns the time that this saves. It chooses none if the saving would be small.
func (c *Ceiling) mute(u *Usage, spent, allowed time.Duration, serves bool) (notes []trace.Note, saved time.Duration) {
	factor := min(float64(spent)/float64(probeTime(&u.Reading)+1), collectorFactor)
	cost := func(charge meter.Charge) time.Duration { return time.Duration(factor * float64(charge.Time)) }
	// The events of one that is muted already may have been on their way.
	for _, charge := range u.Charges {
		if charge.Muted {
			saved += cost(charge)
		}
	}
	excess := spent - saved - time.Duration(aim*float64(allowed))
	worthwhile, least := excess/10, allowed/500
	if serves {
		worthwhile, least = min(excess, (spent-saved)/2), spent/50
	}
	requests := uint64(max(u.Requests+u.Skipped, 1))
	var more time.Duration
	for _, charge := range hottestFirst(u.Charges) {
		if more >= excess || cost(charge) < least {
			break
		}
		isHot := !serves || charge.Calls >= hotCalls*requests || charge.Time > hotLoop*time.Duration(charge.Calls)
		if f := charge.Function; isHot && !charge.Muted && !f.Test && !f.Zoomed {
			more += cost(charge)
			text := fmt.Sprintf("to hold %s, %s was muted at %s", c.flagText(), cmp.Or(f.Short, f.Name), formatRunTime(u.At))
			notes = append(notes, trace.Note{Kind: trace.Throttled, Time: u.At, Function: f.ID, Text: text})
		}
	}
	if notes == nil || more < worthwhile {
		return nil, saved
	}
	c.throttled = true
	return notes, saved + more
}

func hottestFirst(charges []meter.Charge) []meter.Charge {
	return slices.SortedFunc(slices.Values(charges), func(a, b meter.Charge) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Function.Name, b.Function.Name))
	})
}

// endStretch ends the period of sampling, and returns a note on how much of it was recorded.
func (c *Ceiling) endStretch(until time.Duration) trace.Note {
	s := c.stretch
	c.stretch = nil
	text := fmt.Sprintf("to hold %s, requests were sampled from %s to %s, and recorded for %.0f%% of that time",
		c.flagText(), formatRunTime(s.start), formatRunTime(until), 100-100*float64(s.skippedFor)/float64(until-s.start+1))
	if s.skipped > 0 {
		text += fmt.Sprintf("; %d were seen and left out", s.skipped)
	}
	return trace.Note{Kind: trace.Throttled, Time: s.start, Until: until, Text: text}
}

// Finish takes the last usage, and returns the closing notes: on a period of sampling that is still open, and on a ceiling that was not
// held.
func (c *Ceiling) Finish(u Usage) (notes []trace.Note) {
	c.updateBalance(&u)
	if c.stretch != nil && c.skipping {
		notes = append(notes, c.endStretch(u.At))
	} else if c.stretch != nil {
		notes = append(notes, c.endStretch(c.switched))
	}
	// What is owed is paid while requests are skipped, so a run that ends then has not had the time.
	if owed := c.spent - c.credit - c.allowanceFor(c.base); owed > c.allowanceFor(c.base)/4+c.allowanceFor(mostSaved) {
		why := "the rest is start-up, tests and effects, which are never muted"
		if c.served {
			why = "the rest is start-up, and noticing each request"
		}
		notes = append(notes, trace.Note{Kind: trace.Limit, Time: u.At, Text: fmt.Sprintf(
			"%s was not held: recording cost about %.0f%%; %s", c.flagText(), 100*float64(c.spent)/float64(c.base), why)})
	}
	return notes
}

func formatRunTime(at time.Duration) string { return at.Round(100 * time.Millisecond).String() }
