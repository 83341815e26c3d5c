package collector

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/outfile"
	"github.com/rootline/rootline/trace"
)

// redactionRest is how many times as long as a search of the file took the next one waits. A service may make new secrets without
// end, and this holds the searches to a twentieth of one core.
const redactionRest = 20

// A sharedMasker is the one masker of a recording, which all processes use.
type sharedMasker struct {
	mu     sync.Mutex
	masker *mask.Masker
	// version is the masker's, and is read without the lock.
	version atomic.Uint32
}

func (s *sharedMasker) Lock() { s.mu.Lock() }

// Unlock publishes the masker's version, and releases the lock.
func (s *sharedMasker) Unlock() {
	if version := s.masker.Version(); version != s.version.Load() {
		s.version.Store(version)
	}
	s.mu.Unlock()
}

// use calls work with the masker, under its lock.
func (s *sharedMasker) use(work func(*mask.Masker)) {
	s.Lock()
	defer s.Unlock()
	work(s.masker)
}

// An editor masks the known secrets in what has been masked before.
type editor struct {
	sync.Locker
	mask.Known
}

func (c *Collector) editor() editor { return editor{&c.secrets, c.secrets.masker.Known()} }

// Redact masks the recording's secrets in an entry, in place. It is also for one that will be appended to the recording after Close.
func (c *Collector) Redact(entry trace.Entry) {
	c.secrets.use(func(*mask.Masker) { entry.Edit(c.editor()) })
}

// add masks the known secrets in an entry, and adds the entry to the catalog. It is for texts that the caller has not masked, or masked
// some time ago.
func (c *Collector) add(entry trace.Entry) {
	if entry.Scenario != nil {
		// The writer holds on to a scenario until its next flush.
		entry.Scenario = cloneScenario(*entry.Scenario)
	}
	c.Redact(entry)
	c.writer.Add(entry)
}

// cloneScenario copies all of a scenario that [trace.Entry.Edit] changes in place.
func cloneScenario(s trace.Scenario) *trace.Scenario {
	s.Selector, s.Failures = slices.Clone(s.Selector), slices.Clone(s.Failures)
	for i := range s.Failures {
		for err := &s.Failures[i].Error; *err != nil; err = &(*err).Cause {
			*err = new(**err)
		}
	}
	return &s
}

// redaction is the state of the removal of secrets that were recognised after they had been written.
type redaction struct {
	mu sync.Mutex
	// initialVersion is the masker's before anything was written, and searchedVersion is the masker's when the last search began.
	initialVersion, searchedVersion uint32
	notBefore                       time.Time
	// failed says that the last search could not replace the file.
	failed bool
}

// redactIfDue starts a redaction if a secret is new since the last one and the pause after that is over. This keeps a growing file clean,
// for those who read it meanwhile and in case the collector is killed.
func (c *Collector) redactIfDue() {
	r := &c.redaction
	r.mu.Lock()
	isDue := r.searchedVersion != c.secrets.version.Load() && time.Now().After(r.notBefore)
	r.mu.Unlock()
	if isDue {
		c.startRedaction()
	}
}

// startRedaction searches the file for all known secrets, and rewrites it if it has any. It does nothing during another rewrite.
func (c *Collector) startRedaction() {
	version, start := c.secrets.version.Load(), time.Now()
	c.output.StartRewrite(outfile.Rewrite{
		Prepare: c.flush,
		Copy: func(file io.ReaderAt, size int64, create func() (io.Writer, error)) error {
			return trace.Edit(file, size, c.editor(), create)
		},
		Done: func(_ int64, err error) {
			r := &c.redaction
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notBefore = time.Now().Add(redactionRest * time.Since(start))
			if r.failed = err != nil; !r.failed {
				r.searchedVersion = version
			}
		},
	})
}

// redactLast removes the known secrets from the whole file, and waits for that. It searches even if no secret is new since the last
// search: a text may have been masked before a secret was known, and written after that search. After an error nothing may be added to the
// file.
func (c *Collector) redactLast() error {
	c.output.WaitForRewrite()
	if c.secrets.version.Load() != c.redaction.initialVersion {
		c.startRedaction()
		c.output.WaitForRewrite()
	}
	if c.redaction.failed {
		return c.redactInPlace()
	}
	return nil
}

// redactInPlace removes the known secrets where no copy of the file can be made, as on a full disk. If the file cannot be overwritten
// either, it is cut before the first secret that would stay.
func (c *Collector) redactInPlace() error {
	err := c.output.Overwrite(func(file *os.File, size int64) (int64, error) { return trace.EditInPlace(file, size, c.editor()) })
	switch {
	case errors.Is(err, outfile.ErrNotCut):
		return fmt.Errorf("the recording may still hold secrets, so delete it: %w", err)
	case err != nil:
		return fmt.Errorf("the recording has only the start of the run, since secrets could not be removed from the rest: %w", err)
	}
	return nil
}
