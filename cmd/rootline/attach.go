package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/attach"
	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/trace"
)

// leastSize leaves room for what is on its way while a recording is trimmed.
const leastSize = 1_000_000

func attachCommand() *cobra.Command {
	var options attach.Options
	var kept keepFlags
	var ceiling ceilingFlag
	cmd := &cobra.Command{
		Use:   "attach (--pid N | --container NAME)... [flags]",
		Short: "Record processes that are running",
		Long: `Attach records running processes and all that they start, until Ctrl-C, until the time is up, or until they
end. Then it prints a report to standard error. Each request is a scenario, which a 5xx or an unhandled error fails.

It takes Go programs, JVMs, Python 3.14, and whatever was started under rootline standby. Run it in the
checkout of their source. The recording can be read while it grows.`,
		Example: `  rootline attach --pid 4711 --for 30s
  rootline attach --container api --container billing
  rootline attach --container api --failed --match '^POST /orders'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case options.PIDs == nil && options.Containers == nil:
				return errors.New("name what to attach to with --pid or --container; `rootline ps` lists both")
			case options.For < 0:
				return errors.New("--for cannot be negative")
			}
			options.Recording.Transport, options.Recording.Command = "auto", append([]string{"rootline"}, os.Args[1:]...)
			options.Say = messagePrinter(cmd)
			options.Recording.Ceiling.Say = options.Say
			recording := &options.Recording
			err := errors.Join(checkRecordingFlags(*recording), kept.read(&recording.Keep), ceiling.read(cmd, &recording.Ceiling))
			if err != nil {
				return err
			}
			ran, err := attach.Run(options)
			if ran == nil {
				return err
			}
			defer ran.Close()
			if err == nil {
				err = printReport(cmd.ErrOrStderr(), ran.Path, options.Recording.Out, nil)
			}
			return endAs(ran.Exit, err)
		},
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&options.PIDs, "pid", nil, "record the process of this `ID`")
	flags.StringSliceVar(&options.Containers, "container", nil, "record the Docker container of this `name` or ID")
	flags.DurationVar(&options.For, "for", 0, "stop after this `time`, such as 30s")
	addOutFlag(cmd, &options.Recording)
	addColorFlag(cmd)
	addScopeFlags(cmd, &options.Recording)
	kept.add(cmd, &options.Recording.Keep, "32MB")
	ceiling.add(cmd, "5%")
	return cmd
}

// messagePrinter returns a function that prints a message to standard error while a command works.
func messagePrinter(cmd *cobra.Command) func(string) {
	return func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), "rootline:", trace.Printable(text)) }
}

// keepFlags holds --match and --max-size as they were typed.
type keepFlags struct{ match, size string }

// add registers the flags that choose which requests a recording keeps. size is the default of --max-size.
func (k *keepFlags) add(cmd *cobra.Command, keep *record.Keep, size string) {
	flags := cmd.Flags()
	flags.BoolVar(&keep.Failed, "failed", false, "keep only the requests that failed, and any that --slower-than keeps")
	flags.DurationVar(&keep.SlowerThan, "slower-than", 0, "keep only the requests that took over this `time`, and any that --failed keeps")
	flags.StringVar(&k.match, "match", "", "keep only the requests whose method and path match this regular `expression`")
	flags.StringVar(&k.size, "max-size", size, "drop the oldest passing requests to stay within this `size`; 0 sets no limit")
}

// read validates the flags, and parses --max-size and --match into keep.
func (k *keepFlags) read(keep *record.Keep) (err error) {
	if keep.SlowerThan < 0 {
		return errors.New("--slower-than cannot be negative")
	}
	if keep.MaxSize, err = units.FromHumanSize(k.size); err != nil || keep.MaxSize < 0 || keep.MaxSize > 0 && keep.MaxSize < leastSize {
		return fmt.Errorf("--max-size %q is not 0 or a size of at least 1MB", k.size)
	}
	if k.match != "" {
		if keep.Match, err = regexp.Compile(k.match); err != nil {
			return fmt.Errorf("--match: %w", err)
		}
	}
	return nil
}
