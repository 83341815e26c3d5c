package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// commandTimeout bounds every command. The first command of a case may have to fetch and compile a good deal.
const commandTimeout = 15 * time.Minute

// A workspace is a folder in which commands run, with the variables to add to their environment.
type workspace struct {
	folder string
	env    []string
}

// run runs a command in the workspace, and returns its standard output. On a timeout it kills the command's process group. The error for a
// failed exit wraps an [exec.ExitError].
func (w workspace) run(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.folder, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), w.env...)
	// An endless loop runs in a descendant of the command, so the signal goes to the whole group. Rootline then cleans up after itself.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if ctx.Err() != nil {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		err = ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", filepath.Base(argv[0]), err, tail(stdout.String()), tail(stderr.String()))
	}
	return stdout.String(), err
}

// tail returns the last 1,000 bytes of a command's output, for an error message.
func tail(output string) string { return output[max(len(output)-1000, 0):] }

// exitCode turns a command's error into the exit code that a shell would report. It returns -1 if the command did not start or timed out.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// `rootline run` dies of the signal that killed its command.
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			return 128 + int(status.Signal())
		}
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// newWorkspace makes an empty folder outside any repository, so that no history can give a bug away. The same name gets the same path,
// which keeps the build cache of Go warm. Whatever the folder held is deleted.
func newWorkspace(name string) (workspace, error) {
	folder := workspaceFolder(name)
	if err := os.RemoveAll(folder); err != nil {
		return workspace{}, err
	}
	return workspace{folder: folder}, os.MkdirAll(folder, 0o700)
}

func workspaceFolder(name string) string {
	return filepath.Join(os.TempDir(), fmt.Sprint("rootline-accuracy-", os.Getuid()), name)
}

func (w workspace) path(name string) string { return filepath.Join(w.folder, name) }

// remove deletes the workspace's folder with all that it holds.
func (w workspace) remove() { _ = os.RemoveAll(w.folder) }

// usePython puts a virtual environment first on a workspace's PATH. It installs that version of Python and the requirements if need be.
func (m *measure) usePython(ctx context.Context, w *workspace, version, requirements string) error {
	script, python := filepath.Join(m.root, "scripts", "environment"), "python3"
	if own, _ := w.run(ctx, python, "-V"); !strings.HasPrefix(own, "Python "+version+".") {
		home, err := w.run(ctx, script, "python"+version)
		if err != nil {
			return err
		}
		python = filepath.Join(strings.TrimSpace(home), "bin", "python")
	}
	home, err := w.run(ctx, script, python, requirements)
	w.env = append(w.env, "PATH="+filepath.Join(strings.TrimSpace(home), "bin")+":"+os.Getenv("PATH"), "PYTHONHASHSEED=0")
	return err
}

// record runs a command under Rootline. The spool needs no privileges, and gives the same recording as BPF. It first deletes out and the
// workspace's earlier recordings.
func (m *measure) record(ctx context.Context, w workspace, out string, include, command []string) error {
	argv := []string{m.rootline, "run", "--transport", "spool", "--out", out}
	if strings.HasPrefix(out, filepath.Join(m.cache, confirmed)) {
		argv = append(argv, "--confirm")
	}
	for _, name := range include {
		argv = append(argv, "--include", name)
	}
	// Recordings that an earlier run left in .rootline would be borrowed from.
	if err := errors.Join(os.RemoveAll(w.path(".rootline")), os.RemoveAll(out), os.MkdirAll(filepath.Dir(out), 0o700)); err != nil {
		return err
	}
	_, err := w.run(ctx, slices.Concat(argv, []string{"--"}, command)...)
	return err
}
