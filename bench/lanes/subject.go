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

func (c *comparison) prepare(ctx context.Context, bug cases.Case, work string) (*subject, error) {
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
		if _, err := s.must(ctx, "patch", "-p1", "--batch", "--no-backup-if-mismatch", "-i", patch); err != nil {
			return nil, err
		}
	}
	if err := s.usePython(ctx, filepath.Join(c.root, "scripts", "environment")); err != nil {
		return nil, err
	}
	if err := s.takeLibraryIn(ctx); err != nil {
		return nil, err
	}
	s.folder = filepath.Join(work, "project")
	if err := s.reset(); err != nil {
		return nil, err
	}
	// Otherwise doing nothing would count as a fix.
	if output, code := s.run(ctx, "", bug.Command...); code != 1 || !strings.Contains(output, bug.Failing) {
		return nil, fmt.Errorf("%s should fail before any fix, but the tests exited with %d:\n%s", bug.Failing, code, ends(output, 2000))
	}
	return s, nil
}

func (s *subject) usePython(ctx context.Context, installer string) error {
	requirements := filepath.Join(s.template, "requirements.txt")
	if _, err := os.Stat(requirements); err != nil {
		return nil
	}
	python, version := "python3", cmp.Or(s.Python, "3.11")
	if own, _ := s.must(ctx, python, "-V"); !strings.HasPrefix(own, "Python "+version+".") {
		home, err := s.must(ctx, installer, "python"+version)
		if err != nil {
			return err
		}
		python = filepath.Join(home, "bin", "python")
	}
	home, err := s.must(ctx, installer, python, requirements)
	s.shell = s.first(filepath.Join(home, "bin"))
	return err
}

// takeLibraryIn puts a copy of the faulty library into the project, where an agent can read and change it.
func (s *subject) takeLibraryIn(ctx context.Context) error {
	switch {
	case s.Package == "":
		return nil
	case s.Language == "python":
		s.layout = fmt.Sprintf("The project has its own copy of the library %s, in %[1]s/.", s.Package)
		installed, err := s.must(ctx, "python", "-c", "import sys, importlib.util as u; print(u.find_spec(sys.argv[1]).origin)", s.Package)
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
		if _, err := s.must(ctx, "go", "mod", "download", s.Package); err != nil {
			return err
		}
		installed, err := s.must(ctx, "go", "list", "-m", "-f", "{{.Dir}}", s.Package)
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(s.template, library), os.DirFS(installed)); err != nil {
			return err
		}
		_, err = s.must(ctx, "go", "mod", "edit", "-replace", s.Package+"=./"+library)
		return err
	case s.Language == "java":
		s.layout = fmt.Sprintf("The source of the library %s is in %s/. Maven does not build it: a file of it takes effect once it is "+
			"copied to the same path under %s/.", s.Package, library, javaSources)
		_, err := s.must(ctx, "mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack",
			"-Dartifact="+s.Package+":"+s.Buggy+":jar:sources", "-DoutputDirectory="+library)
		return errors.Join(err, os.RemoveAll(filepath.Join(s.template, "target")))
	}
	return fmt.Errorf("there is no way to copy a library of %q", s.Language)
}

// reset makes the project a new copy of the template.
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
