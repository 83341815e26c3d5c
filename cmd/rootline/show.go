package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/render"
)

func showCommand() *cobra.Command {
	r := new(reading)
	var typed string
	var asJSON bool
	cmd := r.runWithRecording(&cobra.Command{
		Use:   "show [REC] FUNCTION|#SPAN",
		Short: "Print a function's source, and its calls in the failure beside passing ones",
		Long: `Show prints a function's source with the lines that ran, and its calls in the first failed scenario
that has any, beside those in a passing scenario. Name the function as a report does, by the end of
its name, or as FILE:LINE. For the ID of a statement or a request, it prints all of that with its
values, and the source of its caller.`,
		Example: `  rootline show chargeKey
  rootline show '#236'
  rootline show server.rootline key.go:11 --scenario TestRetry`,
	}, func() error {
		r.show("Comparing the calls")
		if asJSON {
			return render.ShowJSON(r, r.recording, r.scenarios, typed)
		}
		return r.print(render.Show(r.recording, r.scenarios, typed, r.options))
	})
	r.addReportFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every call and effect")
	acceptTextArgument(cmd, func(texts []string) error {
		if len(texts) == 0 || strings.TrimSpace(texts[0]) == "" {
			return errors.New("name a function or a span, as in `rootline show '#41'`; without the quotes, a shell takes # for a comment")
		}
		typed = texts[0]
		return nil
	})
	return cmd
}
