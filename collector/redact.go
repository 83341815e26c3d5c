package collector

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/trace"
)

// redactionRest is how many times as long as a search of the file took the next one waits. A service may make new secrets without
// end, and this holds the searches to a twentieth of one core.
const redactionRest = 20

// redaction is the state of the removal of secrets that were recognised after they had been written.
type redaction struct {
	// initial is the masker's stamp before anything was written, and searched its stamp when the last search began.
	initial, searched uint32
	notBefore         time.Time
	err               error
}

// An editor masks the known secrets in what has been masked before.
type editor struct {
	*sync.Mutex
	mask.Known
}

func (c *Collector) editor() editor { return editor{&c.mu, c.masker.Known()} }

// add writes an entry whose texts the caller has not masked, or masked some time ago. It changes them in place.
func (c *Collector) add(entry trace.Entry) {
	entry.Edit(c.editor())
	c.writer.Add(entry)
}

// Redact masks the recording's secrets in an entry that will be appended to it after Close.
func (c *Collector) Redact(entry trace.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.Edit(c.editor())
}

// redactIfDue keeps a growing file clean, for those who read it meanwhile and in case the collector is killed.
func (c *Collector) redactIfDue() {
	if r := &c.redaction; r.searched != c.masker.Stamp() && !c.rewriter.active && time.Now().After(r.notBefore) {
		c.redact()
	}
}

// redact searches the file for all known secrets, and rewrites it if it has any.
func (c *Collector) redact() {
	if c.rewriter.file == nil || c.flush() != nil {
		return
	}
	r, stamp, start, editor := &c.redaction, c.masker.Stamp(), time.Now(), c.editor()
	c.rewrite(func(file io.ReaderAt, size int64, create func() (io.Writer, error)) error {
		return trace.Edit(file, size, editor, create)
	}, func(_ int64, err error) {
		r.notBefore = time.Now().Add(redactionRest * time.Since(start))
		if err != nil {
			r.err = fmt.Errorf("the recording may still hold secrets, since it cannot be rewritten: %w", err)
		} else {
			r.searched, r.err = stamp, nil
		}
	})
}

// redactLast searches the whole file once more, even if no secret is new since the last search: a text may have been masked
// before a secret was known, and written after that search. The lock must not be held.
func (c *Collector) redactLast() error {
	c.rewriter.copying.Wait()
	c.mu.Lock()
	if c.masker.Stamp() != c.redaction.initial {
		c.redact()
	}
	c.mu.Unlock()
	c.rewriter.copying.Wait()
	return c.redaction.err
}
