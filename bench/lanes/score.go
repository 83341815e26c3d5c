package main

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rootline/rootline/bench/cases"
)

var (
	parameters = regexp.MustCompile(`(\w|>)\([^()]*\)$`)
	namePart   = regexp.MustCompile(`<init>|[\pL\pN_-]+`)
	// method matches a full name whose last part but one is a class or a receiver.
	method = regexp.MustCompile(`(\)|[.$]_?\p{Lu}\w*)\.[^./]+$`)
)

// nameParts splits a function's name into its identifiers, without parameters and closure suffixes, so that two spellings can be compared.
// It returns nil for a list of several names.
func nameParts(function string) []string {
	function = cases.Owner(parameters.ReplaceAllString(strings.TrimSpace(function), "$1"))
	// Several names are no answer.
	if strings.ContainsAny(function, " ,") {
		return nil
	}
	parts := namePart.FindAllString(strings.ReplaceAll(function, "<locals>", ""), -1)
	// Java's source calls a constructor by its class's name.
	if n := len(parts); n > 1 && parts[n-1] == parts[n-2] && method.MatchString("."+parts[n-1]+".m") {
		parts[n-1] = "<init>"
	}
	return parts
}

// isRightAnswer reports whether an agent's answer names one of the faulty functions, however it spells the name. A method needs its class,
// and any other function its package or its file.
func isRightAnswer(given answer, key []cases.Answer) bool {
	typed := nameParts(given.Function)
	return len(typed) > 0 && slices.ContainsFunc(key, func(k cases.Answer) bool {
		want := nameParts(k.Function)
		if typed[len(typed)-1] != want[len(want)-1] {
			return false
		}
		return len(typed) > 1 && len(want) > 1 && typed[len(typed)-2] == want[len(want)-2] ||
			!method.MatchString(k.Function) && strings.HasSuffix("/"+given.File, "/"+k.File)
	})
}

const javaSources = "src/main/java"

var sourceEndings = []string{".py", ".go", ".java", ".sql", ".properties"}

// sourcesIn returns the text of each file that a fix may change. Tests and build files are not among them.
func sourcesIn(folder string) (map[string]string, error) {
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == "target" || name != "." && entry.IsDir() && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(sourceEndings, path.Ext(name)) && !testPath.MatchString(name):
			var data []byte
			data, err = os.ReadFile(filepath.Join(folder, name))
			texts[name] = string(data)
		}
		return err
	})
	return texts, err
}

// judge tests an agent's fix: it resets the project, which brings the tests back, applies the agent's changed sources, and runs the tests.
// It saves the patch and the tests' output in the folder kept.
func (s *subject) judge(ctx context.Context, kept string) (changed []string, fixed bool, err error) {
	before, err := sourcesIn(s.template)
	if err != nil {
		return nil, false, err
	}
	// What an agent has made unreadable counts as removed.
	after, _ := sourcesIn(s.folder)
	if err := s.reset(); err != nil {
		return nil, false, err
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var patch string
	changed = []string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text, exists := after[name]
		if old, existed := before[name]; exists == existed && text == old {
			continue
		}
		changed, patch = append(changed, name), patch+udiff.Unified("a/"+name, "b/"+name, before[name], text)
		if inside, found := strings.CutPrefix(name, library+"/"); found && s.Language == "java" {
			name = path.Join(javaSources, inside)
		}
		if target := filepath.Join(s.folder, name); exists {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, []byte(text), 0o644))
		} else {
			err = errors.Join(err, os.RemoveAll(target))
		}
	}
	if err != nil || len(changed) == 0 {
		return changed, false, err
	}
	output, code := s.run(ctx, "", s.Command...)
	return changed, code == 0, errors.Join(ctx.Err(),
		os.WriteFile(filepath.Join(kept, "fix.patch"), []byte(patch), 0o644),
		os.WriteFile(filepath.Join(kept, "tests.txt"), []byte(output), 0o644))
}
