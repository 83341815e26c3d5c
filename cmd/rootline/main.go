// Rootline records what a program did, and says why it went wrong.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/interrupt"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/version"
	"github.com/rootline/rootline/trace"
)

// failure is the exit code of a command, other than run and standby, that could not do its work.
const failure = 2

// An exitCode is an error that makes Rootline exit with that code and print no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// endAs returns the error that makes Rootline end as the command did, or by a signal that has come since. An error of Rootline's own
// takes the place of the command's exit code, unless the user has pressed Ctrl-C.
func endAs(exit record.Exit, err error) error {
	signal := cmp.Or(exit.Interruption(), exit.Signal)
	switch {
	case signal == syscall.SIGINT, signal != 0 && err == nil:
		return &interrupt.Error{Signal: signal, Err: err}
	case err != nil:
		return err
	}
	return exitCode(exit.Code)
}

func main() {
	root := &cobra.Command{
		Use:   "rootline",
		Short: "Record what a program did, and say why it went wrong",
		Long: `Rootline records the calls, values, SQL and HTTP of an unmodified program, and turns
the recording into a chain from the likely cause of a failure to its symptom.

Where a command takes a recording, it defaults to the newest under .rootline/.`,
		Example: `  rootline run -- go test ./...
  rootline diagnose
  rootline show chargeKey
  rootline tree --focus '#41'`,
		Version:           version.String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: limitPrivileges,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	run, standby := runCommand(), standbyCommand()
	root.AddCommand(attachCommand(), psCommand(), standby)
	root.AddCommand(run, listCommand(), treeCommand(), diagnoseCommand(), exportCommand(), doctorCommand(), versionCommand())
	root.AddCommand(envCommand(), followCommand(), toolCommand())
	root.AddCommand(showCommand(), findCommand(), whyCommand(), ledgerCommand(), overheadCommand())
	root.AddCommand(viewCommand(), mergeCommand(), diffCommand(), reviewCommand(), recordCommand())
	root.AddCommand(mcpCommand(), initCommand(), hookCommand())

	cmd, err := root.ExecuteC()
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		os.Exit(int(code))
	}
	signaled, dies := errors.AsType[*interrupt.Error](err)
	if !dies || signaled.Err != nil {
		fmt.Fprintln(os.Stderr, "rootline:", err)
	}
	if dies {
		interrupt.Die(signaled.Signal)
		os.Exit(128 + int(signaled.Signal))
	}
	if cmd == run || cmd == standby {
		os.Exit(record.OwnFailure)
	}
	os.Exit(failure)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and that of the recording format",
		Example: "  rootline version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "rootline %s, recording format %d\n", version.String(), trace.FormatVersion)
			return err
		},
	}
}
