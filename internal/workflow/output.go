package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// An output is a recording's file. It has a temporary name until the command is about to start, so
// that a run which never does leaves an older recording in place.
type output struct {
	file *os.File
	path string
	// mu guards kept, and the file's name.
	mu   sync.Mutex
	kept bool
}

func createOutput(home *project.Project, path string, now time.Time) (*output, error) {
	var err error
	if path == "" {
		path, err = home.NewRecording(now)
	} else {
		err = checkReplaceable(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the recording: %w; choose a path with --out", err)
	}
	o := &output{path: path}
	if o.file, err = o.Draft(); err != nil {
		return nil, fmt.Errorf("cannot write the recording to %s: %w; choose a path with --out", path, errors.Unwrap(err))
	}
	return o, nil
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	if err != nil {
		// The file's own error has the name of the draft.
		err = fmt.Errorf("%s has only the start of the run: %w", o.path, cmp.Or(errors.Unwrap(err), err))
	}
	return n, err
}

func (o *output) ReadAt(data []byte, offset int64) (int, error) { return o.file.ReadAt(data, offset) }

// Draft makes a file of mode 0600.
func (o *output) Draft() (file *os.File, err error) {
	err = asUser(func() (err error) {
		if file, err = os.CreateTemp(filepath.Dir(o.path), ".rootline-*"); err == nil {
			claim(file)
		}
		return err
	})
	return file, err
}

func (o *output) rename(file *os.File) error {
	return asUser(func() error { return os.Rename(file.Name(), o.path) })
}

func (o *output) remove() {
	// A draft that stays is in nobody's way.
	_ = asUser(func() error { return os.Remove(o.file.Name()) })
}

// Become leaves the old file to whoever is reading it.
func (o *output) Become(draft *os.File) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.kept {
		if err := o.rename(draft); err != nil {
			return err
		}
	} else {
		o.remove()
	}
	o.file.Close()
	o.file = draft
	return nil
}

// checkReplaceable lets a recording take the place of another or of an empty file, and of nothing else.
func checkReplaceable(path string) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if !trace.IsRecording(path) {
		return fmt.Errorf("%s is in the way, and is not a recording to replace", path)
	}
	return nil
}

func (o *output) keep() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := o.rename(o.file)
	o.kept = err == nil
	return err
}

func (o *output) discard() {
	if !o.kept {
		o.remove()
	}
}

// The collector finds out for itself whether it can rewrite its file.
var _ collector.File = (*output)(nil)
