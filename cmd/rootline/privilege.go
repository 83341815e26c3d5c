package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/rootline/rootline/internal/workflow/privilege"
	"github.com/rootline/rootline/internal/workflow/review"
)

const asRootFlag = "as-root"

var (
	// recorders are the commands that keep any privileges.
	recorders = []string{"run", "review", review.RecordVerb, "overhead", "attach", "ps", "standby", "doctor", "mcp"}
	// startedByProgram are the commands that a recorded program starts. They keep running as its user.
	startedByProgram = []string{"toolexec", "follow"}
)

func addAsRootFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(asRootFlag, false, "under sudo, run CMD as root rather than as you")
}

// limitPrivileges runs before every command, and drops the rights that the command does not need.
func limitPrivileges(cmd *cobra.Command, _ []string) error {
	// Most commands have no such flag.
	asRoot, _ := cmd.Flags().GetBool(asRootFlag)
	switch name := cmd.Name(); {
	// Standby writes nothing to the project, and its probes may be for a service of the system's.
	case slices.Contains(startedByProgram, name), asRoot && name == "standby":
		return privilege.Limit(privilege.Unchanged)
	case asRoot:
		return privilege.Limit(privilege.RecordingAsRoot)
	case slices.Contains(recorders, name):
		return privilege.Limit(privilege.Recording)
	}
	return privilege.Limit(privilege.Reading)
}
