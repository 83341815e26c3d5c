package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stock writes files of some size into Rootline's folder, each newer than the one before.
func stock(t *testing.T, size int, names ...string) (*Project, func() []string) {
	p := &Project{Root: t.TempDir()}
	folder := filepath.Join(p.Root, recordingsFolder)
	require.NoError(t, os.MkdirAll(filepath.Join(folder, basesFolder), 0o700))
	for i, name := range names {
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, make([]byte, size), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1e9+i), 0)))
	}
	return p, func() (left []string) {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				left = append(left, name)
			}
		}
		return left
	}
}

func numbered(format string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

const ownFormat, baseFormat = "20300101-120000-%d.rootline", "bases/%010d.rootline"

func never(string) bool { return false }

func among(names ...string) func(string) bool {
	return func(path string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(path, "/"+name) })
	}
}

func TestPruningKeepsTheNewest(t *testing.T) {
	own, bases := numbered(ownFormat, mostRecordings+3), numbered(baseFormat, mostBases+1)
	p, left := stock(t, 1, append(bases, own...)...)
	assert.Empty(t, p.Prune(Pruning{1000, never, never}))
	assert.Equal(t, append(bases[1:], own[3:]...), left())
}

func TestPruningKeepsWithinASize(t *testing.T) {
	own := numbered(ownFormat, 6)
	p, left := stock(t, 100, own...)
	p.Prune(Pruning{400, never, never})
	assert.Equal(t, own[2:], left())
	p.Prune(Pruning{1, never, never})
	assert.Equal(t, own[4:], left(), "the last two stay, to be compared")
}

func TestPruningTakesOnlyWhatIsRootlinesAndIdle(t *testing.T) {
	own := numbered(ownFormat, 4)
	p, left := stock(t, 100, append([]string{"bug-17.rootline", "bug-17.html", "ledger.jsonl", "20300101-120000-1.html"}, own...)...)
	p.Prune(Pruning{1, among(own[0]), never})
	assert.Equal(t, []string{"bug-17.rootline", "bug-17.html", "ledger.jsonl", own[0], own[2], own[3]}, left())
}

func TestPruningTakesFailuresLastAndNamesThem(t *testing.T) {
	own := numbered(ownFormat, 6)
	p, left := stock(t, 100, own...)
	assert.Empty(t, p.Prune(Pruning{400, never, among(own[0], own[2])}))
	assert.Equal(t, []string{own[0], own[2], own[4], own[5]}, left())

	lost := p.Prune(Pruning{300, never, func(path string) bool {
		t.Errorf("%s is read again", path)
		return false
	}})
	assert.Equal(t, []string{filepath.Join(p.Root, recordingsFolder, own[0])}, lost)
	assert.Equal(t, []string{own[2], own[4], own[5]}, left())
}

func TestPruningOfBasesTakesFailuresLast(t *testing.T) {
	bases := numbered(baseFormat, mostBases+1)
	p, left := stock(t, 1, append([]string{"bases/mine.rootline"}, bases...)...)
	assert.Empty(t, p.Prune(Pruning{1000, never, among(bases[0])}))
	assert.Equal(t, append([]string{"bases/mine.rootline", bases[0]}, bases[2:]...), left())

	lost := p.Prune(Pruning{1, never, never})
	assert.Equal(t, []string{filepath.Join(p.Root, recordingsFolder, bases[0])}, lost)
}
