package target

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"kernel.org/pub/linux/libs/security/libcap/cap"
)

var (
	// rootShell matches the command of `sudo -s`, `sudo -i` and `sudo su`, after which all that is typed is meant to be root's.
	rootShell = regexp.MustCompile(`^(?:\S*/)?(?:(?:[a-z]{0,2}|tc|fi)sh(?: -[il]| --login)*|su(?: .*)?)$`)
	// rootsOwn are the variables that sudo sets for the user that it changes to.
	rootsOwn = []string{"HOME", "LOGNAME", "MAIL", "PATH", "SHELL", "USER", "USERNAME"}
	// personalPaths are where tools install themselves in a home.
	personalPaths = []string{".local/bin", "bin", "go/bin", ".pyenv/shims"}
)

// LeaveSudo makes this process one of the user who called sudo, with that user's groups and environment. It keeps root's
// capabilities for [Settle]. Without sudo it does nothing.
func LeaveSudo() error {
	id := os.Getenv("SUDO_UID")
	if os.Geteuid() != 0 || id == "" || id == "0" || rootShell.MatchString(os.Getenv("SUDO_COMMAND")) {
		return nil
	}
	caller, err := user.LookupId(id)
	var groups []string
	if err == nil {
		groups, _ = caller.GroupIds()
	} else {
		// A static program cannot ask a directory service.
		caller = &user.User{Username: os.Getenv("SUDO_USER"), HomeDir: os.Getenv("SUDO_HOME")}
		listed, _ := exec.Command("/usr/bin/id", "-G", "--", caller.Username).Output()
		groups = strings.Fields(string(listed))
	}
	var ids []int
	for _, text := range slices.Concat([]string{id, cmp.Or(os.Getenv("SUDO_GID"), caller.Gid)}, groups) {
		n, err := strconv.ParseUint(text, 10, 32)
		// The highest number stands for no change.
		if err != nil || int32(n) == -1 {
			return fmt.Errorf("SUDO_UID and SUDO_GID name no user and group: %q is not an ID", text)
		}
		ids = append(ids, int(n))
	}
	variables := callersVariables(caller)
	if err := cap.SetGroups(ids[1], ids[2:]...); err != nil {
		return fmt.Errorf("cannot take the groups of %s, who called sudo: %w", caller.Username, err)
	}
	if err := cap.SetUID(ids[0]); err != nil {
		return fmt.Errorf("cannot become %s, who called sudo: %w", caller.Username, err)
	}
	os.Clearenv()
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); name != "" {
			err = os.Setenv(name, value)
		}
	}
	return err
}

// callersVariables returns the variables that sudo was started with, and any that it was told to set.
func callersVariables(caller *user.User) []string {
	restored := Command{Env: os.Environ()}
	original, typed, err := findSudo()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		isRoots := slices.Contains(rootsOwn, name) && !slices.Contains(typed, variable) && (name != "PATH" || err == nil)
		if isRoots || strings.HasPrefix(name, "SUDO_") {
			restored.Unsetenv(name)
		}
	}
	defaults := []string{"HOME=" + caller.HomeDir, "USER=" + caller.Username, "LOGNAME=" + caller.Username, "PATH=" + os.Getenv("PATH")}
	for _, variable := range slices.Concat(original, defaults) {
		if name, value, _ := strings.Cut(variable, "="); restored.Getenv(name) == "" && !strings.HasPrefix(name, "SUDO_") {
			restored.Setenv(name, value)
		}
	}
	if home := restored.Getenv("HOME"); err != nil && home != "" && !strings.Contains(restored.Getenv("PATH"), home+"/") {
		for _, folder := range slices.Backward(personalPaths) {
			if _, err := os.Stat(filepath.Join(home, folder)); err == nil {
				restored.Setenv("PATH", filepath.Join(home, folder)+":"+restored.Getenv("PATH"))
			}
		}
	}
	return restored.Env
}

// findSudo returns the environment and the arguments of the nearest sudo above this process. The shell above that would not do:
// /proc shows its variables as they were at its start, before any virtualenv was activated.
func findSudo() (variables, args []string, _ error) {
	for pid := os.Getppid(); pid > 0; pid = ParentOf(pid) {
		process, err := procfs.NewProc(pid)
		if err != nil {
			break
		}
		if name, _ := process.Comm(); name == "sudo" || name == "sudo-rs" {
			args, _ = process.CmdLine()
			variables, err = process.Environ()
			return variables, args, err
		}
	}
	return nil, nil, errors.New("sudo has made way for its command")
}

// Environ returns the variables for a command. One that runs as root has root's home, so that it leaves the user's caches alone.
func Environ() []string {
	command := Command{Env: os.Environ()}
	if rights.asRoot {
		root, err := user.LookupId("0")
		if err != nil {
			root = &user.User{Username: "root", HomeDir: "/root"}
		}
		command.Setenv("HOME", root.HomeDir)
		command.Setenv("USER", root.Username)
		command.Setenv("LOGNAME", root.Username)
		// By this git trusts the user's checkout.
		command.Setenv("SUDO_UID", strconv.Itoa(os.Getuid()))
		command.Setenv("SUDO_GID", strconv.Itoa(os.Getgid()))
	}
	return command.Env
}
