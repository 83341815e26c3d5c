package python

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
)

const (
	// youngest is the age from which an interpreter is taken to have run its sitecustomize.
	youngest     = 500 * time.Millisecond
	slowestStart = 10 * time.Second
	// Most servers' main threads wake once a second.
	loadPatience = 1500 * time.Millisecond
	// A busy process on standby answers its mailbox within this time.
	standbyPatience = 50 * time.Millisecond
	joinName        = "join.py"
)

var (
	versioned = regexp.MustCompile(`^(?:lib)?python(\d\.\d+[dt]*)(?:\.so[.\d]*)?$`)
	supported = regexp.MustCompile(`^3\.1[0-4]$`)
)

// versionOf returns the version of Python in a process, from the names of its mapped files. It returns "" for a process with no
// interpreter, and "?" if no name gives the version.
func versionOf(found target.Process) string {
	for _, m := range found.Mappings() {
		if match := versioned.FindStringSubmatch(filepath.Base(strings.TrimSuffix(m.Pathname, target.Deleted))); match != nil {
			return match[1]
		}
	}
	if interpreterName.MatchString(filepath.Base(found.Path)) {
		return "?"
	}
	return ""
}

var standbyFolder = regexp.MustCompile(`^PYTHONPATH=.*/(python-[0-9a-f]{12}|\.rootline/python)\b`)

// wasStartedOnStandby reports whether a process has the standby probe on its PYTHONPATH.
func wasStartedOnStandby(found target.Process) bool {
	variables, _ := found.About().Environ()
	return slices.ContainsFunc(variables, standbyFolder.MatchString)
}

// Examine implements [probes.Runtime].
func (Runtime) Examine(found target.Process) *probes.Finding {
	f := &probes.Finding{Version: versionOf(found)}
	if f.Version == "" {
		return nil
	}
	standsBy, err := inside.StandsBy(found)
	switch {
	case err != nil:
		f.Problem = err
	case standsBy:
		f.Way = probes.OnStandby
	case found.Age() < youngest, found.Age() < slowestStart && wasStartedOnStandby(found):
		f.Problem = probes.ErrStarting
	case f.Version == "3.14" || f.Version == "?":
		r, err := openRemote(found)
		if f.Way, f.Problem = "remote exec", err; err == nil {
			r.memory.Close()
		} else if errors.Is(err, probes.ErrStarting) && f.Version == "?" {
			f.Problem = errors.New("it is not CPython 3.14; " + probes.StandbyFix)
		}
	case supported.MatchString(f.Version):
		f.Problem = fmt.Errorf("before 3.14 Python takes a probe only at its start; %s", probes.StandbyFix)
	default:
		f.Problem = errors.New(knownBuilds)
	}
	return f
}

// Join implements [probes.Probe].
func (p *probe) Join(found target.Process) error {
	if p.receiver.Adopt(found) {
		return nil
	}
	if f := (Runtime{}).Examine(found); f == nil || f.Problem != nil {
		return f.Refusal()
	}
	settings := p.settings(found.Container)
	if folder := found.WorkingFolder(); len(folder) > 1 && found.Container == nil {
		settings = settings.With("root", folder)
	}
	err := p.receiver.Attach(found, inside.AttachMethod{
		Settings: settings, Install: installWhole, StandbyWait: standbyPatience, LoadWait: loadPatience,
		Load: func(folder *target.Folder) (func(), error) {
			r, err := openRemote(found)
			if err != nil {
				return nil, err
			}
			script := folder.Join(joinName)
			// Python does not tell such a script where it is.
			if err = folder.Put(joinName, fmt.Appendf(nil, "__file__ = %q\n%s", script, starter)); err == nil {
				err = r.run(script)
			}
			if err != nil {
				return nil, errors.Join(err, r.memory.Close())
			}
			return func() {
				r.withdraw(script)
				r.memory.Close()
			}, nil
		},
	})
	// The probe loads as soon as its main thread has something to do.
	if errors.Is(err, inside.ErrLate) {
		return nil
	}
	return err
}

// Standby implements [probes.Runtime].
func (Runtime) Standby(command *target.Command, home *target.Folder) error {
	folder, err := home.Sub("python-" + probes.Digest(site, library))
	if err != nil {
		return err
	}
	defer folder.Close()
	addToPythonPath(command, folder)
	return installWhole(folder)
}
