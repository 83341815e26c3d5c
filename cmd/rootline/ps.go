package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/attach"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func psCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "ps [flags]",
		Short: "List what attach can record, and say why not for the rest",
		Long: `Ps lists the Python, JVM and Go processes of this machine and its containers, and the first process of each
container that has none. It changes nothing in any of them.`,
		Example: `  sudo rootline ps
  rootline ps --all --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, notes, err := attach.List()
			if err != nil {
				return err
			}
			if !all {
				listed = withoutOtherLanguages(listed)
			}
			if asJSON {
				return json.NewEncoder(escapeControls(cmd.OutOrStdout())).Encode(map[string]any{
					"processes": append([]attach.Process{}, listed...), "notes": append([]string{}, notes...),
				})
			}
			return printProcesses(cmd.OutOrStdout(), listed, notes)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list programs in other languages too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addColorFlag(cmd)
	return cmd
}

// withoutOtherLanguages keeps the processes of the supported runtimes, and the first process of each container that has none of those.
func withoutOtherLanguages(listed []attach.Process) []attach.Process {
	shown := map[string]bool{"": true}
	for _, l := range listed {
		shown[l.Container] = shown[l.Container] || l.Runtime != ""
	}
	return slices.DeleteFunc(listed, func(l attach.Process) bool {
		hidden := l.Runtime == "" && shown[l.Container]
		shown[l.Container] = true
		return hidden
	})
}

// printProcesses writes the table of `rootline ps`, followed by the notes.
func printProcesses(w io.Writer, listed []attach.Process, notes []string) error {
	const widest = 60
	var rows [][]render.Text
	for _, l := range listed {
		verdict := render.Phrase(render.Styled(render.RolePassed, "yes"), ", ", tableCell("by", l.Way))
		if l.Reason != "" {
			verdict = render.Phrase(render.Styled(render.RoleWarning, "no"), ": ", tableCell(l.Reason))
		}
		rows = append(rows, []render.Text{
			render.Phrase(l.PID), render.Phrase(cmp.Or(tableCell(l.Container), "-")),
			render.Phrase(cmp.Or(tableCell(l.Runtime, l.Version), "-")),
			render.Phrase(fmt.Sprintf("%.*s", widest, tableCell(l.Command...))), verdict,
		})
	}
	text := render.Table([]string{"PID", "CONTAINER", "RUNTIME", "COMMAND", "ATTACH"}, rows)
	for _, note := range notes {
		text = append(text, render.NoteLine(tableCell(note))...)
	}
	_, err := io.WriteString(w, styled(w, text))
	return err
}

// tableCell joins words into one printable line, with single spaces.
func tableCell(words ...string) string {
	return trace.Printable(strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}
