package target

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Die ends this process by a signal's default action, and dumps no core. It returns if the kernel does not deliver the signal, as for
// the first process of a container.
func Die(signal syscall.Signal) {
	// A core file would hold values that are not masked, and could replace the command's own.
	if unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) != nil {
		return
	}
	runtime.LockOSThread()
	// After signal.Reset, Go's runtime would still answer SIGQUIT and SIGSEGV with a stack trace, and drop SIGUSR1.
	// A struct sigaction of zeros stands for SIG_DFL.
	var action [4]uint64
	var none unix.Sigset_t
	const maskSize = 8
	// This fails only for SIGKILL, which has no other action.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	if unix.PthreadSigmask(unix.SIG_SETMASK, &none, nil) == nil {
		_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), signal)
	}
}
