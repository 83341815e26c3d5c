package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/render"
)

func whyCommand() *cobra.Command {
	r := new(reading)
	var value string
	var asJSON bool
	cmd := r.runWithRecording(&cobra.Command{
		Use:   "why [REC] VALUE",
		Short: "Say where a value came from, and where it went",
		Long: `Why names the span that first had VALUE without being given it, what that span made it from, and
the spans that had it later. It tells of the first failed scenario that has the value, or else of the
one that had it first. Type the value as you see it, with or without its quotes.`,
		Example: `  rootline why 42-2
  rootline why --scenario TestRetry 'no such book'
  rootline why server.rootline -- -1999`,
	}, func() error {
		r.show("Following the value")
		if asJSON {
			return render.WhyJSON(r, r.recording, r.scenarios, value)
		}
		return r.print(render.Why(r.recording, r.scenarios, value, r.options))
	})
	r.addReportFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every span that has the value")
	acceptTextArgument(cmd, func(texts []string) error {
		if len(texts) == 0 || texts[0] == "" {
			return errors.New(`name the value, as in ` + "`rootline why 42-2`" + `; the empty text is '""'`)
		}
		value = texts[0]
		return nil
	})
	return cmd
}
