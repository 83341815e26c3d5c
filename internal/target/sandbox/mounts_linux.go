package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
)

const (
	memoryFolder = "/dev/shm"
	// layers has a folder for each overlay, with what it lies over and what was written to it.
	layers = memoryFolder + "/.rootline"
	// A layer's name begins with one of these.
	keptLayer, temporaryLayer = "kept", "temporary"
)

// sockets returns the paths of the Unix sockets that a read-only mount would leave within reach. A socket that is mounted into a
// container is not in the kernel's list.
var sockets = sync.OnceValue(func() (paths []string) {
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if table, err := proc.NetUNIX(); err == nil {
			for _, row := range table.Rows {
				paths = append(paths, row.Path)
			}
		}
	}
	// What this user cannot list, the command cannot find.
	_ = filepath.WalkDir("/run", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSocket {
			paths = append(paths, path)
		}
		return nil
	})
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !filepath.IsAbs(path) })
})

// An original is a file or a folder as it was before anything was mounted over it.
type original struct {
	path string
	// source leads to it all the same.
	source string
}

// openOriginals opens some paths before anything is mounted over them. It leaves out those that do not exist, and puts each folder
// before those within it. The descriptors stay open.
func openOriginals(paths ...string) (held []original) {
	for _, path := range paths {
		real, err := filepath.EvalSymlinks(path)
		if err != nil || !filepath.IsAbs(real) || real == "/" || slices.ContainsFunc(held, func(o original) bool { return o.path == real }) {
			continue
		}
		if descriptor, err := unix.Open(real, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			held = append(held, original{real, fmt.Sprint("/proc/self/fd/", descriptor)})
		}
	}
	slices.SortFunc(held, func(a, b original) int { return strings.Compare(a.path, b.path) })
	return held
}

// mount calls mount(2), and names the kind, the options and the path in its error.
func mount(source, path, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, path, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", strings.TrimSpace(kind+" "+options), path, err)
	}
	return nil
}

// bind makes a bind mount, and first the mount point if that is missing.
func bind(source, path string, attributes unix.MountAttr) error {
	info, err := os.Stat(source)
	if _, missing := os.Lstat(path); err == nil && missing != nil && info.IsDir() {
		err = os.MkdirAll(path, 0o700)
	} else if err == nil && missing != nil {
		err = os.WriteFile(path, nil, 0o600)
	}
	if err == nil {
		err = mount(source, path, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err == nil {
		err = os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, path, 0, &attributes))
	}
	return err
}

// A layout is the sandbox's mounts while they are being set up.
type layout struct {
	// points are where something was mounted at the start.
	points []string
	layers int
}

// setUpMounts makes all mounts read-only, gives the sandbox its own /proc and /dev/shm, and lays overlays on the kept and the temporary
// folders. The shared folders stay writable, and under full isolation the machine's sockets are hidden.
func (o *initRequest) setUpMounts() error {
	kept := openOriginals(o.Kept...)
	covered := openOriginals(append([]string{"/tmp", "/var/tmp", o.Temporary}, o.Kept...)...)
	shared, listening := openOriginals(o.Shared...), openOriginals(o.Sockets...)

	closed := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &closed); err != nil {
		return fmt.Errorf("make the mounts read-only: %w", err)
	}
	if err := mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	points, err := target.MountPoints(os.Getpid())
	if err != nil {
		return err
	}
	if err := mount("tmpfs", memoryFolder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprint("mode=1777,size=", o.Memory)); err != nil {
		return err
	}
	l := layout{points: points}
	for _, folder := range covered {
		kind := temporaryLayer
		if slices.ContainsFunc(kept, func(k original) bool { return k.path == folder.path }) {
			kind = keptLayer
		}
		if err := l.cover(folder, kind); err != nil {
			return err
		}
	}
	for _, folder := range shared {
		if err := bind(folder.source, folder.path, unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	for _, socket := range listening {
		if o.Isolation == Full {
			socket.source = os.DevNull
		}
		if err := bind(socket.source, socket.path, unix.MountAttr{}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// cover makes a folder seem writable, with an overlay whose writes go to memory. kind begins the name of the layer.
func (l *layout) cover(folder original, kind string) error {
	var info unix.Stat_t
	if err := unix.Stat(folder.source, &info); err != nil || folder.path == memoryFolder {
		return err
	}
	l.layers++
	layer := filepath.Join(layers, fmt.Sprint(kind, l.layers))
	upper, work, lower := layer+"/upper", layer+"/work", layer+"/lower"
	err := errors.Join(os.MkdirAll(upper, 0o700), os.Mkdir(work, 0o700), os.MkdirAll(folder.path, 0o700), unix.Chmod(upper, info.Mode&0o7777))
	if err != nil {
		return err
	}
	// An owner that a user's namespace does not know cannot be given.
	_ = os.Chown(upper, int(info.Uid), int(info.Gid))
	if slices.ContainsFunc(l.points, func(point string) bool { return strings.HasPrefix(point, folder.path+"/") }) {
		return l.coverEntries(folder, kind, upper)
	}
	if err := bind(folder.source, lower, unix.MountAttr{}); err != nil {
		return err
	}
	return mount("overlay", folder.path, "overlay", 0, fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work))
}

// coverEntries covers each entry of a folder by itself, in an empty folder that is mounted in its place. It is for a folder with a mount
// beneath it, which one overlay would hide. The files that lie right in it stay read-only.
func (l *layout) coverEntries(folder original, kind, empty string) error {
	entries, err := os.ReadDir(folder.source + "/")
	if err != nil {
		return err
	}
	var parts []original
	for _, entry := range entries {
		source := folder.source + "/" + entry.Name()
		if link, err := os.Readlink(source); err == nil {
			if err := os.Symlink(link, filepath.Join(empty, entry.Name())); err != nil {
				return err
			}
		} else if descriptor, err := unix.Open(source, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			parts = append(parts, original{filepath.Join(folder.path, entry.Name()), fmt.Sprint("/proc/self/fd/", descriptor)})
		}
	}
	if err := mount(empty, folder.path, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	for _, part := range parts {
		// What cannot be covered, such as a file or another user's folder, is only shown.
		if info, err := os.Stat(part.source); err == nil && (!info.IsDir() || l.cover(part, kind) != nil) {
			_ = bind(part.source, part.path, unix.MountAttr{})
		}
	}
	return nil
}

// writesBeneath returns the mode, size and time of each file written to the kept layers in a folder, by path. It leaves out the temporary
// layers, since test runners clear out their old temporary files, which misleads nobody.
func writesBeneath(folder string) map[string]string {
	writes := map[string]string{}
	all, _ := os.ReadDir(folder)
	for _, layer := range all {
		upper, lower := filepath.Join(folder, layer.Name(), "upper"), filepath.Join(folder, layer.Name(), "lower")
		if _, err := os.Stat(lower); err != nil || !strings.HasPrefix(layer.Name(), keptLayer) {
			continue
		}
		// What goes meanwhile was not there to stay.
		_ = filepath.WalkDir(upper, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			// A folder is copied up for whatever is written beneath it, and is opaque once it has been made anew.
			_, absent := os.Lstat(lower + strings.TrimPrefix(path, upper))
			_, seeThrough := unix.Getxattr(path, "user.overlay.opaque", nil)
			if info, err := entry.Info(); err == nil && (!entry.IsDir() || absent != nil || seeThrough == nil) {
				writes[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return writes
}
