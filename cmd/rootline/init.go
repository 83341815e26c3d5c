package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/agents/setup"
)

func initCommand() *cobra.Command {
	options := setup.Options{Folder: ".", Program: "rootline", Environment: os.Environ()}
	var dry bool
	cmd := &cobra.Command{
		Use:   "init " + strings.Join(setup.Clients, "|"),
		Short: "Set a coding agent up to use Rootline in this project",
		Long: `Init registers the MCP server and a short skill in the agent's settings for this project. For Claude Code it
also adds a hook that hands over the diagnosis when a recorded command fails, and suggests recording when
other tests do. It keeps all else that the settings hold, and shows what it changes.`,
		Example:   "  rootline init claude\n  rootline init codex --dry-run\n  rootline init cursor --undo",
		ValidArgs: setup.Clients,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) != 1 {
				return errors.New("name one agent: " + strings.Join(setup.Clients, ", "))
			}
			options.Client = args[0]
			_, unlisted := exec.LookPath(options.Program)
			if unlisted != nil {
				if options.Program, err = os.Executable(); err != nil {
					return err
				}
			}
			plan, err := setup.Prepare(options)
			if err != nil {
				return err
			}
			defer plan.Close()
			diff, lines := plan.Diff(), plan.Notes
			if !dry {
				if err := plan.Apply(); err != nil {
					return err
				}
			}
			switch {
			case diff == "":
				lines = append(lines, "Nothing to change in "+plan.Root+".")
			case dry:
				lines = append(lines, "That is what would change in "+plan.Root+".")
			case options.Undo:
				lines = append(lines, "Rootline is out of those settings in "+plan.Root+".")
			default:
				if unlisted != nil {
					lines = append(lines, "Rootline is not on PATH, so the settings have its full path. The agent's shell will need it on PATH.")
				}
				lines = append(lines, "Set up in "+plan.Root+". To undo it: rootline init "+options.Client+" --undo", plan.Next)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimLeft(diff+"\n"+strings.Join(lines, "\n"), "\n"))
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Undo, "undo", false, "take Rootline out of the settings")
	flags.BoolVar(&dry, "dry-run", false, "show the changes, and make none")
	flags.BoolVar(&options.AllowRun, "allow-run", false, "let the agent record any command through the server")
	cmd.MarkFlagsMutuallyExclusive("undo", "allow-run")
	return cmd
}
