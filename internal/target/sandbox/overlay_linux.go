package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
)

// overlayName is the name under which Rootline's own program mounts an [Overlay] and then becomes the command.
const overlayName = "rootline-overlay"

// An Overlay gives a command throwaway versions of some folders. Unlike a [Box], it leaves the command everything else.
type Overlay struct {
	// Folders seem writable, and keep none of what is written. Those that the user cannot write are passed over.
	Folders []string
	// Files has other contents for some files in those folders.
	Files map[string][]byte
	// Scratch is a private folder, which the caller removes.
	Scratch string
}

// init takes over the process if Rootline was started to mount an overlay, and then never returns.
func init() {
	if len(os.Args) < 3 || os.Args[0] != overlayName {
		return
	}
	// Capabilities belong to a thread.
	runtime.LockOSThread()
	if err := enterOverlay(os.Args[1], os.Args[2] == "drop", os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "rootline:", err)
		os.Exit(target.OwnFailure)
	}
	os.Exit(0)
}

// Check tries mounting the overlay in a child process that runs no command. It returns [ErrUnavailable] where that is not allowed.
func (o Overlay) Check() error {
	cmd := &exec.Cmd{SysProcAttr: new(syscall.SysProcAttr)}
	target.Lend(cmd.SysProcAttr)
	if err := o.Wrap(cmd); err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); len(output) > 0 && err != nil {
		return fmt.Errorf("%w: %s", ErrUnavailable, bytes.TrimSpace(bytes.TrimPrefix(output, []byte("rootline:"))))
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, errors.Unwrap(err))
	}
	return nil
}

// Wrap changes a command, which has been through [target.Lend], so that it starts with the overlay mounted.
func (o Overlay) Wrap(cmd *exec.Cmd) error {
	self, err := plainSelf()
	if err != nil {
		return err
	}
	var plan bytes.Buffer
	if err := gob.NewEncoder(&plan).Encode(o); err != nil {
		return err
	}
	path := filepath.Join(o.Scratch, "plan")
	if err := errors.Join(os.MkdirAll(o.Scratch, 0o700), os.WriteFile(path, plan.Bytes(), 0o600)); err != nil {
		return err
	}
	a, capabilities := cmd.SysProcAttr, "keep"
	a.Cloneflags |= unix.CLONE_NEWNS
	if needed := []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE}; !mayMount() && !target.Holds(needed...) {
		if target.Holds(unix.CAP_SYS_ADMIN) || target.Holds(unix.CAP_BPF) {
			return fmt.Errorf("%w: a user namespace would take away the capabilities that recording uses", ErrUnavailable)
		}
		// The recorder must not mistake the capabilities of a user namespace for real ones.
		a.AmbientCaps, capabilities = append(needed, unix.CAP_FOWNER, unix.CAP_CHOWN), "drop"
		a.Cloneflags |= unix.CLONE_NEWUSER
		a.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		a.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	}
	cmd.Path, cmd.Args = self, append([]string{overlayName, path, capabilities}, cmd.Args...)
	return nil
}

// enterOverlay mounts the overlay that is encoded in the file at path, and then replaces this process with the command, if there is one.
func enterOverlay(path string, dropCapabilities bool, command []string) error {
	plan, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var o Overlay
	if err := gob.NewDecoder(bytes.NewReader(plan)).Decode(&o); err != nil {
		return err
	}
	if err := o.mount(); err != nil || len(command) == 0 {
		return err
	}
	if dropCapabilities {
		var none [2]unix.CapUserData
		if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
			return err
		}
	}
	return target.Become(&target.Command{Path: command[0], Args: command, Env: os.Environ()})
}

// mount lays a throwaway layer over each writable folder, and writes the replacement files into those layers.
func (o Overlay) mount() error {
	// Mounts made here must not reach the rest of the machine.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	points, err := target.MountPoints(os.Getpid())
	if err != nil {
		return err
	}
	layers, err := makeLayers(o.Scratch)
	if err != nil {
		return err
	}
	var covered []string
	isCovered := func(path string) bool {
		return slices.ContainsFunc(covered, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
	}
	for i, folder := range openOriginals(o.Folders...) {
		if isCovered(folder.path) || unix.Access(folder.path, unix.W_OK) != nil {
			continue
		}
		if slices.ContainsFunc(points, func(point string) bool { return strings.HasPrefix(point, folder.path+"/") }) {
			return fmt.Errorf("an overlay would hide what is mounted in %s", folder.path)
		}
		if err := mountOverlay(folder, filepath.Join(layers, fmt.Sprint(i))); err != nil {
			return err
		}
		covered = append(covered, folder.path)
	}
	for path, contents := range o.Files {
		// Removing it first needs no right to the file itself.
		if real, err := filepath.EvalSymlinks(path); err == nil && isCovered(real) {
			if err := errors.Join(os.Remove(real), os.WriteFile(real, contents, 0o644)); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeLayers returns a new folder for what is written to the overlays, in memory if possible.
func makeLayers(scratch string) (string, error) {
	layers, err := os.MkdirTemp(scratch, "layers")
	if err == nil {
		err = mount("tmpfs", layers, "tmpfs", unix.MS_NODEV, "mode=0700")
	}
	// An overlay needs user attributes to replace a folder, and tmpfs has them from Linux 6.6 on.
	if err == nil && unix.Setxattr(layers, "user.rootline", []byte{1}, 0) != nil {
		err = unix.Unmount(layers, 0)
	}
	return layers, err
}

// mountOverlay mounts an overlay on one folder, whose writes go beneath the folder layer.
func mountOverlay(folder original, layer string) error {
	var info unix.Stat_t
	upper, work := filepath.Join(layer, "upper"), filepath.Join(layer, "work")
	err := errors.Join(unix.Stat(folder.path, &info), os.MkdirAll(upper, 0o700), os.Mkdir(work, 0o700), unix.Chmod(upper, info.Mode&0o7777))
	if err != nil {
		return err
	}
	// An owner that a user namespace does not know cannot be given.
	_ = os.Chown(upper, int(info.Uid), int(info.Gid))
	// Descriptors stand for the paths, which may have commas and colons in them.
	own := openOriginals(upper, work)
	if len(own) != 2 {
		return fmt.Errorf("cannot open %s", layer)
	}
	options := fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", folder.source, own[0].source, own[1].source)
	return mount("overlay", folder.path, "overlay", 0, options)
}
