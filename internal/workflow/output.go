package workflow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// An output is a recording's file. It has a temporary name until the command is about to start, so
// that a run which never does leaves an older recording in place.
type output struct {
	file *os.File
	path string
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
	// The mode is 0600.
	file, err := os.CreateTemp(filepath.Dir(path), ".rootline-*")
	if err != nil {
		return nil, fmt.Errorf("cannot write the recording to %s: %w; choose a path with --out", path, errors.Unwrap(err))
	}
	return &output{file: file, path: path}, nil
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
	err := os.Rename(o.file.Name(), o.path)
	o.kept = err == nil
	return err
}

func (o *output) discard() {
	if !o.kept {
		os.Remove(o.file.Name())
	}
}
