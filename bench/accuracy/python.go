package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const pythonVersion = "3.11"

// A pythonPackage is a [source] that pip fetches: a pinned requirement, and the paths of the code and of the tests within its source
// distribution.
type pythonPackage struct{ requirement, code, tests string }

// prepare unpacks the source distribution in the workspace, and maps its lines to their functions.
func (p pythonPackage) prepare(ctx context.Context, m *measure, w *workspace) (*checkout, error) {
	here := filepath.Join(m.root, "bench", "accuracy")
	if err := m.usePython(ctx, w, pythonVersion, filepath.Join(here, "requirements.txt")); err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(p.requirement, "==")
	const fetch = `python -m pip download -q --no-deps --no-binary "$1" "$2"; tar xf *.tar.gz --strip-components 1 --no-same-owner`
	if _, err := w.run(ctx, "sh", "-ec", fetch, "sh", name, p.requirement); err != nil {
		return nil, err
	}
	out, err := w.run(ctx, "env", "python", filepath.Join(here, "functions.py"), p.code)
	if err != nil {
		return nil, err
	}
	var last string
	c := &checkout{
		syntax: pythonSyntax,
		test:   []string{"python", "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", p.tests},
		// Python trusts a compiled file if its source has the same size and was written in the same second.
		build: func(_ context.Context, file string) (err error) {
			for _, source := range []string{file, last} {
				compiled, _ := filepath.Glob(w.path(filepath.Join(filepath.Dir(source), "__pycache__", stem(source)+".*")))
				for _, path := range compiled {
					err = errors.Join(err, os.Remove(path))
				}
			}
			last = file
			return err
		},
	}
	return c, json.Unmarshal([]byte(out), &c.functions)
}

// stem returns a file's name without its folder and its extension.
func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }
