// Package destination writes the files that the user names, without ever replacing a file of another kind or leaving half a file.
package destination

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/trace"
)

// A FileKind is one of the kinds of file that Rootline writes. A file replaces only an empty file or another of its kind.
type FileKind struct {
	// Name has its article, as in "a page".
	Name string
	// Matches reports whether a file's contents are of this kind.
	Matches func(*io.SectionReader) bool
}

// RecordingKind is the kind of a recording.
var RecordingKind = FileKind{"a recording", func(file *io.SectionReader) bool { return trace.HasSignature(file) }}

// CheckReplaceable fails if a path has anything other than an empty file or a file of this kind. It does not follow a link.
func (k FileKind) CheckReplaceable(path string) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil //nolint:nilerr // Writing will give the reason.
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("%s is in the way, and cannot be read: %w", path, errors.Unwrap(err))
		}
		defer file.Close()
		if k.Matches(io.NewSectionReader(file, 0, info.Size())) {
			return nil
		}
	}
	return fmt.Errorf("%s is in the way, and is not %s to replace", path, k.Name)
}

// A Destination is where a path that the user has named leads.
type Destination struct {
	// Path is not a symbolic link, unless the destination is a descriptor.
	Path string
	// IsStream is true of a pipe, a character device, and an inherited descriptor such as /dev/stdout. Those are written in place.
	IsStream bool
	// descriptor is nil unless the path names one.
	descriptor *int
}

// Find returns the destination of a path. It follows symbolic links, so that the file is replaced and the links stay.
func Find(path string) (Destination, error) {
	// This also fails for a loop, and for a link that the kernel would not follow, such as another user's in /tmp.
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Destination{}, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	const mostLinks = 64
	for range mostLinks {
		folder, name := filepath.Split(path)
		if number, err := strconv.Atoi(name); err == nil && SameFile(folder, "/dev/fd") {
			return Destination{path, true, &number}, nil
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		// Cleaning the path would take ".." out of a linked folder to the wrong place.
		path = next
		if !filepath.IsAbs(next) {
			path = folder + next
		}
	}
	return Destination{Path: path, IsStream: info != nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0}, nil
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Write has write fill the destination, and refuses to replace a file of another kind. A file gets mode 0600 and is written under another
// name first, so that an error or an interruption leaves things as they were.
func (d Destination) Write(kind FileKind, write func(io.Writer) error) error {
	if d.IsStream {
		return d.writeInPlace(write)
	}
	if err := kind.CheckReplaceable(d.Path); err != nil {
		return err
	}
	ctx, stop := interrupt.Watch()
	defer stop()
	draft, err := DraftBeside(d.Path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", d.Path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	written := make(chan error, 1)
	go func() { written <- errors.Join(write(draft), draft.Close()) }()
	select {
	case err = <-written:
	case <-ctx.Done():
		return &interrupt.Error{Signal: interrupt.Signal(ctx), Err: fmt.Errorf("interrupted; %s was not written", d.Path)}
	}
	if err != nil {
		return err
	}
	// Another file may have been put there meanwhile.
	if err := kind.CheckReplaceable(d.Path); err != nil {
		return err
	}
	return os.Rename(draft.Name(), d.Path)
}

// writeInPlace has write fill a pipe, a device or an inherited descriptor directly.
func (d Destination) writeInPlace(write func(io.Writer) error) error {
	if d.descriptor != nil {
		// Opening the path again would lose the offset of a file to which the shell has redirected the descriptor.
		for number, file := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
			if number == *d.descriptor {
				return write(file)
			}
		}
		file := os.NewFile(uintptr(*d.descriptor), d.Path)
		return errors.Join(write(file), file.Close())
	}
	file, err := os.OpenFile(d.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// DraftBeside makes a file of mode 0600 that can be renamed to a path.
func DraftBeside(path string) (*os.File, error) {
	folder, _ := filepath.Split(path)
	if folder == "" {
		folder = "."
	}
	return os.CreateTemp(folder, ".rootline-*")
}

// PartialEnding is added to the name of a recording for as long as an older recording has that name.
const PartialEnding = ".partial"

// NewerPartial returns the path of a later run to the same file that is still going or was cut short, or "".
func NewerPartial(path string) string {
	to, err := Find(path)
	if err != nil || path == "" {
		return ""
	}
	whole, err := os.Stat(to.Path)
	if err != nil {
		return ""
	}
	partial := to.Path + PartialEnding
	if info, err := os.Stat(partial); err != nil || info.ModTime().Before(whole.ModTime()) || !trace.IsRecording(partial) {
		return ""
	}
	return partial
}
