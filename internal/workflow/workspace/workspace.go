// Package workspace finds and opens the recordings and the files of the user's project, for the commands that read them.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// Open opens a recording, or for an empty path the project's newest.
func Open(path string) (*trace.Recording, error) {
	if path == "" {
		p, err := project.Find()
		if err != nil {
			return nil, err
		}
		if path, err = p.NewestRecording(); err != nil {
			return nil, err
		}
	}
	recording, err := trace.Open(path)
	switch {
	case errors.Is(err, trace.ErrNotRecording), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; make one with `rootline run --out FILE -- CMD`", err)
	case errors.Is(err, trace.ErrTooNew):
		return nil, fmt.Errorf("%w; update Rootline", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; a recording is private to whoever made it, so read it as that user or chown it", err)
	}
	return recording, err
}
