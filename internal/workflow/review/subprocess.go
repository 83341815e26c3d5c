package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/rootline/rootline/internal/workflow/privilege"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/trace"
)

// RecordVerb is the hidden command that calls [RecordSide].
const RecordVerb = "record-for-review"

// The runs of a review share a random key. Each reads it from a pipe, since arguments and variables are visible to other processes.
const keySize, keyDescriptor = 32, 3

// RecordSide records one side of a review, in the subprocess. It fails only if there is no whole recording.
func RecordSide(encoded string) error {
	var options record.Options
	if err := json.Unmarshal([]byte(encoded), &options); err != nil {
		return err
	}
	pipe := os.NewFile(keyDescriptor, "key pipe")
	options.Key = make([]byte, keySize)
	_, err := io.ReadFull(pipe, options.Key)
	if err = errors.Join(err, pipe.Close()); err != nil {
		return fmt.Errorf("reading the review's key: %w", err)
	}
	if options.AsRoot {
		if err := privilege.Limit(privilege.RecordingAsRoot); err != nil {
			return err
		}
	}
	_, err = record.Run(options)
	return err
}

// A subprocess records one side of a review in a separate Rootline process, since a run takes its folder, variables, output and
// signals from its process.
type subprocess struct {
	record.Options
	folder      string
	environment []string
	log         io.Writer
	// overlay, if set, takes what the command writes to installed packages.
	overlay *overlay
}

// record runs the subprocess to its end, and has it write the recording to out. what names the side in messages.
func (a subprocess) record(ctx context.Context, what, out string) error {
	// gracePeriod is how long a command that was told to end may take.
	const gracePeriod = 10 * time.Second
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a.Out = out
	encoded, err := json.Marshal(a.Options)
	if err != nil {
		return err
	}
	key, keyWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer key.Close()
	_, err = keyWriter.Write(a.Key)
	if err = errors.Join(err, keyWriter.Close()); err != nil {
		return err
	}
	fmt.Fprintf(a.log, "rootline: recording %s\n", trace.Printable(what))
	cmd := exec.CommandContext(ctx, self, RecordVerb, string(encoded))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = a.folder, a.environment, a.log, a.log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, gracePeriod
	cmd.ExtraFiles = []*os.File{key}
	privilege.Lend(cmd)
	if a.overlay != nil {
		if err := a.overlay.Wrap(cmd); err != nil {
			return err
		}
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s could not be recorded", what)
	}
	return nil
}
