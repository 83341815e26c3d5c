package docker

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/rootline/rootline/internal/target"
)

const (
	mountPoint = "/.rootline"
	// unclaimed is the age up to which a folder may belong to a container that another run is about to make.
	unclaimed = time.Hour
)

// A kit is the folder of probes that Rootline has mounted into one container, with its state.
type kit struct {
	*Container
	// mounted says that the container was made with it.
	mounted  bool
	launcher os.FileInfo
	// named has the programs that the user has asked for in it.
	named map[string]bool
}

// newKit registers a container as recorded, and has the gate hold whatever executes its copy of the launcher.
func (p *Proxy) newKit(c *Container) (*kit, error) {
	k := &kit{Container: c, named: map[string]bool{}}
	p.kits[c.ID] = k
	p.Containers.Add(c.Container)
	if p.gate == nil || c.Folder == nil {
		return k, nil
	}
	launcher, err := c.Folder.Open(target.SelfName)
	if err != nil {
		return nil, err
	}
	defer launcher.Close()
	k.launcher, err = launcher.Stat()
	return k, errors.Join(err, p.gate.Guard(launcher))
}

// checkStaticallyLinked returns an error if this program is not statically linked, and so could not run in every container.
func checkStaticallyLinked() error {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	if slices.ContainsFunc(self.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New("this build of Rootline needs a C library, which a container may lack; build it with `make`")
	}
	return nil
}

// mountPrefix returns how the names of this engine's probe folders begin, which tells them from those of other engines.
func (p *Proxy) mountPrefix() string {
	sum := sha256.Sum256([]byte(p.engine.socket))
	return fmt.Sprintf("container-%x-", sum[:4])
}

// newMount makes a folder to mount into a new container, and returns its path. It has only the launcher, so the container runs unchanged
// until probes are added.
func (p *Proxy) newMount() (string, error) {
	parent, err := os.OpenRoot(p.mounts)
	if err != nil {
		return "", err
	}
	defer parent.Close()
	folder, err := target.NewFolderIn(parent, p.mounts, p.mountPrefix())
	if err != nil {
		return "", err
	}
	if err := putLauncher(folder); err != nil {
		return "", errors.Join(err, folder.Discard())
	}
	p.made = append(p.made, folder)
	return folder.Path, nil
}

// putLauncher copies Rootline's own executable into a folder, to serve as a container's launcher.
func putLauncher(folder *target.Folder) error {
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	return folder.Put(target.SelfName, self)
}

// reopenMount opens the probe folder that a container mounts. If an earlier run made it, it deletes the contents and writes the launcher
// anew.
func (p *Proxy) reopenMount(source string) (*target.Folder, error) {
	if !strings.HasPrefix(filepath.Base(source), "container-") || filepath.Base(filepath.Dir(source)) != "rootline" {
		return nil, fmt.Errorf("it has a mount of its own at %s", mountPoint)
	}
	parent, err := os.OpenRoot(filepath.Dir(source))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	folder, err := target.OpenFolder(parent, filepath.Base(source), mountPoint)
	if err != nil || slices.ContainsFunc(p.made, func(made *target.Folder) bool { return made.Path == source }) {
		return folder, err
	}
	entries, err := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		if entry.Name() != target.SelfName {
			err = errors.Join(err, folder.RemoveAll(entry.Name()))
		}
	}
	if err = errors.Join(err, putLauncher(folder)); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// releaseKit closes a kit at the end of the run, and tells the user if its container runs on or has stopped early. It deletes a folder
// that was made for docker exec, unless a process still uses it. Such processes are then on standby.
func (p *Proxy) releaseKit(k *kit) error {
	now, err := p.engine.Inspect(k.ID)
	running := err == nil && now.PID != 0
	switch {
	case k.mounted && running && p.gate != nil:
		p.Missed(fmt.Sprintf("the container %s runs on, and is recorded no further; use `rootline attach --container %[1]s`", k.Name))
	case k.mounted && !running && p.gate != nil:
		// There is none if preparing it failed.
		_ = k.Folder.Remove(orderName)
	case !k.mounted && !running:
		p.Missed(fmt.Sprintf("the container %s stopped while it was being recorded", k.Name))
	}
	switch {
	case k.Folder == nil:
		return nil
	case !k.mounted && running && !p.isUsed(k):
		return k.Folder.Discard()
	}
	return k.Folder.Close()
}

// isUsed reports whether a process has a kit's files in its variables. A JVM that it starts would fail without them.
func (p *Proxy) isUsed(k *kit) bool {
	all, _ := procfs.AllProcs()
	return slices.ContainsFunc(all, func(process procfs.Proc) bool {
		if p.Containers.Of(process.PID) != k.Container.Container {
			return false
		}
		variables, _ := process.Environ()
		return strings.Contains(strings.Join(variables, " "), k.Folder.Path)
	})
}

// removeUnusedMounts removes the folders of containers that have gone. What it cannot remove waits for the next run.
func (p *Proxy) removeUnusedMounts() {
	folders, _ := filepath.Glob(filepath.Join(p.mounts, p.mountPrefix()+"*"))
	mounted, err := p.mountedFolders()
	for _, folder := range folders {
		info, missing := os.Lstat(folder)
		if err != nil || missing != nil || mounted[folder] {
			continue
		}
		if time.Since(info.ModTime()) > unclaimed || slices.ContainsFunc(p.made, func(made *target.Folder) bool { return made.Path == folder }) {
			_ = os.RemoveAll(folder)
		}
	}
}
