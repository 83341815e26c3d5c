// Package outfile owns the file that a recording is written to, and can replace it with an altered copy while writing goes on.
package outfile

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// bufferSize spares the file a write for each chunk, which would keep the scheduler busy in a run of millions of calls.
const bufferSize = 1 << 20

// File is a recording's file, which an altered copy can take the place of.
type File interface {
	io.ReaderAt
	// Draft makes an empty file, and Become puts that in place and goes on in it.
	Draft() (*os.File, error)
	Become(*os.File) error
	// Current returns the open file, which Become replaces.
	Current() *os.File
}

// Output buffers what is written to a recording's file. Each write must be of whole chunks. It is safe for concurrent use.
type Output struct {
	// file is nil if the recording goes to a plain writer.
	file File
	size atomic.Int64

	mu       sync.Mutex
	buffered *bufio.Writer
	// rewriteDone is nil unless a rewrite is under way, and is closed at its end.
	rewriteDone chan struct{}
}

// New returns an output to an empty file. It can be rewritten only if that is a [File].
func New(to io.Writer) *Output {
	o := &Output{buffered: bufio.NewWriterSize(to, bufferSize)}
	o.file, _ = to.(File)
	return o
}

func (o *Output) Write(chunks []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := o.buffered.Write(chunks)
	o.size.Add(int64(n))
	return n, err
}

// Flush writes the buffer to the file.
func (o *Output) Flush() error {
	_, err := o.flushedSize()
	return err
}

// flushedSize flushes the buffer, and returns the file's size.
func (o *Output) flushedSize() (int64, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.size.Load(), o.buffered.Flush()
}

// Size returns the size that the file has once it is flushed.
func (o *Output) Size() int64 { return o.size.Load() }

// Rewrite replaces the start of the file with an altered copy. Its functions run one after another, on a goroutine that holds no lock.
type Rewrite struct {
	// Prepare writes all that the copy must include.
	Prepare func() error
	// Copy writes an altered copy of the file's first size bytes into the file that create makes. If it does not call create, the
	// file stays as it is.
	Copy func(file io.ReaderAt, size int64, create func() (io.Writer, error)) error
	// Done gets the number of bytes that were written during the copying. They follow the copy unaltered.
	Done func(tail int64, err error)
}

// StartRewrite begins a rewrite on the side, so that no program waits for it. It does nothing if one is under way already, or if the
// output is not a [File].
func (o *Output) StartRewrite(r Rewrite) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file == nil || o.rewriteDone != nil {
		return
	}
	o.rewriteDone = make(chan struct{})
	go func() {
		r.Done(o.rewrite(r))
		o.mu.Lock()
		defer o.mu.Unlock()
		close(o.rewriteDone)
		o.rewriteDone = nil
	}()
}

// WaitForRewrite waits for the end of the rewrite that is under way, and reports whether there was one.
func (o *Output) WaitForRewrite() bool {
	o.mu.Lock()
	done := o.rewriteDone
	o.mu.Unlock()
	if done != nil {
		<-done
	}
	return done != nil
}

// Overwrite alters the file in place, for when there is no room for a copy. Nothing may write or rewrite meanwhile. The edit returns the
// length to which the file is then cut, also if it fails. The output must be a [File].
func (o *Output) Overwrite(edit func(file *os.File, size int64) (int64, error)) error {
	// After a failed write the buffer writes nothing more, and its error shows again at each later flush.
	_ = o.Flush()
	file := o.file.Current()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return errors.Join(ErrNotCut, err)
	}
	size, editErr := edit(file, size)
	if err := file.Truncate(size); err != nil {
		return errors.Join(ErrNotCut, err)
	}
	o.size.Store(size)
	_, err = file.Seek(size, io.SeekStart)
	return errors.Join(editErr, err)
}

// ErrNotCut says that [Output.Overwrite] has left bytes in the file that were not edited.
var ErrNotCut = errors.New("the file cannot be cut short")

// rewrite makes the altered copy and puts it in the file's place, or removes the copy on an error. It returns the number of bytes that
// were written to the file meanwhile.
func (o *Output) rewrite(r Rewrite) (tail int64, err error) {
	if err := r.Prepare(); err != nil {
		return 0, err
	}
	copied, err := o.flushedSize()
	if err != nil {
		return 0, err
	}
	var draft *os.File
	err = r.Copy(o.file, copied, func() (_ io.Writer, err error) {
		draft, err = o.file.Draft()
		return draft, err
	})

	o.mu.Lock()
	defer o.mu.Unlock()
	tail = o.size.Load() - copied
	if draft == nil {
		return tail, err
	}
	if err == nil {
		err = o.switchTo(draft, io.NewSectionReader(o.file, copied, tail))
	}
	if err != nil {
		err = errors.Join(err, draft.Close(), os.Remove(draft.Name()))
	}
	return tail, err
}

// switchTo appends the tail to a draft, and puts that in the file's place. The lock must be held.
func (o *Output) switchTo(draft *os.File, tail io.Reader) error {
	if err := o.buffered.Flush(); err != nil {
		return err
	}
	if _, err := io.Copy(draft, tail); err != nil {
		return err
	}
	size, err := draft.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if err := o.file.Become(draft); err != nil {
		return err
	}
	o.size.Store(size)
	return nil
}
