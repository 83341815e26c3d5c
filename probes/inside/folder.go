package inside

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

const (
	// missedFolder has a file for each process that could not load the probe, with the reason.
	missedFolder = "missed"
	settingsName = "settings"
	// PlanName is the name of the file of settings that says which tests to run again.
	PlanName = "plan"
)

// Settings are a probe's configuration as it is written to a file: names and values, each ended by a zero byte.
type Settings []byte

// NewSettings returns settings that hold the scope and any forced changes. The roots are the project's folders as the process sees them.
func NewSettings(scope *project.Scope, roots []string, forced []probes.Force) Settings {
	s := Settings{}.With("root", roots...).With("include", scope.Include...).With("exclude", scope.Exclude...)
	for _, force := range forced {
		s = s.With("force", force.Order())
	}
	return s
}

// ForExperiments adds the settings that experiments need. They are only for a probe outside any container.
func (s Settings) ForExperiments(session probes.Session) Settings {
	for file, lines := range session.Survey {
		s = s.With("survey", file+"\n"+strings.Trim(fmt.Sprint(lines), "[]"))
	}
	return s.With("launches", session.Launches)
}

// WithTests adds the [probes.TestKey] of each test.
func (s Settings) WithTests(tests []*trace.Scenario) Settings {
	for _, test := range tests {
		s = s.With("test", probes.TestKey(test))
	}
	return s
}

// With adds each value that is not empty.
func (s Settings) With(name string, values ...string) Settings {
	for _, value := range values {
		if value != "" {
			s = append(s, name+"\x00"+value+"\x00"...)
		}
	}
	return s
}

// Write puts the settings into a folder with no liveness lock, for a probe that starts a collector of its own.
func (s Settings) Write(folder *target.Folder) error { return folder.Put(settingsName, s) }

// A livenessLock is a flock on a folder's settings, held for as long as the receiver runs. A probe tries the lock to learn whether
// the collector has died: Python's at each full batch, and the JVM's 20 times a second.
type livenessLock struct {
	folder *target.Folder
	file   *os.File
}

// Publish writes settings where a probe looks for them, and takes the liveness lock. They are removed when the receiver closes, so
// the folder must stay open until then.
func (r *Receiver) Publish(folder *target.Folder, settings Settings) error {
	const draft = settingsName + ".new"
	if err := errors.Join(folder.MkdirAll(missedFolder, 0o700), folder.Put(draft, settings)); err != nil {
		return fmt.Errorf("cannot write the probe's settings: %w", err)
	}
	file, err := folder.OpenFile(draft, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.livenessLocks = append(r.livenessLocks, livenessLock{folder, file})
	return errors.Join(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), folder.Rename(draft, settingsName))
}

// Share adds a probe's folder and the spool to the folders that a sandbox must leave to a command.
func (r *Receiver) Share(command *target.Command, folder *target.Folder) {
	if command.Shared = append(command.Shared, folder.Path); r.spool != "" {
		command.Shared = append(command.Shared, r.spool)
	}
}

// FolderIn returns a runtime's folder in a container. The first call for a container makes the folder, and calls install to fill it.
func (r *Receiver) FolderIn(container *target.Container, runtime string, install func(*target.Folder) error) (*target.Folder, error) {
	if folder, made := r.installed.Load(container); made {
		return folder.(*target.Folder), nil
	}
	folder, err := container.Folder.Sub(runtime)
	if err != nil {
		return nil, err
	}
	if err := install(folder); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	r.installed.Store(container, folder)
	return folder, nil
}

// releaseLivenessLocks releases the locks, removes the settings, and collects the reasons that failed probes have left beside them. It
// also closes the runtime's folders in containers.
func (r *Receiver) releaseLivenessLocks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.livenessLocks {
		l.file.Close()
		// A container that has stopped has taken the folder with it.
		_ = l.folder.Remove(settingsName)
		for pid, reason := range missedIn(l.folder) {
			r.missed[pid] = reason
		}
	}
	for _, folder := range r.installed.Range {
		folder.(*target.Folder).Close()
	}
}

// TellOuter tells an enclosing run of Rootline, given its folder, that this run's probes take the place of its own.
func TellOuter(folder string) {
	file, err := os.OpenFile(filepath.Join(folder, missedFolder, strconv.Itoa(os.Getpid())), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	// That run may have ended.
	if err == nil {
		_, _ = file.WriteString("the command ran Rootline itself, and the programs beneath that may be only in its recording")
		file.Close()
	}
}

// Missed returns why processes could not load the probe, by the ID that each knows itself by. It is for after Close.
func (r *Receiver) Missed() map[int]string { return r.missed }

// missedIn returns the reasons that probes have left in a folder for failing to load, by process ID.
func missedIn(folder *target.Folder) map[int]string {
	reasons := map[int]string{}
	list, err := folder.OpenFile(missedFolder, unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer list.Close()
	entries, _ := list.ReadDir(0)
	for _, entry := range entries {
		if pid, _ := strconv.Atoi(entry.Name()); entry.Type()&fs.ModeType == 0 {
			reasons[pid] = string(probes.ReadSource(target.Regular(folder.OpenFile(filepath.Join(missedFolder, entry.Name()), unix.O_PATH, 0))))
		}
	}
	return reasons
}
