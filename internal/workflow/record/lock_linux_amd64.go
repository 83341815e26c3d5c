package record

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// nonBlocking keeps the opening of a named pipe from waiting for a writer.
const nonBlocking = unix.O_NONBLOCK

var errLocked = errors.New("the file is locked")

// lock marks a file as being written until it is closed, or this process dies. On a file system without locks it does nothing.
func lock(file *os.File) error {
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return errLocked
	}
	return nil
}

// isLocked reports whether a run is writing the file at a path.
func isLocked(path string) bool {
	for {
		file, err := os.OpenFile(path, os.O_RDONLY|nonBlocking, 0)
		if err != nil {
			return false
		}
		locked := errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
		// A run that trims its recording puts another locked file in its place.
		opened, err := file.Stat()
		now, missing := os.Stat(path)
		file.Close()
		if locked || err != nil || missing != nil || os.SameFile(opened, now) {
			return locked
		}
	}
}

// lockPath locks the file at a path, which it makes with mode 0600 if there is none.
func lockPath(path string) (file *os.File, created bool, err error) {
	for {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		created = err == nil
		if errors.Is(err, fs.ErrExist) {
			if file, err = os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW, 0); errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			return nil, false, err
		}
		// The run that held the lock may have renamed the file since it was opened.
		if err = lock(file); err == nil && hasName(file, path) {
			return file, created, nil
		}
		file.Close()
		if err != nil {
			return nil, false, err
		}
	}
}

// hasName reports whether an open file is still the one at a path.
func hasName(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, named)
}
