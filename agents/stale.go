package agents

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/trace"
)

// mostSource bounds what is read of one source file.
const mostSource = 16 << 20

// staleSourceWarning returns a warning that names the recorded source files which have changed since the recording, or "" if none has.
func staleSourceWarning(checkout *workspace.Checkout, r *workspace.Opened) string {
	byFile := map[string][]*trace.Function{}
	for _, f := range r.Functions() {
		if r.Source(f.ID) != nil && filepath.IsLocal(f.File) {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	ended := r.Written
	if r.Exit != nil {
		// A recording that was copied has a later time than its run.
		ended = r.Run.Start.Add(r.Exit.Time)
	}
	var edited, saved, gone []string
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		info, err := checkout.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			gone = append(gone, file)
		}
		if err != nil || !info.ModTime().After(r.Run.Start) {
			continue
		}
		if names := editedIn(checkout, file, r.Recording, byFile[file]); names != nil {
			edited = append(edited, fmt.Sprintf("%s (%s)", file, abbreviateList(names)))
		} else if info.ModTime().After(ended) {
			saved = append(saved, file)
		}
	}
	var parts []string
	if edited != nil {
		parts = append(parts, "Edited since: "+abbreviateList(edited)+".")
	}
	if gone != nil {
		parts = append(parts, "Gone: "+abbreviateList(gone)+".")
	}
	if saved != nil {
		parts = append(parts, "Saved since: "+abbreviateList(saved)+".")
	}
	if parts == nil {
		return ""
	}
	return "This recording is older than the source. " + shorten(trace.Printable(strings.Join(parts, " ")), 2*nameChars) +
		" Record again to see what the code does now.\n"
}

// editedIn names the functions whose recorded source a file no longer contains. A function that has only moved is not named.
func editedIn(checkout *workspace.Checkout, name string, r *trace.Recording, functions []*trace.Function) (edited []string) {
	file, err := checkout.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, mostSource))
	if err != nil {
		return nil
	}
	now := normalizeWhitespace(string(data))
	for _, f := range functions {
		if f.Owner == "" && !containsMasked(now, normalizeWhitespace(strings.Join(r.Source(f.ID).Lines, "\n"))) &&
			!slices.Contains(edited, shortName(f)) {
			edited = append(edited, shortName(f))
		}
	}
	return edited
}

// normalizeWhitespace drops blank lines and extra white space from a text, and puts a newline before and after each line.
func normalizeWhitespace(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines.WriteString("\n" + strings.Join(words, " "))
		}
	}
	return lines.String() + "\n"
}

var secretLabel = regexp.MustCompile(trace.SecretLabel(`\w+`))

// containsMasked reports whether a text contains a recorded text, in which a masked secret matches anything.
func containsMasked(text, recorded string) bool {
	for _, part := range secretLabel.Split(recorded, -1) {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}

// shortName returns a function's short name, or its full name if it has no short one.
func shortName(f *trace.Function) string {
	if f.Short != "" {
		return f.Short
	}
	return f.Name
}

// abbreviateList lists the first three names, and counts the rest.
func abbreviateList(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
