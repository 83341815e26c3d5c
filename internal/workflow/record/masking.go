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
	paths, complete := home.SettingsFiles(o.Command)
	if !complete {
		o.NoteUnsearched(home.Folder)
	}
	for _, path := range paths {
		own, err := project.ReadMasking(path)
		if err != nil {
			return policy, err
		}
		if err := o.AddMasking(path, own); err != nil {
			return policy, err
		}
	}
	return mask.NewPolicy(o.Mask.Names, o.Mask.Patterns)
}

// AddMasking adds the settings of the file at a path. It can turn nothing off.
func (o *Options) AddMasking(path string, own Masking) error {
	if _, err := mask.NewPolicy(own.Names, own.Patterns); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	o.Mask = Masking{
		Names: union(o.Mask.Names, own.Names), Patterns: union(o.Mask.Patterns, own.Patterns), NoValues: o.Mask.NoValues || own.NoValues,
	}
	return nil
}

// NoteUnsearched has the recording say that a folder was too large to search for settings files.
func (o *Options) NoteUnsearched(folder string) { o.unsearched = union(o.unsearched, []string{folder}) }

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
