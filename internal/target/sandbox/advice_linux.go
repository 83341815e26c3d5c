package sandbox

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Advice tells the user how to get the isolation that was refused with [ErrUnavailable].
func Advice() string {
	// With this setting, the default from Ubuntu 24.04 on, AppArmor lets a program with no profile make a user namespace but denies it
	// every capability there. The refusal then shows as EPERM or EACCES from whichever step comes first, so the error does not tell.
	restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	return advice(attributes(Full).Cloneflags&unix.CLONE_NEWUSER != 0, strings.TrimSpace(string(restricted)) == "1", os.Geteuid() == 0)
}

// advice chooses the text of [Advice]. restricted says that AppArmor restricts user namespaces.
func advice(needsUserNamespace, restricted, isRoot bool) string {
	switch {
	case needsUserNamespace && restricted:
		program, err := os.Executable()
		if err != nil {
			program = "/path/to/rootline"
		}
		return fmt.Sprintf("AppArmor restricts user namespaces here, so run Rootline with sudo, or put `abi <abi/4.0>, profile rootline %q "+
			"flags=(unconfined) { userns, }` in /etc/apparmor.d/rootline and run `sudo apparmor_parser -r /etc/apparmor.d/rootline`", program)
	case needsUserNamespace && !isRoot:
		return "run Rootline with sudo, which needs no user namespace; --isolation none runs changed code on the real files and network"
	}
	return "--isolation none runs changed code on the real files and network"
}
