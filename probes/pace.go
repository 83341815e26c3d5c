package probes

import (
	"math"
	"sync"
	"time"
)

// Pace keeps the readers of a run's probes in step, as far as joining requests needs: the collector must hear
// that a request was sent before it hears that it arrived, though another goroutine reads each end.
type Pace struct {
	mu      sync.Mutex
	readers []*Reader
}

// A reader that makes no progress for maxPacePolls polls is no longer waited for. A slow disk can stall one for seconds. Polls are
// counted rather than timed, so that a pause of the whole machine uses up only one.
const (
	maxPacePolls = 200
	paceInterval = 50 * time.Millisecond
)

// Reader is the handle by which one goroutine that reads events reports its progress to a [Pace], and waits for the others. Times are on
// the events' clock.
type Reader struct {
	pace *Pace
	// idle reports that no process could have sent the reader anything.
	idle func() bool
	// reached is the time of the last call to Reach.
	reached time.Duration
	// wanted is the time that this reader waits for, and moved is signalled when another reader reaches that time.
	wanted time.Duration
	moved  chan struct{}
	// cleared is a time that all the others are known to have reached. It belongs to the reader.
	cleared time.Duration
}

// Join adds a reader. The reader of a nil Pace never waits.
func (p *Pace) Join(idle func() bool) *Reader {
	if p == nil {
		p = new(Pace)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &Reader{pace: p, idle: idle, wanted: math.MaxInt64, moved: make(chan struct{}, 1)}
	p.readers = append(p.readers, r)
	return r
}

// Reach records that this reader has given the sink every request that was sent before a time, and wakes the readers that wait for that.
func (r *Reader) Reach(at time.Duration) {
	r.pace.mu.Lock()
	defer r.pace.mu.Unlock()
	r.reached = max(r.reached, at)
	for _, other := range r.pace.readers {
		if other != r && other.wanted <= at {
			select {
			case other.moved <- struct{}{}:
			default:
			}
		}
	}
}

// Leave says that this reader will deliver no more events.
func (r *Reader) Leave() { r.Reach(math.MaxInt64) }

// Await calls Reach, and blocks until all other readers have reached the same time or are idle, for at most maxPacePolls polls. It
// cannot deadlock, since the reader with the earliest time never waits.
func (r *Reader) Await(at, now time.Duration) {
	if at <= r.cleared {
		return
	}
	r.Reach(at)
	for polls := 0; !r.isClear(at, now); {
		select {
		case <-r.moved:
		case <-time.After(paceInterval):
			polls++
			if polls == maxPacePolls {
				r.cleared = now
				return
			}
		}
	}
}

// isClear reports whether every other reader has reached a time or is idle. It also updates this reader's wanted and cleared times.
func (r *Reader) isClear(at, now time.Duration) bool {
	r.pace.mu.Lock()
	r.wanted, r.cleared = at, now
	behind := map[*Reader]time.Duration{}
	for _, other := range r.pace.readers {
		if other != r && other.reached < now {
			behind[other] = other.reached
		}
	}
	r.pace.mu.Unlock()
	for other, reached := range behind {
		if !other.idle() {
			r.cleared = min(r.cleared, reached)
		}
	}
	return at <= r.cleared
}
