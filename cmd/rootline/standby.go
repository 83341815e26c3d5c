package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/standby"
)

func standbyCommand() *cobra.Command {
	var options standby.Options
	cmd := &cobra.Command{
		Use:   "standby [flags] [-- CMD...]",
		Short: "Start a Python or JVM service with the probe idle, for attaching later",
		Long: `Standby runs CMD with the probes loaded and idle, so that rootline attach can record it at any time. It records
nothing and needs no privileges. CMD may be docker run or docker compose up.

Without CMD it prints the variables that do the same, for a systemd unit or an image.`,
		Example: `  rootline standby -- gunicorn shop:app
  rootline standby -- docker compose up -d
  rootline standby --folder /opt/rootline`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				variables, err := standby.Variables(options.Folder)
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(variables, "\n"))
				}
				return err
			}
			options.Command, options.Say = args, messagePrinter(cmd)
			return endAs(standby.Run(options))
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&options.Folder, "folder", "", "keep the probes in this `folder`")
	addAsRootFlag(cmd)
	return cmd
}
