package agents

import (
	"context"
	"fmt"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
)

// diffInput holds the arguments of the diff tool.
type diffInput struct {
	Old  string `json:"old,omitempty" jsonschema:"The earlier recording's path. The default is the last one of the same command."`
	New  string `json:"new,omitempty" jsonschema:"The later recording's path. The default is the newest."`
	Page int    `json:"page,omitempty" jsonschema:"Reads the uncut answer, a page at a time from 1."`
}

// diffTool answers the diff tool: it compares two recordings, by default the newest and the previous one of the same command.
func diffTool(_ context.Context, checkout *workspace.Checkout, in diffInput) (string, error) {
	later, err := openRecording(checkout, in.New)
	if err != nil {
		return "", err
	}
	defer later.Close()
	if in.Old == "" {
		if in.Old = checkout.LastLike(later); in.Old == "" {
			return "", fmt.Errorf(`there is no earlier recording of the same command to set against %s: record it again after a change, `+
				`or give another as "old"; the list tool names them`, describeRecording(later))
		}
	}
	earlier, err := openRecording(checkout, in.Old)
	if err != nil {
		return "", err
	}
	defer earlier.Close()
	if earlier.Name == later.Name {
		return "", fmt.Errorf(`%s is both the old and the new recording; the list tool names the others`, later.Name)
	}
	head := "Old: " + describeRecording(earlier) + "\nNew: " + describeRecording(later) + "\n" + staleSourceWarning(checkout, later)
	return toolPrinter{in.New}.answer(head, in.Page, func(o render.Options) (render.Document, error) {
		o.SearchProject = checkout.Search
		difference, _, err := render.Difference(earlier.Recording, later.Recording, o)
		return difference, err
	})
}
