package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/bench/cases"
)

// applyEdits changes the files beneath a folder. It returns their earlier contents by name, also after an error, and the faulty lines:
// those that an edit inserts or, where it only removes lines, the line on each side.
func applyEdits(folder string, edits []cases.Edit) (originals map[string][]byte, faultLines []string, _ error) {
	originals = map[string][]byte{}
	// From the last line to the first, so that each edit finds its line under the number that the release has.
	for _, edit := range slices.SortedFunc(slices.Values(edits), func(a, b cases.Edit) int { return b.Line - a.Line }) {
		path := filepath.Join(folder, edit.File)
		text, err := os.ReadFile(path)
		if err != nil {
			return originals, nil, err
		}
		if originals[edit.File] == nil {
			originals[edit.File] = text
		}
		lines, from := strings.Split(string(text), "\n"), edit.Line-1
		if from < 1 || from+edit.Remove >= len(lines) {
			return originals, nil, fmt.Errorf("%s has no line %d to edit", edit.File, edit.Line)
		}
		lines = slices.Replace(lines, from, from+edit.Remove, edit.Insert...)
		if len(edit.Insert) == 0 {
			faultLines = append(faultLines, lines[from-1:from+1]...)
		}
		faultLines = append(faultLines, edit.Insert...)
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			return originals, nil, err
		}
	}
	return originals, faultLines, nil
}

// restoreFiles undoes [applyEdits], by writing back the contents that it returned.
func restoreFiles(folder string, originals map[string][]byte) (err error) {
	for file, text := range originals {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, file), text, 0o644))
	}
	return err
}

// patchedLines returns the lines that a unified diff adds or, if it adds none, the lines beside those that it removes.
func patchedLines(patch string) (faultLines []string) {
	lines := slices.DeleteFunc(strings.Split(patch, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "+++") || strings.HasPrefix(line, "---")
	})
	var beside []string
	for i, line := range lines {
		switch {
		case line[0] == '+':
			faultLines = append(faultLines, line[1:])
		case line[0] == ' ' && (i > 0 && lines[i-1][0] == '-' || i+1 < len(lines) && lines[i+1][0] == '-'):
			beside = append(beside, line[1:])
		}
	}
	if faultLines == nil {
		return beside
	}
	return faultLines
}
