package workspace

import (
	"errors"
	"iter"
	"slices"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// mostBaselines bounds the earlier recordings that are read unasked.
const mostBaselines = 30

// Baselines yields the named recordings. If none is named and path is in the project's .rootline folder, it yields the recordings
// before that one. An empty path means the newest. Each recording is closed when the next is asked for.
func Baselines(path string, named []string) (iter.Seq[*trace.Recording], error) {
	for _, name := range named {
		recording, err := Open(name)
		if err != nil {
			return nil, err
		}
		recording.Close()
	}
	if named == nil {
		home, err := project.Find()
		if err != nil {
			return nil, err
		}
		named = home.RecordingsBefore(path)
		named = named[:min(len(named), mostBaselines)]
	}
	return func(yield func(*trace.Recording) bool) {
		for _, name := range named {
			// A recording that is damaged or of a later format is skipped.
			if recording, err := trace.Open(name); err == nil {
				more := recording.Damage != nil || yield(recording)
				recording.Close()
				if !more {
					return
				}
			}
		}
	}, nil
}

// Sides fills in the paths of two recordings to compare. The new one defaults to the project's newest, and the old one
// to the last of the same command before it.
func Sides(old, new string) (string, string, error) {
	if old != "" && new != "" {
		return old, new, nil
	}
	home, err := project.Find()
	if err != nil {
		return "", "", err
	}
	if new, err = home.NewestRecording(); err != nil || old != "" {
		return old, new, err
	}
	recording, err := Open(new)
	if err != nil {
		return "", "", err
	}
	defer recording.Close()
	if old = lastLike(recording.Run, home.RecordingsBefore(new)); old == "" {
		err = errors.New("there is no earlier recording of the newest one's command; record it again, or name two: `rootline diff OLD NEW`")
	}
	return old, new, err
}

// SearchProject calls [project.Project.Search] for the project around the working folder.
func SearchProject(pattern string) (matches string, complete bool) {
	home, err := project.Find()
	if err != nil {
		return "", false
	}
	return home.Search(pattern)
}

// ProjectRoots returns [project.Project.Roots] for the project around the working folder, or nil if that folder is gone.
func ProjectRoots() []string {
	home, err := project.Find()
	if err != nil {
		return nil
	}
	return home.Roots()
}

// lastLike returns the first of some recordings that is a whole, unaltered run of the same command in the same folder, or "".
func lastLike(run trace.Run, paths []string) string {
	for _, path := range paths {
		other, err := trace.Open(path)
		if err != nil {
			continue
		}
		other.Close()
		if other.Run.Folder == run.Folder && sameCommand(other.Run.Command, run.Command) && other.Exit != nil && other.Damage == nil &&
			!slices.ContainsFunc(other.Notes, func(n trace.Note) bool { return n.Kind == trace.Altered }) {
			return path
		}
	}
	return ""
}

// sameCommand reports whether two recorded command lines are equal, apart from their masked secrets.
func sameCommand(a, b []string) bool { return slices.EqualFunc(a, b, trace.SameButSecrets) }

// Earlier holds the recordings that existed before a run, for --compare. The one at the run's own path is held open, since the run
// replaces it.
type Earlier struct {
	replaced *trace.Recording
	paths    []string
}

// FindEarlier notes the recordings that exist now. It must be called before the command is recorded again, to the path out, or to the
// project's folder for "".
func FindEarlier(out string) *Earlier {
	e := new(Earlier)
	// Without a recording there or a working folder, there is merely less to compare with.
	e.replaced, _ = trace.Open(out)
	if home, err := project.Find(); err == nil {
		e.paths = home.Recordings()
	}
	return e
}

// Like returns the last recording of a run's command, which the caller closes, or nil.
func (e *Earlier) Like(run trace.Run) *trace.Recording {
	if e.replaced != nil {
		if e.replaced.Run.Folder == run.Folder && sameCommand(e.replaced.Run.Command, run.Command) {
			return e.replaced
		}
		e.replaced.Close()
	}
	recording, _ := trace.Open(lastLike(run, e.paths))
	return recording
}
