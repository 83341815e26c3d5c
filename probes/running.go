package probes

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Finding is the result of [Runtime.Examine]: whether and how a running process can be recorded.
type Finding struct {
	Version string
	// Way is how a probe would get in, unless there is a Problem.
	Way     string
	Problem error
}

// Refusal returns why the process cannot be recorded, or nil. A nil finding means that it has ended or runs another program by now.
func (f *Finding) Refusal() error {
	if f == nil {
		return os.ErrProcessDone
	}
	return f.Problem
}

// OnStandby is the [Finding.Way] of a process that has loaded its probe already.
const OnStandby = "standby"

// StandbyFix is the advice for a process into which no probe can be put.
const StandbyFix = "start it under `rootline standby`"

// ErrStarting is the problem with a process that should be asked again in a moment.
var ErrStarting = errors.New("it is still starting")

// ErrTaken is the problem with a process that is being recorded already. The recorder may be this run, if it records the parent.
var ErrTaken = errors.New("another Rootline has it already")

// Digest returns a short hash that identifies a version of a probe's files.
func Digest(files fs.FS, library []byte) string {
	sum := sha256.New()
	sum.Write(library)
	// Embedded files can always be read.
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := fs.ReadFile(files, name)
		sum.Write(text)
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
}
