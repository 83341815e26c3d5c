// Package python records CPython from inside.
//
// The command gets a private folder on its PYTHONPATH, whose sitecustomize loads the probe: a library in C
// that follows calls and reads values (c/), and hooks on libraries in Python (site/_rootline/). Package
// inside takes the events.
package python

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

const libraryPath = "_rootline/native.so"

var (
	//go:embed site/sitecustomize.py site/_rootline/*.py
	site embed.FS
	//go:embed site/_rootline/native.so
	library []byte
	//go:embed site/sitecustomize.py
	starter string
)

// Runtime is CPython.
type Runtime struct{}

// Name implements [probes.Runtime].
func (Runtime) Name() string { return "python" }

var interpreterName = regexp.MustCompile(`^(python|pypy)[\d.]*[dt]*$`)

// Runs implements [probes.Runtime].
func (Runtime) Runs(command *target.Command) bool {
	name := filepath.Base(command.Path)
	return interpreterName.MatchString(name) || name == "pytest"
}

// Start implements [probes.Runtime].
func (Runtime) Start(session probes.Session) (_ probes.Probe, err error) {
	p := &probe{session: session, started: map[int]string{}}
	if p.receiver, err = inside.Start(session, inside.Dialect{Thrown: placeSyntaxError}); err != nil {
		return nil, err
	}
	return p, nil
}

// unpack writes the probe's Python files to a folder, without its native library.
func unpack(folder *target.Folder) error {
	files, err := fs.Sub(site, "site")
	if err == nil {
		err = folder.PutAll(files)
	}
	if err != nil {
		return fmt.Errorf("cannot write the Python probe: %w", err)
	}
	return nil
}

// installWhole writes the probe's Python files and its native library to a folder, and places no BPF probes on the library.
func installWhole(folder *target.Folder) error {
	return errors.Join(unpack(folder), folder.Put(libraryPath, library))
}

// Check implements [probes.Runtime].
func (Runtime) Check(machine probes.Machine) []probes.Check {
	checks := []probes.Check{{Subject: "spool", Found: "Python can be recorded with no privileges"}}
	folder, err := target.NewFolder()
	if checks[0].Problem = err; err != nil {
		return checks
	}
	usdt := probes.Check{Subject: "usdt", Found: "BPF carries Python's events", Optional: true}
	if err := inside.TryBPF(machine.BPF, folder, library); err != nil {
		usdt.Problem = fmt.Errorf("Python's events go through the spool, as %w", err) //nolint:staticcheck // A name.
	}
	checks[0].Problem = errors.Join(unpack(folder), folder.Discard())
	return append(checks, usdt, checkInterpreter())
}

const knownBuilds = "only the ordinary builds of CPython 3.10 to 3.14 can be recorded"

var knownVersion = regexp.MustCompile(`^cpython 3\.1[0-4]\.\S+$`)

// checkInterpreter runs the python3 on PATH, and reports whether its version can be recorded.
func checkInterpreter() probes.Check {
	check := probes.Check{Subject: "python", Optional: true}
	output, err := exec.Command("python3", "-c", "import sys; print(sys.implementation.name, sys.version.split()[0], sys.abiflags)").Output()
	check.Found = strings.TrimSpace(string(output))
	if err != nil {
		check.Problem = errors.New("there is no working python3 on PATH; one that the command finds elsewhere is still recorded")
	} else if !knownVersion.MatchString(check.Found) {
		check.Problem = fmt.Errorf("%s cannot be recorded: use an ordinary build of CPython 3.10 to 3.14", check.Found)
	}
	return check
}

// Package implements [probes.Runtime]. It is the module: the longest start of the name that the file's path ends with.
func (Runtime) Package(f *trace.Function) string {
	path := "." + strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(f.File, ".py"), "/__init__"), "/", ".")
	for end := len(f.Name) - 1; end > 0; end-- {
		if f.Name[end] == '.' && strings.HasSuffix(path, "."+f.Name[:end]) {
			return f.Name[:end]
		}
	}
	module, _, _ := strings.Cut(f.Name, ".")
	return module
}
