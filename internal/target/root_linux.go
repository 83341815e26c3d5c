package target

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Root opens files as a process would find them. No link leads out of it.
type Root struct{ folder *os.File }

// RootOf returns the root folder of a process. It stays usable after the process has ended.
func RootOf(pid int) (*Root, error) { return RootAt(fmt.Sprintf("/proc/%d/root", pid)) }

// RootAt treats any folder as a root.
func RootAt(path string) (*Root, error) {
	folder, err := os.OpenFile(path, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &Root{folder}, nil
}

// Close lets go of the process's file system.
func (r *Root) Close() error { return r.folder.Close() }

// Find returns an O_PATH handle on a file of any kind, without opening it.
func (r *Root) Find(path string) (*os.File, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	for tries := 1; ; tries++ {
		fd, err := unix.Openat2(int(r.folder.Fd()), path, &how)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		// A rename or a mount anywhere makes the kernel give up on a path with "..".
		if !errors.Is(err, unix.EAGAIN) || tries == 10 {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// Open opens a regular file for reading.
func (r *Root) Open(path string) (*os.File, error) { return Regular(r.Find(path)) }

// Regular takes a handle that was opened with O_PATH, and opens its file. A pipe would wait, and a device may do anything.
func Regular(handle *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	if info, err := handle.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", handle.Name())
	}
	return os.Open(pathOf(handle))
}

// pathOf returns a path that leads to an open file and to no other.
func pathOf(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }

func isSameFile(first, second string) bool {
	a, err := os.Stat(first)
	if err != nil {
		return false
	}
	b, err := os.Stat(second)
	return err == nil && os.SameFile(a, b)
}
