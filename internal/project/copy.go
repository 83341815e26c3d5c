package project

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// copyTree copies a file, a symbolic link or a folder to a path that does not exist yet. It keeps permissions and
// modification times, which build tools and Python's bytecode cache depend on, and skips sockets, pipes and devices.
// Where link is set and returns a path for a file, the copy is a symbolic link to that path.
func copyTree(ctx context.Context, from, to string, link func(path string, info fs.FileInfo) string) error {
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		// What the user cannot read is of no use to the command either.
		if errors.Is(err, fs.ErrPermission) {
			return nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		target := to + path[len(from):]
		if link != nil && !info.IsDir() {
			if destination := link(path, info); destination != "" {
				return os.Symlink(destination, target)
			}
		}
		switch {
		case info.IsDir():
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		case info.Mode().IsRegular():
			return copyFile(path, target, info)
		case info.Mode()&fs.ModeSymlink != 0:
			destination, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return os.Symlink(destination, target)
		}
		return nil
	})
}

// copyFile copies a regular file to a new path, with its permissions and modification time. It skips a file that the user cannot read.
func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// copyInto copies the file or folder at from to a name beneath folder, in place of what is there. No link leads the copy out of folder.
func copyInto(folder, name, from string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(root.RemoveAll(name), root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(filepath.Join(folder, name), os.DirFS(from))
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return root.WriteFile(name, data, info.Mode().Perm())
}

// removeTree is like [os.RemoveAll], and also removes read-only folders, such as those of Go's module cache.
func removeTree(root string) error {
	// RemoveAll reports whatever is still in the way.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}
