package project

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A TestFile is a test, a helper of tests or test data that the working tree has added, edited or removed.
type TestFile struct {
	// Name is its path from the root.
	Name string
	// Source is false for data.
	Source  bool
	Removed bool
	// OnlyNamed says that only its name suggests a test. It may be the program's own code, as ab_test.py may.
	OnlyNamed bool
	// DeclaresTests is as in [TestName].
	DeclaresTests bool
}

var (
	testFolder = regexp.MustCompile(`(^|/)(testdata|test_data|testutils?|testhelpers?|__snapshots__|src/(test|it|\w+Test|testFixtures))/`)
	// A library's own code may be in a folder of such a name, as django/test is.
	likelyTestFolder = regexp.MustCompile(`^(unit_?|integration_?)?(tests?|testing)$`)
)

// LooksLikeTest reports whether the name of a file, or of a folder above it, suggests test code.
func (all Syntaxes) LooksLikeTest(name string) bool {
	return all.testName(name).Likely || testFolder.MatchString(name) ||
		slices.ContainsFunc(strings.Split(path.Dir(name), "/"), likelyTestFolder.MatchString)
}

// StageTests returns the test files that differ between the worktree and the working tree, and keeps a copy of the working tree's
// for [Worktree.CarryTests]. A change to comments alone does not count.
func (w *Worktree) StageTests(ctx context.Context) (files []TestFile, _ error) {
	names, err := w.home.changedFiles(ctx, w.commit)
	if err != nil {
		return nil, err
	}
	holdsTests := w.home.foldersWithTests(ctx, w.syntaxes)
	for _, name := range names {
		syntax, named := w.syntaxes.Of(name), w.syntaxes.testName(name)
		certain := testFolder.MatchString(name) || named.Certain
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			certain = certain || holdsTests[folder]
		}
		if !certain && !named.Likely {
			continue
		}
		from := filepath.Join(w.home.Root, name)
		now, err := os.ReadFile(from)
		removed := errors.Is(err, fs.ErrNotExist)
		// A submodule cannot be read as a file.
		if err != nil && !removed {
			continue
		}
		file := TestFile{Name: name, Source: syntax != nil, Removed: removed, OnlyNamed: !certain, DeclaresTests: named.DeclaresTests}
		old, err := os.ReadFile(filepath.Join(w.Root, name))
		if removed && err != nil || !removed && err == nil &&
			(bytes.Equal(old, now) || file.Source && !strings.Contains(name, "data/") &&
				syntax.Normalize(string(old)) == syntax.Normalize(string(now))) {
			continue
		}
		if files = append(files, file); !removed {
			if err := copyInto(w.siblingPath("tests"), name, from); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// foldersWithTests returns the folders that are named for tests and have some.
func (p *Project) foldersWithTests(ctx context.Context, syntaxes Syntaxes) map[string]bool {
	folders := map[string]bool{}
	for _, name := range p.gitNames(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard") {
		// Only the nearest counts, so that numpy/testing/tests does not make tests of all that is in numpy/testing.
		for folder := path.Dir(name); folder != "." && syntaxes.testName(name).Likely && !strings.HasPrefix(path.Base(name), "testcase"); {
			if likelyTestFolder.MatchString(path.Base(folder)) {
				folders[folder] = true
				break
			}
			folder = path.Dir(folder)
		}
	}
	return folders
}

// CarryTests copies some files of [Worktree.StageTests] into the worktree, and deletes those that the working tree has removed.
func (w *Worktree) CarryTests(files []TestFile) error {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if file.Removed {
			err = root.RemoveAll(file.Name)
		} else {
			err = copyInto(w.Root, file.Name, filepath.Join(w.siblingPath("tests"), file.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
