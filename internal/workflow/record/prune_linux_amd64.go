package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/docker/go-units"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

const keepVariable = "ROOTLINE_KEEP"

// keptSize returns how many bytes of recordings Rootline's folder may hold, or zero for all.
func keptSize() (int64, error) {
	typed := cmp.Or(os.Getenv(keepVariable), "500MB")
	if typed == "all" {
		return 0, nil
	}
	size, err := units.FromHumanSize(typed)
	if err != nil || size <= 0 {
		return 0, fmt.Errorf("%s is %q, and should be a size such as 2GB, or all", keepVariable, typed)
	}
	return size, nil
}

// prune deletes old recordings to keep Rootline's folder within a size, and tells the user of each one with a failure that had to go.
func prune(home *project.Project, size int64, finished string) {
	if size == 0 {
		return
	}
	// This run still has the lock on the recording that it has finished.
	inUse := func(path string) bool { return path != finished && isLocked(path) }
	for _, path := range home.Prune(project.Pruning{Size: size, InUse: inUse, HasFailure: hasFailure}) {
		fmt.Fprintf(os.Stderr, "rootline: pruning removed %s, the recording of a failure; rename one to keep it, or set %s=all\n",
			trace.Printable(path), keepVariable)
	}
}

// hasFailure reports whether the recording at a path shows a failure, and so is pruned last. That is also true of a run that was cut
// short, which may have hung, and of a recording that only a later version can read.
func hasFailure(path string) bool {
	recording, err := trace.Open(path)
	if err != nil {
		return !errors.Is(err, trace.ErrNotRecording) && !errors.Is(err, fs.ErrNotExist)
	}
	defer recording.Close()
	return recording.Exit == nil || recording.Exit.Code != 0 || slices.ContainsFunc(recording.Scenarios, func(s *trace.Scenario) bool {
		return s.Outcome == trace.Failed || len(s.Failures) > 0
	})
}
