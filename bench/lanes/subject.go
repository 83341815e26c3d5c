package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rootline/rootline/bench/cases"
)

// library is the folder for the source of a Go or Java library that has the bug.
const library = "library"

// A subject is a case that is ready for agents. Each stage gets a new copy of its template, always in the shell's folder, which keeps
// the build cache of Go warm. No copy has the key or any history.
type subject struct {
	cases.Case
	shell
	work, template string
	// layout tells an agent where a library's source is.
	layout string
}

// prepareSubject builds the template of a buggy project in the folder work, makes the first copy, and checks that the expected test fails
// there.
func (c *comparison) prepareSubject(ctx context.Context, bug cases.Case, work string) (*subject, error) {
	s := &subject{Case: bug, work: work, template: filepath.Join(work, ".template")}
	s.shell = shell{folder: s.template, patience: c.patience, env: []string{"PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"}}
	program := bug.Folder
	if bug.Package == "" {
		program = bug.App()
	}
	if err := errors.Join(os.CopyFS(s.template, os.DirFS(program)), os.RemoveAll(filepath.Join(s.template, "case.json"))); err != nil {
		return nil, err
	}
	if bug.Package == "" {
		patch := filepath.Join(bug.Folder, "bug.patch")
		if _, err := s.runForLastLine(ctx, "patch", "-p1", "--batch", "--no-backup-if-mismatch", "-i", patch); err != nil {
			return nil, err
		}
	}
	if err := s.usePython(ctx, filepath.Join(c.root, "scripts", "environment")); err != nil {
		return nil, err
	}
	if err := s.vendorLibrary(ctx); err != nil {
		return nil, err
	}
	s.folder = filepath.Join(work, "project")
	if err := s.reset(); err != nil {
		return nil, err
	}
	// Otherwise doing nothing would count as a fix.
	if output, code := s.run(ctx, "", bug.Command...); code != 1 || !strings.Contains(output, bug.Failing) {
		return nil, fmt.Errorf("%s should fail before any fix, but the tests exited with %d:\n%s", bug.Failing, code, elideMiddle(output, 2000))
	}
	return s, nil
}

// usePython puts a virtual environment with the project's requirements first on the PATH. It does nothing without a requirements.txt.
func (s *subject) usePython(ctx context.Context, installer string) error {
	requirements := filepath.Join(s.template, "requirements.txt")
	if _, err := os.Stat(requirements); err != nil {
		return nil
	}
	python, version := "python3", cmp.Or(s.Python, "3.11")
	if own, _ := s.runForLastLine(ctx, python, "-V"); !strings.HasPrefix(own, "Python "+version+".") {
		home, err := s.runForLastLine(ctx, installer, "python"+version)
		if err != nil {
			return err
		}
		python = filepath.Join(home, "bin", "python")
	}
	home, err := s.runForLastLine(ctx, installer, python, requirements)
	s.shell = s.prependPath(filepath.Join(home, "bin"))
	return err
}

// vendorLibrary puts a copy of the faulty library into the project, where an agent can read and change it.
func (s *subject) vendorLibrary(ctx context.Context) error {
	switch {
	case s.Package == "":
		return nil
	case s.Language == "python":
		s.layout = fmt.Sprintf("The project has its own copy of the library %s, in %[1]s/.", s.Package)
		installed, err := s.runForLastLine(ctx, "python", "-c",
			"import sys, importlib.util as u; print(u.find_spec(sys.argv[1]).origin)", s.Package)
		if err != nil {
			return err
		}
		// A wheel keeps the shared libraries of its extensions beside the package.
		for _, ending := range []string{"", ".libs"} {
			from := filepath.Dir(installed) + ending
			if _, err := os.Stat(from); err == nil {
				if err := os.CopyFS(filepath.Join(s.template, s.Package+ending), os.DirFS(from)); err != nil {
					return err
				}
			}
		}
		return filepath.WalkDir(s.template, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "__pycache__" {
				return cmp.Or(os.RemoveAll(path), fs.SkipDir)
			}
			return err
		})
	case s.Language == "go":
		s.layout = fmt.Sprintf("The project builds with its own copy of the library %s, in %s/.", s.Package, library)
		if _, err := s.runForLastLine(ctx, "go", "mod", "download", s.Package); err != nil {
			return err
		}
		installed, err := s.runForLastLine(ctx, "go", "list", "-m", "-f", "{{.Dir}}", s.Package)
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(s.template, library), os.DirFS(installed)); err != nil {
			return err
		}
		_, err = s.runForLastLine(ctx, "go", "mod", "edit", "-replace", s.Package+"=./"+library)
		return err
	case s.Language == "java":
		s.layout = fmt.Sprintf("The source of the library %s is in %s/. Maven does not build it: a file of it takes effect once it is "+
			"copied to the same path under %s/.", s.Package, library, javaSources)
		_, err := s.runForLastLine(ctx, "mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack",
			"-Dartifact="+s.Package+":"+s.Buggy+":jar:sources", "-DoutputDirectory="+library)
		return errors.Join(err, os.RemoveAll(filepath.Join(s.template, "target")))
	}
	return fmt.Errorf("there is no way to copy a library of %q", s.Language)
}

// reset deletes the project's folder, with any changes, and copies the template there again.
func (s *subject) reset() error {
	if err := os.RemoveAll(s.folder); err != nil {
		return err
	}
	return os.CopyFS(s.folder, os.DirFS(s.template))
}

var testPath = regexp.MustCompile(`(^|/)(tests/|src/test/|test_[^/]*\.py$|conftest\.py$)|_test\.go$`)

// hideTests removes the tests from the project.
func (s *subject) hideTests() error {
	return fs.WalkDir(os.DirFS(s.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && testPath.MatchString(name) {
			return os.Remove(filepath.Join(s.folder, name))
		}
		return err
	})
}
