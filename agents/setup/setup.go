// Package setup registers Rootline in a coding agent's settings for one project, and takes it out again.
//
// Settings are edited as text, so whatever else they hold stays byte for byte.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/trace"
)

// Options say what to set up.
type Options struct {
	// Client is one of [Clients], and Folder lies in the project.
	Client, Folder string
	// Program is how the client is to start Rootline.
	Program  string
	AllowRun bool
	Undo     bool
	// Environment is the user's. Only the names in it are written down.
	Environment []string
}

// A Plan holds the edits to a client's settings files that [Prepare] worked out, to be shown by Diff and written by Apply.
type Plan struct {
	// Root is the project's.
	Root string
	// Notes tell of what is left as it is.
	Notes []string
	// Next is what the user has still to do in the client.
	Next string

	checkout *workspace.Checkout
	changes  []change
}

// A change is the planned edit of one file: its text before and after, which is empty where there is no file.
type change struct {
	name, before, after string
	existed, remove     bool
	// original is set if removing Rootline from the text would not give back just what is there now.
	original bool
}

// An editor adds Rootline's entry to the text of one settings file, or removes the entry. Both methods return a text unchanged if it is
// already as wanted.
type editor interface {
	add(text string) (string, error)
	remove(text string) (string, error)
}

// A leftAlone is the error with which an editor declines to touch what the user wrote. It becomes a note, and other files are still edited.
type leftAlone string

func (l leftAlone) Error() string { return string(l) }

// Prepare reads the settings and works out the changes. It writes nothing. The plan must be closed.
func Prepare(o Options) (*Plan, error) {
	files, next, err := filesOf(o)
	if err != nil {
		return nil, err
	}
	checkout, err := workspace.OpenCheckout(o.Folder)
	if err != nil {
		return nil, err
	}
	p := &Plan{Root: checkout.Root(), Next: next, checkout: checkout}
	for _, f := range files {
		err := p.planFile(f, o.Undo)
		if reason, mild := errors.AsType[leftAlone](err); mild {
			p.Notes = append(p.Notes, fmt.Sprintf("%s is left as it is: %s.", f.name, reason))
		} else if err != nil {
			p.Close()
			return nil, fmt.Errorf("%s: %w; nothing was changed", f.name, err)
		}
	}
	return p, nil
}

// Close releases the project.
func (p *Plan) Close() error { return p.checkout.Close() }

const byteOrderMark = "\ufeff"

// planFile reads one settings file, and adds to the plan the change that puts Rootline in or, for undo, takes Rootline out. It adds nothing
// for a file that is already as wanted.
func (p *Plan) planFile(f file, undo bool) error {
	c := change{name: f.name}
	info, err := os.Lstat(p.path(f.name))
	if c.existed = err == nil; c.existed {
		if c.before, err = readSettings(p.path(f.name)); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	bare, err := editAfterBOM(f.remove, c.before)
	switch {
	case undo && err == nil:
		c.after, c.remove = bare, bare == "" && c.existed && info.Mode().IsRegular()
		if original, err := readSettings(p.path(originalOf(f.name))); err == nil && roundTrip(f, original) == bare {
			c.after, c.remove = original, false
		}
	case !undo:
		hadNone := err == nil && bare == c.before
		c.after, err = editAfterBOM(f.add, c.before)
		c.original = c.existed && hadNone && (c.before == "" || roundTrip(f, c.before) != c.before)
	}
	if err != nil || c.after == c.before || undo && bare == c.before {
		return err
	}
	if info, err := os.Stat(p.path(f.name)); err == nil && info.Mode().Perm()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	p.changes = append(p.changes, c)
	return nil
}

// editAfterBOM applies an edit to the text that follows any byte order mark, and keeps the mark.
func editAfterBOM(edit func(string) (string, error), text string) (string, error) {
	rest, hasMark := strings.CutPrefix(text, byteOrderMark)
	edited, err := edit(rest)
	if hasMark {
		edited = byteOrderMark + edited
	}
	return edited, err
}

// roundTrip returns what is left of a text once Rootline has been added and removed. That lacks any empty object that it was put into.
func roundTrip(f file, text string) string {
	// A text that cannot be edited comes back as no text that could.
	added, err := editAfterBOM(f.add, text)
	if err == nil {
		text, err = editAfterBOM(f.remove, added)
	}
	if err != nil {
		return "\x00"
	}
	return text
}

// mostSettings bounds a file of settings.
const mostSettings = 4 << 20

// readSettings returns the text of a settings file. It refuses anything but a regular UTF-8 file of at most mostSettings bytes.
func readSettings(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > mostSettings:
		return "", errors.New("it is larger than 4 MiB")
	}
	data, err := os.ReadFile(path)
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not UTF-8, so save it as that")
	}
	return string(data), err
}

// path turns a name from the project's root into a path on disk.
func (p *Plan) path(name string) string { return filepath.Join(p.Root, filepath.FromSlash(name)) }

// originalOf returns the name of the backup of a settings file. A backup is kept only where undoing could not restore the file without one.
func originalOf(name string) string {
	return ".rootline/before-init" + strings.ReplaceAll(name, "/", "-")
}

// Diff shows the changes, or is empty if there are none. It has no lines of context, since settings hold keys.
func (p *Plan) Diff() string {
	var text strings.Builder
	for _, c := range p.changes {
		from, to := c.name, c.name
		if !c.existed {
			from = "/dev/null"
		} else if c.remove {
			to = "/dev/null"
		}
		// Edits that the library made apply.
		diff, _ := udiff.ToUnified(from, to, c.before, udiff.Lines(c.before, c.after), 0)
		for line := range strings.Lines(diff) {
			parts := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
			for i, part := range parts {
				parts[i] = trace.Printable(part)
			}
			text.WriteString(strings.Join(parts, "\t") + "\n")
		}
	}
	return text.String()
}

// Apply makes the changes. Each file is replaced whole or not at all.
func (p *Plan) Apply() error {
	for _, c := range p.changes {
		if err := p.applyChange(c); err != nil {
			return fmt.Errorf("cannot write %s: %w", c.name, err)
		}
	}
	return nil
}

// applyChange writes one file, or deletes it along with the folders that this leaves empty. It first saves a backup if undoing will need
// one, and deletes a backup that is no longer needed.
func (p *Plan) applyChange(c change) error {
	path, original := p.path(c.name), p.path(originalOf(c.name))
	if c.original {
		if _, err := p.checkout.OwnFolder(); err != nil {
			return err
		}
		// A checkout can bring a link to any file.
		_ = os.Remove(original)
		if err := writeAtomically(original, c.before, 0o600); err != nil {
			return err
		}
	}
	if c.remove {
		err := os.Remove(path)
		// The first folder that holds anything else stays, as does a link to one.
		for folder := filepath.Dir(path); err == nil && folder != p.Root && isFolder(folder) && os.Remove(folder) == nil; {
			folder = filepath.Dir(folder)
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := writeAtomically(path, c.after, 0o644); err != nil {
		return err
	}
	if kept, err := readSettings(original); !c.original && err == nil && (kept == c.after || !c.existed) {
		return os.Remove(original)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// writeAtomically replaces a file by renaming a temporary file over it. It follows symbolic links, and keeps the mode of an existing file.
func writeAtomically(path, text string, mode fs.FileMode) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".rootline-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// newline returns the line ending that a text uses.
func newline(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
