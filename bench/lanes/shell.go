package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A shell runs programs in a folder, with some variables added to the environment.
type shell struct {
	folder   string
	env      []string
	patience time.Duration
}

// withEnv returns a copy of the shell with more NAME=VALUE variables.
func (s shell) withEnv(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// prependPath returns a copy of the shell with a folder at the start of its PATH.
func (s shell) prependPath(folder string) shell {
	path := os.Getenv("PATH")
	for _, variable := range s.env {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			path = value
		}
	}
	return s.withEnv("PATH=" + folder + ":" + path)
}

// run runs a program with some standard input, and returns its combined output and its exit code. It then kills the program's process
// group. The code is -1 for a program that did not end by itself.
func (s shell) run(ctx context.Context, input string, argv ...string) (output string, code int) {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	var written bytes.Buffer
	// env looks the program up on the path that is given here.
	cmd := exec.CommandContext(ctx, "env", slices.Concat(s.env, argv)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.folder, strings.NewReader(input), &written, &written
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 5*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err.Error(), -1
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	if ctx.Err() != nil {
		return written.String() + "\nstopped: " + ctx.Err().Error(), -1
	}
	return written.String(), cmd.ProcessState.ExitCode()
}

// runForLastLine runs a program, and returns the last line of its output. An exit code other than zero is an error.
func (s shell) runForLastLine(ctx context.Context, argv ...string) (string, error) {
	output, code := s.run(ctx, "", argv...)
	if code != 0 {
		return "", fmt.Errorf("%s exited with %d:\n%s", argv[0], code, elideMiddle(output, 2000))
	}
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:], nil
}

// elideMiddle keeps the start and the end of a long output, as the agents' own shell tools do.
func elideMiddle(text string, size int) string {
	if len(text) > size {
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:size/2], len(text)-size, text[len(text)-size/2:])
	}
	return strings.ToValidUTF8(text, "")
}
