package gocommand

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RunsBenchmarks reports whether the command has -bench or a flag that goes with it.
func (c *Command) RunsBenchmarks() bool {
	return slices.ContainsFunc(c.Flags, func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "bench") })
}

// TestsCountAllocations reports whether a package that a `go test` in some folder may run has a test that counts allocations. known is
// false if the command does not name its packages by relative paths.
func (c *Command) TestsCountAllocations(workingFolder string) (counts, known bool) {
	patterns := c.testedFolders()
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		folder, isTree := strings.CutSuffix(pattern, "/...")
		return CountsAllocations(filepath.Join(workingFolder, folder), isTree)
	}), patterns != nil
}

var allocationCounters = [][]byte{[]byte("AllocsPer"), []byte("AllocedBytesPer"), []byte("ReadMemStats")}

// CountsAllocations reports whether any test file in a folder, or in the tree beneath it, mentions a function that measures allocations.
func CountsAllocations(folder string, isTree bool) bool {
	found := false
	// What cannot be read cannot be compiled either. The separator makes the walk enter a folder that is a symbolic link.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && filepath.Clean(path) != filepath.Clean(folder) && (!isTree || strings.HasPrefix(entry.Name(), ".") ||
			slices.Contains([]string{"vendor", "testdata", "node_modules"}, entry.Name())):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go") && entry.Type().IsRegular():
			source, _ := os.ReadFile(path)
			found = slices.ContainsFunc(allocationCounters, func(name []byte) bool { return bytes.Contains(source, name) })
			if found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
