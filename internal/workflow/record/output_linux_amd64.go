package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rootline/rootline/collector/outfile"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/destination"
)

// An Output is a recording's file. While the command runs it can be read at its path or, if an older recording is there, under the
// same name with [destination.PartialEnding]. It replaces the older recording only once it is whole.
//
// The file is locked for as long as it is open. That keeps pruning away from it, and other runs away from its path.
type Output struct {
	// path is where the whole recording goes, and live where it can be read until then.
	path, live string
	// reservation is the lock on the partial name, if that had a file already. displaced is what was at the live name.
	reservation, displaced *os.File

	// mu guards the fields below.
	mu   sync.Mutex
	file *os.File
	// name is the file's at present.
	name string
	kept bool
}

// createOutput makes the file of a recording. For an empty path it chooses a name in the project's .rootline folder.
func createOutput(home *project.Project, path string, now time.Time) (o *Output, err error) {
	o = new(Output)
	if path == "" {
		o.path, err = home.NewRecording(now)
		o.live = o.path
	} else {
		err = o.reserve(path)
	}
	if err == nil && o.file == nil {
		if o.file, err = o.Draft(); err == nil {
			o.name = o.file.Name()
		}
	}
	if err != nil {
		o.close()
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("cannot write the recording to %s: %w; choose a path with --out", cmp.Or(path, o.path), failed.Err)
		}
		return nil, fmt.Errorf("cannot write the recording: %w; choose a path with --out", err)
	}
	return o, nil
}

// reserve locks a path that the user has named against other runs, and fails if one is writing there. Every run locks the partial name
// first, and holds that until its file is locked at the path itself. So of two runs, the second finds one of the two locked.
func (o *Output) reserve(typed string) error {
	to, err := destination.Find(typed)
	if err != nil {
		return err
	}
	if to.IsStream {
		return fmt.Errorf("%s is a pipe or a device, and a recording needs a regular file", typed)
	}
	o.path, o.live = to.Path, to.Path
	partial := o.path + destination.PartialEnding
	if err := cmp.Or(destination.RecordingKind.CheckReplaceable(o.path), destination.RecordingKind.CheckReplaceable(partial)); err != nil {
		return err
	}
	file, created, err := lockPath(partial)
	if created {
		o.file, o.name = file, partial
	} else {
		o.reservation = file
	}
	if errors.Is(err, errLocked) || err == nil && isLocked(o.path) {
		return fmt.Errorf("another run of Rootline is writing %s", typed)
	}
	if info, err := os.Stat(o.path); err == nil && info.Size() > 0 {
		o.live = partial
	}
	return err
}

// LivePath returns the path at which the recording can be read while it grows.
func (o *Output) LivePath() string { return o.live }

// Write appends to the recording.
func (o *Output) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	if err != nil {
		// The file's own error has the name of the draft.
		err = fmt.Errorf("%s has only the start of the run: %w", o.live, cmp.Or(errors.Unwrap(err), err))
	}
	return n, err
}

// ReadAt reads what has been written, for the collector to trim the file.
func (o *Output) ReadAt(data []byte, offset int64) (int, error) { return o.file.ReadAt(data, offset) }

// Draft makes a locked temporary file of mode 0600 beside the recording.
func (o *Output) Draft() (file *os.File, err error) {
	err = target.AsUser(func() (err error) {
		// A command that cleans its build may have removed the folder.
		if o.kept {
			err = os.MkdirAll(filepath.Dir(o.path), 0o700)
		}
		if err == nil {
			file, err = destination.DraftBeside(o.path)
		}
		if err == nil {
			err = lock(file)
		}
		return err
	})
	return file, err
}

// move gives a file another name, unless something other than a recording has taken that.
func move(from, to string) error {
	return target.AsUser(func() error {
		if err := destination.RecordingKind.CheckReplaceable(to); err != nil {
			return err
		}
		return os.Rename(from, to)
	})
}

// Become replaces the recording's file with a draft. A reader that has the old file open keeps it.
func (o *Output) Become(draft *os.File) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := move(draft.Name(), o.name); err != nil {
		return err
	}
	o.file.Close()
	o.file = draft
	return nil
}

// Current returns the open file, for the collector to overwrite it.
func (o *Output) Current() *os.File {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.file
}

// Publish moves the file to [Output.LivePath]. It is called just before the command starts.
func (o *Output) Publish() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.name != o.live {
		// Usually there is nothing.
		_ = target.AsUser(func() (err error) {
			o.displaced, err = os.OpenFile(o.live, os.O_RDONLY|nonBlocking, 0)
			return err
		})
		if err := move(o.name, o.live); err != nil {
			return err
		}
	}
	o.name, o.kept = o.live, true
	return nil
}

// finish puts a whole recording at its path.
func (o *Output) finish() error {
	switch {
	case !hasName(o.file, o.name):
		// The command has removed the file, or the folder.
		restored, err := o.copyTo(o.path, o.file)
		if err != nil {
			return fmt.Errorf("the command removed or replaced %s, which cannot be written again: %w", o.name, err)
		}
		o.file.Close()
		o.file = restored
	case o.name != o.path:
		// Some file systems report a full disk only now.
		err := o.file.Sync()
		if err == nil {
			err = move(o.name, o.path)
		}
		if err != nil {
			return fmt.Errorf("%w; the recording is at %s", err, o.name)
		}
	}
	o.name = o.path
	return nil
}

// copyTo writes an open file to a path, and returns the copy.
func (o *Output) copyTo(path string, from *os.File) (*os.File, error) {
	draft, err := o.Draft()
	if err != nil {
		return nil, err
	}
	if _, err = io.Copy(draft, io.NewSectionReader(from, 0, math.MaxInt64)); err == nil {
		err = move(draft.Name(), path)
	}
	if err != nil {
		return nil, errors.Join(err, draft.Close(), os.Remove(draft.Name()))
	}
	return draft, nil
}

// abandon undoes Publish, for a command that did not start after all.
func (o *Output) abandon() {
	if o.kept && o.displaced != nil {
		if restored, err := o.copyTo(o.live, o.displaced); err == nil {
			restored.Close()
		}
	}
	o.kept = false
}

// close lets go of the path, and removes a file that was not kept.
func (o *Output) close() {
	if o.file != nil && !o.kept && hasName(o.file, o.name) {
		// A draft that stays is in nobody's way.
		_ = target.AsUser(func() error { return os.Remove(o.name) })
	}
	// Closing nil does nothing.
	o.file.Close()
	o.reservation.Close()
	o.displaced.Close()
}

// The collector finds out by a type assertion whether it can rewrite its file.
var _ outfile.File = (*Output)(nil)
