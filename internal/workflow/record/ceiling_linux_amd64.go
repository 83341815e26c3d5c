package record

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/internal/overhead"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// ceilingStep is how often the overhead is measured against the ceiling.
const ceilingStep = 100 * time.Millisecond

// An overheadMonitor holds a run under a ceiling. It reads the collector's meter and the processor clocks, has package overhead
// decide what to leave out, and passes that to the probes through a [probes.Throttle].
type overheadMonitor struct {
	sink  *collector.Collector
	start time.Time
	// clocks has the last reading of each process, Rootline's own included.
	clocks map[int]time.Duration
}

// startMetering measures a session's cost, if the options need that. Calling finish returns the reading for the whole run.
func startMetering(options Options, session *probes.Session, sink *collector.Collector) (finish func() meter.Reading) {
	if options.Ceiling.Share == 0 && !options.Metered {
		return func() meter.Reading { return meter.Reading{} }
	}
	sink.Meter()
	stop := func() {}
	if options.Ceiling.Share > 0 {
		session.Throttle = new(probes.Throttle)
		stop = (&overheadMonitor{sink: sink, start: session.Start}).enforce(options.Ceiling, session.Throttle, options.Ready)
	}
	return func() meter.Reading {
		stop()
		return sink.Total()
	}
}

// enforce starts a goroutine that keeps the cost under a ceiling until stop is called. The cost before an attachment is ready does not
// count.
func (w *overheadMonitor) enforce(ceiling Ceiling, throttle *probes.Throttle, ready *atomic.Int64) (stop func()) {
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		ticker := time.NewTicker(ceilingStep)
		defer ticker.Stop()
		var account *overhead.Ceiling
		for {
			if account == nil && (ready == nil || ready.Load() != 0) {
				account = overhead.NewCeiling(ceiling.Share, w.usage().At, ceiling.Credit)
			}
			select {
			case <-ticker.C:
				if account != nil {
					w.apply(account.Step(w.usage()), throttle, ceiling.Say)
				}
			case <-ending:
				if account != nil {
					w.apply(overhead.Orders{Tell: account.Finish(w.usage())}, throttle, nil)
				}
				return
			}
		}
	}()
	return func() {
		close(ending)
		<-ended
	}
}

// usage returns what has been used since its last call.
func (w *overheadMonitor) usage() overhead.Usage {
	u := overhead.Usage{Reading: w.sink.Read(), At: time.Since(w.start)}
	before := w.clocks
	w.clocks = map[int]time.Duration{}
	used := func(pid int) time.Duration {
		w.clocks[pid] = target.ProcessorTime(pid)
		if last, known := before[pid]; known {
			return max(w.clocks[pid]-last, 0)
		}
		return 0
	}
	u.Collector = used(os.Getpid())
	for _, pid := range u.PIDs {
		u.Program += used(pid)
	}
	return u
}

// apply mutes functions and skips requests as decided. say may be nil.
func (w *overheadMonitor) apply(orders overhead.Orders, throttle *probes.Throttle, say func(string)) {
	for _, note := range orders.Mute {
		w.sink.Mute(note)
		throttle.Muted()
	}
	for _, note := range orders.Tell {
		w.sink.Note(note)
	}
	throttle.SetSkipping(orders.Skip)
	for _, notes := range [][]trace.Note{orders.Mute, orders.Tell} {
		for i := 0; say != nil && i < len(notes); i++ {
			say(notes[i].Text)
		}
	}
}
