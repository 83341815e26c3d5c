package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bench/cases"
)

func TestEditsKeepTheLineNumbersOfTheRelease(t *testing.T) {
	folder, released := t.TempDir(), "one\ntwo\nthree\nfour\nfive\nsix\n"
	path := filepath.Join(folder, "a.txt")
	require.NoError(t, os.WriteFile(path, []byte(released), 0o644))
	originals, lines, err := applyEdits(folder, []cases.Edit{
		{File: "a.txt", Line: 2, Remove: 1, Insert: []string{"2a", "2b"}}, {File: "a.txt", Line: 5, Remove: 1},
	})
	require.NoError(t, err)
	edited, _ := os.ReadFile(path)
	assert.Equal(t, "one\n2a\n2b\nthree\nfour\nsix\n", string(edited))
	assert.Equal(t, []string{"four", "six", "2a", "2b"}, lines)

	require.NoError(t, restoreFiles(folder, originals))
	restored, _ := os.ReadFile(path)
	assert.Equal(t, released, string(restored))

	_, _, err = applyEdits(folder, []cases.Edit{{File: "a.txt", Line: 9, Remove: 1}})
	assert.EqualError(t, err, "a.txt has no line 9 to edit")
}

func TestADeletionIsShownByTheLinesBesideIt(t *testing.T) {
	assert.Equal(t, []string{"new"}, patchedLines("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n kept\n-old\n+new\n"))
	assert.Equal(t, []string{"above", "below"}, patchedLines("--- a/f\n+++ b/f\n@@ -1,4 +1,3 @@\n far\n above\n-old\n below\n"))
}

func TestOnlyADistinctiveLineCountsAsShown(t *testing.T) {
	const report = "  >  12  total  += line.price\n     13  }\n"
	assert.True(t, *showsAny(report, []string{"\t\ttotal += line.price", "return something"}))
	assert.False(t, *showsAny(report, []string{"total -= line.price", "}"}))
	assert.Nil(t, showsAny(report, []string{"}"}))
}
