package python

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	includeLine = regexp.MustCompile(`(?m)^#include "(.+)"`)
	// definitionLine matches a function's definition, with its storage class or first type word, and its name.
	definitionLine = regexp.MustCompile(`(?m)^([a-z]\w*) [^;={(]*?(\w+)\([^;{]*\)\n\{`)
)

// cSources returns the text of the probe's C files by their paths. measure.c is a program of its own.
func cSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, pattern := range []string{"c/*.[ch]", "../batch/c/*.[ch]"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			sources[path] = string(text)
		}
	}
	delete(sources, "c/measure.c")
	return sources
}

// unitOf returns what a source file and its header have in common: the path without the extension.
func unitOf(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// findCycle returns a cycle in a graph, from a node back to that node, or nil.
func findCycle(edges map[string][]string) []string {
	cleared := map[string]bool{}
	var visit func(node string, path []string) []string
	visit = func(node string, path []string) []string {
		if start := slices.Index(path, node); start >= 0 {
			return append(path[start:], node)
		}
		if cleared[node] {
			return nil
		}
		for _, next := range edges[node] {
			if cycle := visit(next, append(path, node)); cycle != nil {
				return cycle
			}
		}
		cleared[node] = true
		return nil
	}
	for _, node := range slices.Sorted(maps.Keys(edges)) {
		if cycle := visit(node, nil); cycle != nil {
			return cycle
		}
	}
	return nil
}

func TestTheIncludesOfTheCFilesHaveNoCycle(t *testing.T) {
	edges := map[string][]string{}
	for path, text := range cSources(t) {
		for _, match := range includeLine.FindAllStringSubmatch(text, -1) {
			from, to := unitOf(path), unitOf(filepath.Join(filepath.Dir(path), match[1]))
			if from != to {
				edges[from] = append(edges[from], to)
			}
		}
	}
	require.Nil(t, findCycle(edges))

	edges["c/cpython"] = append(edges["c/cpython"], "c/calls")
	assert.Contains(t, findCycle(edges), "c/cpython", "the check finds a cycle that is added")
}

// A function that is declared in another file's header would let two files call each other with no cycle of includes.
func TestEachCFunctionIsDeclaredInItsOwnHeader(t *testing.T) {
	sources, checked := cSources(t), 0
	for path, text := range sources {
		// module.c has no header. Only the interpreter and the compiler call its functions.
		if filepath.Ext(path) != ".c" || path == "c/module.c" {
			continue
		}
		for _, match := range definitionLine.FindAllStringSubmatch(text, -1) {
			if match[1] != "static" {
				assert.Regexp(t, `\b`+match[2]+`\(`, sources[unitOf(path)+".h"], path)
				checked++
			}
		}
	}
	assert.NotZero(t, checked)
}
