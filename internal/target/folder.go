package target

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Folder holds a probe's files where a process of any user can read them. No link in it leads Rootline out of it.
type Folder struct {
	*os.Root
	// Path is its name for the processes that use it.
	Path string

	parent *os.Root
	name   string
	claim  *os.File
}

// NewFolderIn makes a folder in parent, with a random name that begins with prefix. known is the path by which processes see parent.
func NewFolderIn(parent *os.Root, known, prefix string) (*Folder, error) {
	name := prefix + strings.ToLower(rand.Text()[:10])
	if err := parent.Mkdir(name, 0o700); err != nil {
		return nil, err
	}
	return OpenFolder(parent, name, path.Join(known, name))
}

// OpenFolder opens a folder in parent, makes it if need be, and lets all users read it. known is the path by which processes see it.
func OpenFolder(parent *os.Root, name, known string) (f *Folder, err error) {
	f = &Folder{Path: known, name: name}
	if err := errors.Join(parent.MkdirAll(name, 0o700), parent.Chmod(name, 0o755)); err != nil {
		return nil, err
	}
	if f.Root, err = parent.OpenRoot(name); err != nil {
		return nil, err
	}
	if f.parent, err = parent.OpenRoot("."); err != nil {
		return nil, errors.Join(err, f.Root.Close())
	}
	return f, nil
}

// Sub opens a folder within this one, and makes it if need be.
func (f *Folder) Sub(name string) (*Folder, error) { return OpenFolder(f.Root, name, f.Join(name)) }

// Join returns the path by which processes know a file in it.
func (f *Folder) Join(name string) string { return path.Join(f.Path, name) }

// Put writes a file that all users can read and execute, whatever the umask. Processes that have an older file of that name open keep it.
func (f *Folder) Put(name string, contents []byte) error {
	draft := name + "." + rand.Text()
	err := errors.Join(f.WriteFile(draft, contents, 0o600), f.Chmod(draft, 0o755))
	if err == nil {
		err = f.Rename(draft, name)
	}
	if err != nil {
		// It may never have been made.
		_ = f.Remove(draft)
	}
	return err
}

// PutAll copies a tree of files.
func (f *Folder) PutAll(files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, f.MkdirAll(name, 0o700), f.Chmod(name, 0o755))
		}
		contents, err := fs.ReadFile(files, name)
		return errors.Join(err, f.Put(name, contents))
	})
}

// Close releases the folder's handles and its claim, and does not delete it.
func (f *Folder) Close() error {
	if f.claim != nil {
		f.claim.Close()
	}
	return errors.Join(f.Root.Close(), f.parent.Close())
}

// Discard removes the folder, and closes it.
func (f *Folder) Discard() error { return errors.Join(f.parent.RemoveAll(f.name), f.Close()) }
