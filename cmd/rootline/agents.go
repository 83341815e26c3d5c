package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/rootline/rootline/agents"
)

func mcpCommand() *cobra.Command {
	var options agents.Options
	var allowRun bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the project's recordings to a coding agent, over standard input and output",
		Long: `Mcp is a Model Context Protocol server with the tools diagnose, show, get_call_tree, find, why, diff and list.
They change nothing, and read nothing outside the project. ` + "`rootline init`" + ` registers it with an agent.`,
		Example: "  rootline mcp\n  rootline mcp --allow-run --project ~/src/shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := os.ReadDir(options.Folder)
			if err == nil && allowRun {
				options.Recorder, err = os.Executable()
			}
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			if err := agents.NewServer(ctx, options).Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&allowRun, "allow-run", false, "add the tool record, which runs any command that the agent gives it")
	cmd.Flags().StringVar(&options.Folder, "project", ".", "a `folder` of the project")
	return cmd
}

// hookCommand returns the hidden command that Claude Code runs as a hook. It never fails, since Claude Code takes an exit code of 2 as an
// objection to what the agent did.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hook claude",
		Hidden:             true,
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			if len(args) > 0 && args[0] == "claude" {
				agents.ClaudeHook(cmd.InOrStdin(), cmd.OutOrStdout())
			}
		},
	}
}
