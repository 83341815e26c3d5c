package target

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

func temporaryFolders() []string { return []string{os.TempDir(), "/tmp", "/dev/shm", "/var/tmp"} }

// NewFolder makes a run's folder for the processes that Rootline starts.
func NewFolder() (*Folder, error) {
	for _, parent := range temporaryFolders() {
		// The path goes into variables that give these characters a meaning.
		if !filepath.IsAbs(parent) || strings.ContainsAny(parent, `:"`) {
			continue
		}
		if f, err := newExecutableFolder(parent, filepath.Clean(parent), "rootline-"); err == nil {
			f.Claim()
			return f, nil
		}
	}
	return nil, errors.New("the probe needs a folder that can be written and is not mounted noexec; name one in TMPDIR")
}

// Claim has the folder swept away if this process dies without discarding it.
func (f *Folder) Claim() { f.claim = Claim(f.Root) }

// newExecutableFolder is like [NewFolderIn] for a parent's path, but fails if that is on a file system mounted noexec.
func newExecutableFolder(parent, known, prefix string) (*Folder, error) {
	var mount unix.Statfs_t
	if err := unix.Statfs(parent, &mount); err != nil || mount.Flags&unix.ST_NOEXEC != 0 {
		return nil, errors.Join(err, os.ErrPermission)
	}
	root, err := os.OpenRoot(parent)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return NewFolderIn(root, known, prefix)
}

// NewFolderFor makes a run's folder that a running process can see. A container's /dev is the best place: it is in memory, is no
// part of the container's layer, and can be written even where the root cannot.
func NewFolderFor(pid int) (*Folder, error) {
	root, err := RootOf(pid)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, known := range []string{"/dev", "/tmp", "/var/tmp", "/dev/shm", "/run"} {
		parent, err := root.Find(known)
		if err != nil {
			continue
		}
		defer parent.Close()
		if known == "/dev" && (sharesMounts(pid) || isSameFile(pathOf(parent), "/dev") || isSameFile(pathOf(parent), "/proc/1/root/dev")) {
			continue
		}
		if f, err := newExecutableFolder(pathOf(parent), known, ".rootline-"); err == nil {
			return f, nil
		}
	}
	return nil, errors.New("none of its /dev, /tmp, /var/tmp, /dev/shm and /run can take the probe, being read-only, noexec or full")
}

// StateFolder makes and returns the place for what must outlast a restart of the machine and the cleaning of temporary files.
func StateFolder() (string, error) {
	parent := os.Getenv("XDG_STATE_HOME")
	if parent == "" && os.Geteuid() == 0 {
		parent = "/var/lib"
	} else if parent == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		parent = filepath.Join(home, ".local/state")
	}
	folder := filepath.Join(parent, "rootline")
	return folder, AsUser(func() error {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		return unix.Access(folder, unix.W_OK)
	})
}

// LastingFolder returns a folder that only this user can change, and that outlasts the run.
func LastingFolder(path string) (*Folder, error) {
	if err := os.Mkdir(path, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	// Anyone may have made a file or folder of that name.
	var info unix.Stat_t
	if err := unix.Lstat(path, &info); err != nil || int(info.Uid) != os.Geteuid() || info.Mode&(unix.S_IFMT|0o022) != unix.S_IFDIR {
		return nil, errors.Join(err, fmt.Errorf("%s is not this user's own folder", path))
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return OpenFolder(parent, filepath.Base(path), path)
}
