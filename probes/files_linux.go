package probes

import (
	"bytes"
	"io"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
)

// MaxSourceFile is the size of the largest file that is read for its functions' text.
const MaxSourceFile = 8 << 20

// Files finds the source files that one process names. It is for one goroutine at a time.
type Files struct {
	project *project.Project
	// container is nil for a process that sees the same files as Rootline. root is nil then, and if the process ended too soon.
	container *target.Container
	root      *target.Root
	// hostPaths caches the results of hostPath.
	hostPaths map[string]string
}

// FilesOf returns the files of a process, which the caller must close. The container may be nil.
func (s Session) FilesOf(pid int, container *target.Container) *Files {
	f := &Files{project: s.Scope.Project, container: container, hostPaths: map[string]string{}}
	if container != nil {
		f.root, _ = target.RootOf(pid)
	}
	return f
}

// Close lets go of a container's file system.
func (f *Files) Close() {
	if f.root != nil {
		f.root.Close()
	}
}

// Name returns a file's name as the recording has it.
func (f *Files) Name(file string) string {
	name, _ := f.inCheckout(file)
	return name
}

// inCheckout returns a file's path from the project's root and true, or the file unchanged and false.
func (f *Files) inCheckout(file string) (string, bool) {
	if f.container == nil || !path.IsAbs(file) {
		return f.project.Relative(file)
	}
	hostPath, known := f.hostPaths[file]
	if !known {
		hostPath = f.hostPath(file)
		f.hostPaths[file] = hostPath
	}
	if name, inside := f.project.Relative(hostPath); inside {
		return name, true
	}
	return file, false
}

// hostPath returns the path of the checkout's file that corresponds to a container's file, or "".
func (f *Files) hostPath(file string) string {
	if source, mounted := f.container.Source(file); mounted {
		if _, inside := f.project.Relative(source); inside {
			return source
		}
	}
	alike := f.project.Alike(file)
	own := ReadSource(f.openOwn(file))
	// A probe may have been told of the checkout's own paths.
	if _, inside := f.project.Relative(file); inside && own == nil {
		return file
	}
	for _, candidate := range alike {
		if len(own) > 0 && bytes.Equal(own, ReadSource(os.Open(candidate))) {
			return candidate
		}
	}
	// The file may have changed since the image was built, so go by its path alone.
	within, isWork := strings.CutPrefix(file, strings.TrimSuffix(f.container.WorkingFolder, "/")+"/")
	if len(alike) > 0 && isWork && project.SharedEnd(alike[0], within) > strings.Count(within, "/") &&
		(len(alike) == 1 || project.SharedEnd(alike[1], file) < project.SharedEnd(alike[0], file)) {
		return alike[0]
	}
	return ""
}

// openOwn opens a file in the container's own file system.
func (f *Files) openOwn(file string) (*os.File, error) {
	if f.root == nil {
		return nil, os.ErrNotExist
	}
	return f.root.Open(file)
}

// Open opens a regular file. For a container it tries the checkout next, and nothing else of the machine's.
func (f *Files) Open(file string) (*os.File, error) {
	if f.container == nil {
		return target.Regular(os.OpenFile(file, unix.O_PATH, 0))
	}
	opened, err := f.openOwn(file)
	name, inside := f.inCheckout(file)
	if err == nil || !inside {
		return opened, err
	}
	checkout, err := target.RootAt(f.project.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	return checkout.Open(name)
}

// ReadSource reads and closes the result of opening a file. It returns nil if the file did not open or is too large.
func ReadSource(file io.ReadCloser, err error) []byte {
	if err != nil {
		return nil
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxSourceFile+1))
	if err != nil || len(text) > MaxSourceFile {
		return nil
	}
	return text
}

// RootsOf returns the folders in which a process has the project's code.
func (s Session) RootsOf(container *target.Container) []string {
	if container == nil {
		return s.Scope.Roots()
	}
	var roots []string
	for _, m := range container.Mounts {
		if _, inside := s.Scope.Relative(m.Source); inside {
			roots = append(roots, m.Destination)
		}
	}
	if container.Own && len(container.WorkingFolder) > 1 {
		roots = append(roots, container.WorkingFolder)
	}
	return roots
}
