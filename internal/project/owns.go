package project

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Owns returns the path from the root of a file or folder that is the project's own, and true. What is installed within
// the checkout is not: a virtual environment, vendored packages, or the contents of a hidden folder.
func (p *Project) Owns(file string) (string, bool) {
	relative, inside := p.Relative(file)
	if resolved, err := filepath.EvalSymlinks(file); !inside && err == nil {
		relative, inside = p.Relative(resolved)
	}
	if !inside {
		return file, false
	}
	for at := relative; at != "."; at = path.Dir(at) {
		name, folder := path.Base(at), filepath.Join(p.Root, at)
		if strings.HasPrefix(name, ".") || slices.Contains(borrowed, name) || exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta") {
			return relative, false
		}
	}
	return relative, true
}
