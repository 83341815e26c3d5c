package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/destination"
	"github.com/rootline/rootline/render/export"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

var formats = []string{"jsonl", "appmap", "perfetto", "pprof", "otlp", "html"}

// An exportJob holds the flags and the recording of one `rootline export`.
type exportJob struct {
	reading
	format, file, folder, address string
	headers                       []string
	endpoint                      *export.Endpoint
}

func exportCommand() *cobra.Command {
	e := new(exportJob)
	cmd := &cobra.Command{
		Use:   "export [REC]",
		Short: "Write a recording in a format that other programs read",
		Long: `Export writes a recording to standard output in one of these formats:

  jsonl     one JSON object for each span, parents first
  appmap    for AppMap's editor extensions and command line
  perfetto  a timeline for Perfetto
  pprof     calls and wall-clock time, for go tool pprof
  otlp      OpenTelemetry traces, which --endpoint sends to Jaeger, Tempo or a collector
  html      the page that view opens`,
		Example: `  rootline export --format jsonl | jq 'select(.kind == "sql")'
  rootline export --format appmap --out-dir tmp/appmap
  rootline export --format perfetto --scenario TestRetry --out retry.json
  rootline export --format pprof --out run.pprof && go tool pprof -top run.pprof
  rootline export --format otlp --endpoint http://localhost:4318`,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return e.check(cmd) },
	}
	e.runWithRecording(cmd, func() error {
		if e.endpoint != nil {
			e.endpoint.Warn = func(text string) {
				e.done()
				messagePrinter(cmd)(text)
			}
		}
		said, err := e.run()
		if e.done(); err == nil && said != "" && isTerminal(cmd.ErrOrStderr()) {
			fmt.Fprintln(cmd.ErrOrStderr(), trace.Printable(said))
		}
		if err == nil && e.recording.Damage == nil && e.recording.Exit == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "rootline: the recording is incomplete, so the export has only part of the run")
		}
		return errors.Join(err, e.recording.Damage)
	})
	e.addScenarioFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&e.format, "format", "jsonl", "the format: "+strings.Join(formats, ", ")+"; without it, the ending of --out may name one")
	flags.StringVar(&e.file, "out", "", "write to this `file`, which only you can read")
	flags.StringVar(&e.folder, "out-dir", "", "write an AppMap for each scenario into this `folder`")
	flags.StringVar(&e.address, "endpoint", "", "send OTLP to this `URL` over HTTP")
	flags.StringArrayVar(&e.headers, "header", nil, "send this `NAME=VALUE` too, beside those of OTEL_EXPORTER_OTLP_HEADERS")
	cmd.MarkFlagsMutuallyExclusive("out", "out-dir", "endpoint")
	completeWith(cmd, "format", formats...)
	return cmd
}

// check validates the flags before the recording is read. It also infers the format from the ending of --out, and sets up the OTLP
// endpoint.
func (e *exportJob) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	for _, flag := range []string{"out", "out-dir", "endpoint"} {
		// A script's variable was not set, and the recording must not go to its log instead.
		if given(flag) && cmd.Flag(flag).Value.String() == "" {
			return fmt.Errorf("--%s is empty", flag)
		}
	}
	ending := strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(e.file, ".json")), ".")
	if !given("format") && slices.Contains(formats, ending) {
		e.format = ending
	}
	switch {
	case !slices.Contains(formats, e.format):
		return fmt.Errorf("there is no format %q; they are %s", e.format, strings.Join(formats, ", "))
	case given("out-dir") && e.format != "appmap":
		return errors.New("--out-dir is for --format appmap; the others are one file, which --out names")
	case given("endpoint") && e.format != "otlp":
		return errors.New("--endpoint is for --format otlp")
	case given("header") && !given("endpoint"):
		return errors.New("--header is for --endpoint")
	case e.format == "pprof" && !given("out") && isTerminal(cmd.OutOrStdout()):
		return errors.New("a profile is binary, so it is not written to a terminal; add --out FILE")
	case given("out") && trace.IsRecording(e.file):
		return fmt.Errorf("%s is a recording, which an export does not replace", e.file)
	case given("endpoint"):
		return e.setUpEndpoint()
	}
	return checkOutFlag(e.file)
}

// setUpEndpoint makes the OTLP endpoint of --endpoint, with the headers of the OTEL variables and of --header.
func (e *exportJob) setUpEndpoint() (err error) {
	if e.endpoint, err = export.NewEndpoint(e.address); err != nil {
		return err
	}
	variable := "OTEL_EXPORTER_OTLP_TRACES_HEADERS"
	if os.Getenv(variable) == "" {
		variable = "OTEL_EXPORTER_OTLP_HEADERS"
	}
	if err := e.endpoint.SetHeaders(os.Getenv(variable)); err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	for _, header := range e.headers {
		if err := e.endpoint.SetHeader(header); err != nil {
			return fmt.Errorf("--header: %w", err)
		}
	}
	return nil
}

// run exports the recording to the endpoint, the folder, the file or standard output. It returns a summary for the user, or "".
func (e *exportJob) run() (said string, err error) {
	o := export.Options{Scenarios: e.scenarios, Progress: func(done, total int) {
		e.show(fmt.Sprintf("Exporting scenario %d of %d", done+1, total))
	}}
	switch {
	case e.endpoint != nil:
		taken, err := e.endpoint.Send(e.recording, o)
		if err != nil && taken > 0 {
			err = fmt.Errorf("%w (spans that it took: %d)", err, taken)
		}
		return fmt.Sprintf("Spans sent to %s: %d", e.endpoint, taken), err
	case e.folder != "":
		if err := os.MkdirAll(e.folder, 0o700); err != nil {
			return "", err
		}
		files := 0
		err := export.AppMaps(e.recording, o, func(name string, write func(io.Writer) error) error {
			files++
			return destination.Destination{Path: filepath.Join(e.folder, name)}.Write(exportKind(e.format), write)
		})
		return fmt.Sprintf("AppMaps written to %s: %d", e.folder, files), err
	case e.file != "":
		return "", writeOut(e.file, exportKind(e.format), func(w io.Writer) error { return e.write(w, o) })
	}
	return "", e.write(e, o)
}

// write writes the chosen scenarios to w in the chosen format.
func (e *exportJob) write(w io.Writer, o export.Options) error {
	if e.format == "html" {
		if err := new(questionFlags).fillQuestion(&e.reading); err != nil {
			return err
		}
		e.show("Writing the page")
		return page.Selection{Scenarios: e.scenarios}.Write(w, e.recording, e.options)
	}
	return map[string]func(io.Writer, *trace.Recording, export.Options) error{
		"jsonl": export.JSONL, "appmap": export.AppMap, "perfetto": export.Perfetto, "pprof": export.Pprof, "otlp": export.OTLP,
	}[e.format](w, e.recording, o)
}
