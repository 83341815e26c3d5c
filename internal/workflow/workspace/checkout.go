package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/workflow/ledger"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/trace"
)

const ownFolder, recordingEnding = ".rootline", ".rootline"

// A Checkout reads a project's files and no others, wherever a name or a link may lead. Its names are relative to the
// project's root, with forward slashes.
type Checkout struct {
	home *project.Project
	root *os.Root
}

// OpenCheckout opens the project around a folder.
func OpenCheckout(folder string) (*Checkout, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(folder); err != nil {
		return nil, err
	}
	home := project.At(folder)
	root, err := os.OpenRoot(home.Root)
	if err != nil {
		return nil, err
	}
	return &Checkout{home, root}, nil
}

// Close ends the reading. Open recordings stay open.
func (c *Checkout) Close() error { return c.root.Close() }

// Root returns the project's absolute path.
func (c *Checkout) Root() string { return c.home.Root }

// Search returns the matches of a regular expression in the project's text files, and whether it searched them all.
func (c *Checkout) Search(pattern string) (matches string, complete bool) {
	return c.home.Search(pattern)
}

// OwnFolder makes and returns Rootline's folder in the project.
func (c *Checkout) OwnFolder() (string, error) { return c.home.OwnFolder() }

// Name returns the name for a path that is absolute, or relative to the root.
func (c *Checkout) Name(typed string) (string, error) {
	name, _ := c.home.Relative(typed)
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is outside the project, %s", typed, c.home.Root)
	}
	return path.Clean(filepath.ToSlash(name)), nil
}

// Stat describes a file or a folder.
func (c *Checkout) Stat(name string) (fs.FileInfo, error) { return c.root.Stat(name) }

// Open opens a regular file.
func (c *Checkout) Open(name string) (*os.File, error) {
	// Opening a pipe would wait for a writer.
	if info, err := c.root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return c.root.Open(name)
}

// Stored is the name of a recording's file in a [Checkout], and the time at which it was last written.
type Stored struct {
	Name    string
	Written time.Time
}

// Recordings lists the recordings in the project's .rootline folder, the newest first.
func (c *Checkout) Recordings() ([]Stored, error) {
	entries, err := fs.ReadDir(c.root.FS(), ownFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found []Stored
	for _, entry := range slices.Backward(entries) {
		name := path.Join(ownFolder, entry.Name())
		if info, err := c.root.Stat(name); err == nil && info.Mode().IsRegular() && path.Ext(name) == recordingEnding {
			found = append(found, Stored{name, info.ModTime()})
		}
	}
	slices.SortStableFunc(found, func(a, b Stored) int { return b.Written.Compare(a.Written) })
	return found, nil
}

// Opened is an open recording of a [Checkout].
type Opened struct {
	*trace.Recording
	Stored
	file *os.File
}

// Close closes its file.
func (o *Opened) Close() error { return o.file.Close() }

// Recording opens a recording by its name.
func (c *Checkout) Recording(name string) (*Opened, error) {
	file, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	var recording *trace.Recording
	if err == nil {
		recording, err = trace.Read(file, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Opened{recording, Stored{name, info.ModTime()}, file}, nil
}

// Before yields the sound recordings that were written before a time, the newest first, as many as [Baselines] would.
// Each is closed when the next is asked for.
func (c *Checkout) Before(written time.Time) iter.Seq[*Opened] {
	return func(yield func(*Opened) bool) {
		// A folder that cannot be read has none.
		all, _ := c.Recordings()
		all = slices.DeleteFunc(all, func(s Stored) bool { return !s.Written.Before(written) })
		for _, stored := range all[:min(len(all), mostBaselines)] {
			if opened, err := c.Recording(stored.Name); err == nil {
				more := opened.Damage != nil || yield(opened)
				opened.Close()
				if !more {
					return
				}
			}
		}
	}
}

// LastLike returns the name of the last whole, unaltered recording of the same command before the given one, or "".
func (c *Checkout) LastLike(later *Opened) string {
	for other := range c.Before(later.Written) {
		altered := slices.ContainsFunc(other.Notes, func(n trace.Note) bool { return n.Kind == trace.Altered })
		if other.Exit != nil && !altered && other.Run.Folder == later.Run.Folder && sameCommand(other.Run.Command, later.Run.Command) {
			return other.Name
		}
	}
	return ""
}

// TrackRecord adds up the ledger, unless it is off or cannot be read.
func (c *Checkout) TrackRecord() (track diagnose.TrackRecord, known bool) {
	if _, err := c.root.Stat(ownFolder); err != nil || ledger.IsOff() {
		return track, false
	}
	track, err := ledger.TrackRecordOf(c.home)
	return track, err == nil
}

// MaskOutput masks the secrets in the end of what a command printed, by this project's settings. See [record.MaskOutput].
func (c *Checkout) MaskOutput(text string, asked record.Masking, recording *trace.Recording) string {
	return record.MaskOutput(c.home, text, asked, recording)
}
