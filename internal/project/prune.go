package project

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Rootline's folder keeps so many of its own recordings, and so many of other revisions.
const (
	mostRecordings = 50
	mostBases      = 6
	// leastRecordings stay whatever their size, so that the newest can be compared with the one before.
	leastRecordings = 2
)

// failuresName is the file that lists the recordings which pruning has found a failure in. It spares each run from reading them all.
const failuresName = "failures.cache"

// These match what [Project.NewRecording] and [Project.BaseRecording] return. A recording that the user has named is theirs.
var (
	ownName  = regexp.MustCompile(`^\d{8}-\d{6}-\d+\.rootline$`)
	baseName = regexp.MustCompile(`^[0-9a-f]{10}(-again)?(-\d+)?\.rootline$`)
)

// Pruning says what [Project.Prune] keeps.
type Pruning struct {
	// Size bounds the bytes of recordings and pages.
	Size int64
	// InUse reports whether a recording is being written, and HasFailure whether something failed in it.
	InUse, HasFailure func(path string) bool
}

// A pruner holds the state of one [Project.Prune]: which recordings are known to have a failure, and which of those it removed.
type pruner struct {
	Pruning
	// cached has the lines of the cache as it was read, and failures those of the recordings that stay.
	cached, failures []string
	// lost has the paths of the removed recordings that had a failure.
	lost []string
}

// Prune removes recordings, with their pages, until the rest are few enough and within a size. It takes the oldest that have no failure,
// and only then the oldest that have one, whose paths it returns. It leaves those that are in use, and whatever it cannot remove.
func (p *Project) Prune(how Pruning) (withFailures []string) {
	folder := filepath.Join(p.Root, recordingsFolder)
	cache := filepath.Join(folder, failuresName)
	state := &pruner{Pruning: how}
	// A checkout can bring a link to any file. Without the cache, the recordings are read.
	if info, err := os.Lstat(cache); err == nil && info.Mode().IsRegular() {
		text, _ := os.ReadFile(cache)
		state.cached = strings.Fields(string(text))
	}
	room := state.prune(folder, ownName, mostRecordings, how.Size)
	state.prune(filepath.Join(folder, basesFolder), baseName, mostBases, room)
	if !slices.Equal(state.failures, state.cached) {
		_ = replaceFile(cache, []byte(strings.Join(state.failures, "\n")))
	}
	return state.lost
}

// A storedRecording is a recording that may be removed. Its size includes its page's.
type storedRecording struct {
	path, page string
	size       int64
	// key is its line in the cache.
	key string
}

// prune removes from one folder the oldest recordings whose names match own, those without a failure first, until at most most remain and
// they fit in room bytes. It returns the room that is left.
func (p *pruner) prune(folder string, own *regexp.Regexp, most int, room int64) int64 {
	all, _ := recordingsIn(folder)
	var idle []storedRecording
	for _, info := range all {
		if !own.MatchString(info.Name()) || !info.Mode().IsRegular() {
			continue
		}
		path := filepath.Join(folder, info.Name())
		page := strings.TrimSuffix(path, extension) + ".html"
		size := info.Size() + sizeOf(os.Lstat(page))
		if room -= size; !p.InUse(path) {
			idle = append(idle, storedRecording{path, page, size, fmt.Sprintf("%s:%d", info.Name(), info.Size())})
		}
	}
	count := len(idle)
	isOver := func() bool { return count > most || room < 0 }
	remove := func(s storedRecording) bool {
		// Another run may have removed it just now.
		err := os.Remove(s.path)
		os.Remove(s.page)
		count, room = count-1, room+s.size
		return err == nil
	}
	var failed []storedRecording
	for _, s := range slices.Backward(idle[min(leastRecordings, len(idle)):]) {
		switch {
		case slices.Contains(p.cached, s.key), isOver() && p.HasFailure(s.path):
			failed = append(failed, s)
		case isOver():
			remove(s)
		}
	}
	for _, s := range failed {
		if !isOver() {
			p.failures = append(p.failures, s.key)
		} else if remove(s) {
			p.lost = append(p.lost, s.path)
		}
	}
	return room
}

// sizeOf returns the size from the results of a stat call, or 0 if that failed.
func sizeOf(info fs.FileInfo, err error) int64 {
	if err != nil {
		return 0
	}
	return info.Size()
}
