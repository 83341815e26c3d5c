package measure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/internal/overhead"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/internal/workflow/privilege"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
)

const (
	usualRounds, leastRounds = 5, 2
	// There are fewer rounds where the usual ones would take longer than this.
	usualDuration = 3 * time.Minute
	// shownOutput is how much of a run's last output an error has.
	shownOutput = 1000
)

// A stopwatch times repeated runs of one command. Their files go into its folder.
type stopwatch struct {
	Options
	ctx     context.Context
	command *target.Command
	folder  string
}

// Overhead runs a command plain and under `rootline run`, in turn. The first run of each fills the caches, and is not counted.
func Overhead(options Options) (summary *Summary, err error) {
	ctx, stop := interrupt.Watch()
	defer stop()
	w := &stopwatch{Options: options, ctx: ctx}
	if w.command, err = record.FindCommand(options.Command); err != nil {
		return nil, err
	}
	for _, runtime := range probes.Implementing[probes.TestCacher](runtimes.All) {
		runtime.DisableTestCache(w.command)
	}
	if w.folder, err = os.MkdirTemp("", "rootline-overhead-"); err != nil {
		return nil, err
	}
	// The folder has the command's output, which is not masked.
	defer target.ClaimPath(w.folder).Close()
	defer target.SweepIfKilled()()
	defer func() { err = errors.Join(err, os.RemoveAll(w.folder)) }()

	w.Progress("a first run of each kind")
	first, err := w.round(0, nil)
	if err != nil {
		return nil, err
	}
	flags := overhead.Advise(first.Recorded)
	if w.Rounds == 0 {
		w.Rounds = min(max(int(usualDuration/(2*first.Plain.Wall+first.Recorded.Wall)), leastRounds), usualRounds)
	}
	rounds := make([]overhead.Round, w.Rounds)
	for i := range rounds {
		w.Progress(fmt.Sprintf("round %d of %d", i+1, w.Rounds))
		if rounds[i], err = w.round(i, flags); err != nil {
			return nil, err
		}
	}
	return overhead.Summarize(options.Command, rounds, flags), nil
}

// round times one run of each kind. Every other round goes in reverse order, so that a machine which speeds up or slows down favours
// no kind.
func (w *stopwatch) round(number int, excluding []string) (round overhead.Round, err error) {
	runs := []func(){
		func() { round.Plain, err = w.time(exec.CommandContext(w.ctx, w.command.Path), w.command.Args) },
		func() { round.Recorded, err = w.record(nil) },
	}
	if excluding != nil {
		round.Excluding = new(overhead.Run)
		runs = append(runs, func() { *round.Excluding, err = w.record(excluding) })
	}
	if number%2 == 1 {
		slices.Reverse(runs)
	}
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i]()
	}
	return round, err
}

// time runs a command with its output in a file, and returns what it used.
func (w *stopwatch) time(cmd *exec.Cmd, args []string) (overhead.Run, error) {
	output, err := os.Create(filepath.Join(w.folder, "output"))
	if err != nil {
		return overhead.Run{}, err
	}
	defer output.Close()
	cmd.Args, cmd.Stdout, cmd.Stderr = args, output, output
	cmd.Env = append(slices.Clone(w.command.Env), "ROOTLINE_LEDGER=off")
	cmd.Cancel = func() error { return cmd.Process.Signal(unix.SIGTERM) }
	start := time.Now()
	if err := cmd.Run(); w.ctx.Err() != nil {
		return overhead.Run{}, &interrupt.Error{Signal: interrupt.Signal(w.ctx), Err: errors.New("interrupted")}
	} else if cmd.ProcessState == nil {
		return overhead.Run{}, err
	}
	state := cmd.ProcessState
	return overhead.Run{
		Code: target.ExitCode(state), Wall: time.Since(start), User: state.UserTime(), System: state.SystemTime(),
		Memory: state.SysUsage().(*syscall.Rusage).Maxrss << 10,
	}, nil
}

// record times the command under `rootline run`, with some more flags.
func (w *stopwatch) record(more []string) (overhead.Run, error) {
	recording, account := filepath.Join(w.folder, "run.rootline"), filepath.Join(w.folder, "account.json")
	defer os.Remove(account)
	self := exec.CommandContext(w.ctx, "/proc/self/exe")
	privilege.Lend(self)
	run, err := w.time(self,
		slices.Concat([]string{"rootline", "run", "--out", recording, "--account", account}, w.Flags, more, []string{"--"}, w.Command))
	if err != nil {
		return run, err
	}
	text, err := os.ReadFile(account)
	if err != nil {
		output, _ := os.ReadFile(filepath.Join(w.folder, "output"))
		return run, fmt.Errorf("the recorded run failed:\n%s", strings.TrimSpace(string(output[max(len(output)-shownOutput, 0):])))
	}
	written, err := os.Stat(recording)
	if err != nil {
		return run, err
	}
	err = json.Unmarshal(text, &run.Own)
	run.Written, run.Memory = written.Size(), run.Own.CommandMemory
	return run, err
}

// WriteAccount writes Rootline's own cost in a metered run to a file, which [Overhead] reads. It is the last thing that the run
// does.
func WriteAccount(path string, ran *record.Result) error {
	var self, children unix.Rusage
	if err := errors.Join(unix.Getrusage(unix.RUSAGE_SELF, &self), unix.Getrusage(unix.RUSAGE_CHILDREN, &children)); err != nil {
		return err
	}
	own := overhead.Own{
		User: time.Duration(self.Utime.Nano()), System: time.Duration(self.Stime.Nano()),
		Memory: self.Maxrss << 10, CommandMemory: children.Maxrss << 10,
	}
	own.Account(ran.Cost, packageOf)
	text, err := json.Marshal(own)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// packageOf returns the name by which --exclude leaves out the function of a charge.
func packageOf(charge meter.Charge) string {
	if runtime := runtimes.All.Named(charge.Runtime); runtime != nil {
		return runtime.Package(charge.Function)
	}
	return ""
}
