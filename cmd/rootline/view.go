package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

func viewCommand() *cobra.Command {
	r := new(reading)
	var v viewFlags
	var cmd *cobra.Command
	cmd = r.runWithRecording(&cobra.Command{
		Use:   "view [REC]",
		Short: "Show a recording in the browser",
		Long: `View writes one HTML file that needs no server or network, prints its path, and opens it in the browser if there is one.
The page has each failure with its cause chain, the call trees, sequence diagrams, and the origins of values.`,
		Example: `  rootline view
  rootline view --focus '#41'
  rootline view --symptom 'order 42 was charged twice'
  rootline view ci.rootline --out report.html --no-open`,
	}, func() error { return v.run(r, cmd.ErrOrStderr()) })
	r.addScenarioFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.out, "out", "", "write the page to this `file`, not under .rootline/")
	flags.BoolVar(&v.noOpen, "no-open", false, "do not open a browser")
	flags.StringVar(&v.focus, "focus", "", "open the page at the span with this `ID`, and keep what is near it")
	flags.IntVar(&v.maxSpans, "max-spans", page.DefaultSpans, "the most spans to put in the page")
	v.add(cmd, &r.options.Question)
	return cmd
}

// viewFlags holds the flags of `rootline view`.
type viewFlags struct {
	out, focus string
	noOpen     bool
	maxSpans   int
	questionFlags
}

// run writes the recording's HTML page. Unless that went to a stream, it prints the page's path and, without --no-open, opens it in a
// browser.
func (v viewFlags) run(r *reading, stderr io.Writer) error {
	selection, err := v.selection(r)
	if err := cmp.Or(err, checkOutFlag(v.out)); err != nil {
		return err
	}
	if err := v.fillQuestion(r); err != nil {
		return err
	}
	r.show("Writing the page")
	to, err := workspace.PageDestination(r.options.Path, v.out)
	if err == nil {
		err = to.Write(pageKind, func(w io.Writer) error { return selection.Write(w, r.recording, r.options) })
	}
	if err != nil {
		return fmt.Errorf("%w; choose a path with --out", err)
	}
	r.done()
	path, err := filepath.Abs(cmp.Or(v.out, to.Path))
	if err != nil || to.IsStream {
		return err
	}
	if _, err := fmt.Fprintln(r.out, path); err != nil || v.noOpen {
		return err
	}
	if err := workspace.Browse(path); err != nil {
		fmt.Fprintf(stderr, "rootline: no browser opened (%v); open the file in one\n", err)
	}
	return nil
}

// selection validates --focus and --max-spans, and returns which scenarios and spans go into the page.
func (v viewFlags) selection(r *reading) (page.Selection, error) {
	s := page.Selection{Scenarios: r.scenarios, MaxSpans: v.maxSpans}
	if v.maxSpans < 1 || v.maxSpans > page.MostSpans {
		return s, fmt.Errorf("--max-spans must be from 1 to %d", page.MostSpans)
	}
	if v.focus != "" {
		id, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(v.focus), "#"), 10, 64)
		if s.Focus = trace.SpanID(id); err != nil || id == 0 {
			return s, errors.New("--focus takes a span's ID, such as '#41'; the page can search for a name")
		}
	}
	return s, nil
}
