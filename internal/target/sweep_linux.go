package target

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ClaimName is the file in a temporary folder that its maker keeps locked. The kernel lets go when that dies.
const ClaimName = ".rootline-claim"

// Claim has a later [Sweep] remove a folder, once the file that it returns is closed or this process is dead.
// It returns nil if it cannot, and the folder is then never swept.
func Claim(folder *os.Root) *os.File {
	// A sweep must not find it before it is locked.
	const draft = ClaimName + ".new"
	file, err := folder.OpenFile(draft, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil
	}
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || folder.Rename(draft, ClaimName) != nil {
		_ = errors.Join(file.Close(), folder.Remove(draft))
		return nil
	}
	return file
}

// ClaimPath is [Claim] for a folder that is not open.
func ClaimPath(path string) *os.File {
	folder, err := os.OpenRoot(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	return Claim(folder)
}

// Sweep removes the temporary folders of this user's runs that were killed. What it cannot remove is left for the next.
func Sweep() {
	parents := temporaryFolders()
	slices.Sort(parents)
	for _, parent := range slices.Compact(parents) {
		removeAbandonedIn(parent)
	}
}

// removeAbandonedIn deletes those of Rootline's temporary folders in one parent whose owner has died.
func removeAbandonedIn(path string) {
	parent, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer parent.Close()
	entries, _ := fs.ReadDir(parent.FS(), ".")
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && strings.HasPrefix(strings.TrimPrefix(name, "."), "rootline-") && isAbandoned(parent, name) {
			_ = parent.RemoveAll(name)
		}
	}
}

// isAbandoned reports whether this user has claimed a folder, and no process holds that claim.
func isAbandoned(parent *os.Root, name string) bool {
	// Anyone may have put anything under that name, and opening a pipe or a device would not be harmless.
	path := filepath.Join(name, ClaimName)
	info, err := parent.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	claim, err := parent.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer claim.Close()
	opened, err := claim.Stat()
	return err == nil && os.SameFile(info, opened) && unix.Flock(int(claim.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}
