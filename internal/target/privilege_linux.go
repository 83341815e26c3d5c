package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/cap"
)

// Unless it is root's own, Rootline is an ordinary process of its user's that holds some capabilities. So what it makes is
// that user's, a link leads it nowhere that the user could not go, and no program that it starts gains anything.
var (
	// probing capabilities are always in effect. None of them opens a file.
	probing = []cap.Value{cap.SYS_ADMIN, cap.BPF, cap.PERFMON, cap.SYS_PTRACE, cap.NET_ADMIN}
	// reaching ones are for the processes and containers of other users, and are in effect only during [Reach].
	reaching = []cap.Value{cap.DAC_OVERRIDE, cap.DAC_READ_SEARCH, cap.CHOWN, cap.FOWNER, cap.KILL, cap.SETUID, cap.SETGID}
)

var rights struct {
	// The lock keeps reaches still while a thread is in [AsUser].
	sync.RWMutex
	held    []cap.Value
	reaches int
	// asRoot says that commands are to run as root.
	asRoot bool
}

// Settle drops this process's capabilities, except that it can keep those which recording uses. It leaves root unchanged.
func Settle(recording bool) error {
	if os.Geteuid() == 0 {
		return nil
	}
	own := cap.GetProc()
	if differs, err := own.Cf(cap.NewSet()); err == nil && differs == 0 {
		return nil
	}
	rights.held = slices.DeleteFunc(slices.Concat(probing, reaching), func(c cap.Value) bool {
		permitted, _ := own.GetFlag(cap.Permitted, c)
		return !recording || !permitted
	})
	if err := applyRights(); err != nil {
		return fmt.Errorf("cannot give up capabilities: %w", err)
	}
	// The kernel has made its files in /proc root's. It still lets no process look inside that lacks one of its capabilities.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err != nil {
		return err
	}
	return restoreTraceback()
}

// applyRights sets the process's capabilities to the held ones, with the reaching ones in effect only during [Reach]. It makes none
// inheritable, which also empties the ambient set.
func applyRights() error {
	set := cap.NewSet()
	for _, c := range rights.held {
		if err := errors.Join(
			set.SetFlag(cap.Permitted, true, c), set.SetFlag(cap.Effective, rights.reaches > 0 || slices.Contains(probing, c), c),
		); err != nil {
			return err
		}
	}
	return set.SetProc()
}

// restoreTraceback puts GOTRACEBACK back as it was at the start. Go's runtime sets it to "none" in a program whose file has capabilities.
func restoreTraceback() error {
	const name = "GOTRACEBACK"
	if os.Getenv(name) != "none" {
		return nil
	}
	self, err := procfs.Self()
	if err != nil {
		return err
	}
	first, err := self.Environ()
	if value := (&Command{Env: first}).Getenv(name); value != "" {
		return os.Setenv(name, value)
	}
	return errors.Join(err, os.Unsetenv(name))
}

// Reach lets Rootline into the files of other users, as far as its capabilities go, until the result is called. Whatever
// it writes to the user's own folders meanwhile must go through [AsUser].
func Reach() (end func()) {
	change := func(by int) {
		rights.Lock()
		defer rights.Unlock()
		if rights.reaches += by; len(rights.held) > 0 {
			if err := applyRights(); err != nil {
				// What is permitted can always be put in effect, and going on could write with rights that were meant to be off.
				panic(err)
			}
		}
	}
	change(1)
	return func() { change(-1) }
}

// AsUser calls a function with no more right to files than the user has. It must not call AsUser or [Reach].
func AsUser(do func() error) error {
	rights.RLock()
	defer rights.RUnlock()
	if rights.reaches == 0 || len(rights.held) == 0 {
		return do()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// These calls are for one thread, where the library's are for all.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var own [2]unix.CapUserData
	if err := unix.Capget(&header, &own[0]); err != nil {
		return err
	}
	none := own
	none[0].Effective, none[1].Effective = 0, 0
	if err := unix.Capset(&header, &none[0]); err != nil {
		return err
	}
	err := do()
	return cmp.Or(err, unix.Capset(&header, &own[0]))
}

// Holds reports whether Rootline has all of some capabilities without being root.
func Holds(wanted ...uintptr) bool {
	return !slices.ContainsFunc(wanted, func(c uintptr) bool { return !slices.Contains(rights.held, cap.Value(c)) })
}

// Lend has another Rootline start with the capabilities of this one. It must call [Settle].
func Lend(attributes *syscall.SysProcAttr) {
	for _, c := range rights.held {
		attributes.AmbientCaps = append(attributes.AmbientCaps, uintptr(c))
	}
}

// UseRoot has commands run as root from now on. What Rootline makes is still the user's.
func UseRoot() error {
	if os.Geteuid() == 0 {
		return nil
	}
	if !Holds(unix.CAP_SETUID, unix.CAP_SETGID, unix.CAP_DAC_OVERRIDE) {
		return errors.New("running the command as root needs sudo")
	}
	// All that such a command leaves is root's, and it could write anywhere itself.
	Reach()
	rights.asRoot = true
	return nil
}

// Credential returns whom a command is to run as, or nil for Rootline's own user.
func Credential() *syscall.Credential {
	if !rights.asRoot {
		return nil
	}
	return &syscall.Credential{Groups: []uint32{0}}
}
