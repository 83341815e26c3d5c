package collector

import (
	"errors"
	"io"
	"os"
	"sync"
)

// File is a recording's file, which an altered copy can take the place of.
type File interface {
	io.ReaderAt
	// Draft makes an empty file, and Become puts that in place and goes on in it.
	Draft() (*os.File, error)
	Become(*os.File) error
}

// A rewriter replaces the file with a copy: one that is trimmed, or one without the secrets that were recognised late. The copy
// is made on the side, so that no program waits for it, and there is one at a time.
type rewriter struct {
	// file is nil if the recording goes to a plain writer.
	file    File
	copying sync.WaitGroup
	active  bool
	// ended is told when a rewrite has ended. Its lock is the collector's.
	ended sync.Cond
}

// A counter knows the size of the file that is written through it.
type counter struct {
	io.Writer
	size int64
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.size += int64(n)
	return n, err
}

// A copier writes an altered copy of the file's first size bytes into the file that create makes. If it does not call create, the
// file stays as it is. It runs without the collector's lock.
type copier func(file io.ReaderAt, size int64, create func() (io.Writer, error)) error

// rewrite starts to replace the file. The collector must have been flushed, and no other rewrite may be active. At the end, done is
// called under the lock with the number of bytes that were written meanwhile, which follow the copy unaltered.
func (c *Collector) rewrite(write copier, done func(tail int64, err error)) {
	r, size := &c.rewriter, c.written.size
	r.active = true
	r.copying.Go(func() {
		var draft *os.File
		err := write(r.file, size, func() (_ io.Writer, err error) {
			draft, err = r.file.Draft()
			return draft, err
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil {
			err = c.flush()
		}
		tail := c.written.size - size
		if err == nil && draft != nil {
			err = c.switchTo(draft, io.NewSectionReader(r.file, size, tail))
		}
		if err != nil && draft != nil {
			err = errors.Join(err, draft.Close(), os.Remove(draft.Name()))
		}
		r.active = false
		r.ended.Broadcast()
		done(tail, err)
	})
}

func (c *Collector) switchTo(draft *os.File, tail io.Reader) error {
	if _, err := io.Copy(draft, tail); err != nil {
		return err
	}
	size, err := draft.Seek(0, io.SeekCurrent)
	if err == nil {
		err = c.rewriter.file.Become(draft)
	}
	if err == nil {
		c.written.size = size
	}
	return err
}
