package record

import (
	"fmt"
	"os"
	"slices"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// Masking is what the user keeps out of a recording beyond the usual secrets.
type Masking = project.Masking

// AddProjectMasking adds the project's settings to those of the flags, and returns the policy of both.
func (o *Options) AddProjectMasking(home *project.Project) (policy mask.Policy, _ error) {
	for _, path := range home.SettingsFiles(o.Command) {
		own, err := project.ReadMasking(path)
		if err != nil {
			return policy, err
		}
		if _, err := mask.NewPolicy(own.Names, own.Patterns); err != nil {
			return policy, fmt.Errorf("%s: %w", path, err)
		}
		o.Mask = Masking{
			Names: union(o.Mask.Names, own.Names), Patterns: union(o.Mask.Patterns, own.Patterns), NoValues: o.Mask.NoValues || own.NoValues,
		}
	}
	return mask.NewPolicy(o.Mask.Names, o.Mask.Patterns)
}

// MaskOutput masks the end of what a command printed, as a recording of the command is masked. The recording is nil if none was made.
func MaskOutput(home *project.Project, text string, asked Masking, recording *trace.Recording) string {
	options := Options{Mask: asked}
	// With malformed settings the command has not run, and the text only says so.
	policy, _ := options.AddProjectMasking(home)
	var secrets map[string]trace.Digest
	if recording != nil {
		secrets = recording.SecretDigests()
	}
	return options.digester().MaskOutput(text, policy, os.Environ(), secrets)
}

// union returns a, followed by the texts of b that a lacks.
func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(b, func(text string) bool { return slices.Contains(a, text) }))
}

// MaskFlags returns the flags that ask for some masking.
func MaskFlags(m Masking) (flags []string) {
	for _, name := range m.Names {
		flags = append(flags, "--mask-name="+name)
	}
	for _, pattern := range m.Patterns {
		flags = append(flags, "--mask-pattern="+pattern)
	}
	if m.NoValues {
		flags = append(flags, "--no-values")
	}
	return flags
}
