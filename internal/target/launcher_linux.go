package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// The launcher is Rootline's own program, started under this name. It gives the command a
// copy of the mounts and puts the gate on that copy alone, so no other process is ever held.
// Then it becomes the command.
//
// The parent could not do this itself: a Go process that forks cannot be sure to run again,
// and so to answer the gate, before the child's exec is through.
const launcherName = "rootline-launcher"

// noGate stands for the gate's descriptor where nothing is to be held.
const noGate = -1

// init takes over the process if Rootline was started as the launcher, and then never returns.
func init() {
	if len(os.Args) < 5 || os.Args[0] != launcherName {
		return
	}
	// Mounts belong to a thread, and the PID filter to the main one. Initialisation runs on that.
	runtime.LockOSThread()
	if failures, err := strconv.Atoi(os.Args[2]); err == nil {
		unix.CloseOnExec(failures)
		fmt.Fprint(os.NewFile(uintptr(failures), "failures"), launch(os.Args[1], os.Args[3], os.Args[4:]))
	}
	os.Exit(OwnFailure)
}

// launch does the launcher's work: it puts the gate on its own mounts if there is a gate, drops its capabilities, and becomes the
// command. It returns only if that fails.
func launch(gateDescriptor, path string, args []string) error {
	gate, err := strconv.Atoi(gateDescriptor)
	if err == nil && gate != noGate {
		err = cmp.Or(Settle(true), gatePrivateMounts(gate))
	}
	if err == nil {
		err = Settle(false)
	}
	if err != nil {
		return err
	}
	return Become(&Command{Path: path, Args: args, Env: os.Environ()})
}

// Become runs a command in this process's place, and returns only if it cannot.
func Become(command *Command) error {
	path := command.Path
	err := syscall.Exec(path, command.Args, command.Env)
	if errors.Is(err, unix.ENOEXEC) && !isELF(path) {
		// A script without a #! line, which a shell would run itself.
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, command.Args[1:]...), command.Env)
	}
	return fmt.Errorf("cannot run %s: %w", path, err)
}

// gatePrivateMounts moves this thread to a mount namespace of its own, puts the gate on those mounts, and closes the gate's descriptor.
func gatePrivateMounts(gate int) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("cannot give the command its own view of the mounts: %w; in a container, add CAP_SYS_ADMIN", err)
	}
	if err := markMounts(gate, os.Getpid()); err != nil {
		return err
	}
	// With this copy open, the gate would outlive a Rootline that was killed.
	return unix.Close(gate)
}

func isELF(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = file.Read(magic[:])
	return err == nil && string(magic[:]) == "\x7fELF"
}

// programless are the file systems that no program is run from. Marking autofs would mount it.
var programless = []string{"autofs", "bpf", "cgroup", "cgroup2", "debugfs", "devpts", "nsfs", "proc", "sysfs", "tracefs"}

var octalEscape = regexp.MustCompile(`\\[0-7]{3}`)

// mountPointOf returns a mount's path, with the octal escapes of mountinfo decoded.
func mountPointOf(mount *procfs.MountInfo) string {
	return octalEscape.ReplaceAllStringFunc(mount.MountPoint, func(escape string) string {
		text, _ := strconv.Unquote(`"` + escape + `"`)
		return text
	})
}

// MountPoints returns the paths at which a process has something mounted.
func MountPoints(pid int) (points []string, _ error) {
	mounts, err := procfs.GetProcMounts(pid)
	for _, mount := range mounts {
		points = append(points, mountPointOf(mount))
	}
	return points, err
}

// markMounts has the gate hold every execution of a program from the mounts that a process sees.
func markMounts(gate, pid int) error {
	mounts, err := procfs.GetProcMounts(pid)
	if err != nil {
		return fmt.Errorf("cannot list the mounts: %w", err)
	}
	root, err := RootOf(pid)
	if err != nil {
		return err
	}
	defer root.Close()
	mark := func(path string) error {
		point, err := root.Find(path)
		if err != nil {
			return err
		}
		defer point.Close()
		return unix.FanotifyMark(gate, unix.FAN_MARK_ADD|unix.FAN_MARK_MOUNT, unix.FAN_OPEN_EXEC_PERM, unix.AT_FDCWD, pathOf(point))
	}
	for _, mount := range mounts {
		if _, noexec := mount.Options["noexec"]; noexec || slices.Contains(programless, mount.FSType) {
			continue
		}
		// A mount that is hidden, or closed to this user, holds no program that the command could run.
		_ = mark(mountPointOf(mount))
	}
	if err := mark("/"); err != nil {
		return fmt.Errorf("cannot watch programs start: %w", err)
	}
	return nil
}
