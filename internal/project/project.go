// Package project knows the user's checkout: where it is, which code counts as its own, and
// where its recordings go.
package project

import (
	"os"
	"path/filepath"
	"sync"
)

// Project is the enclosing repository of a folder, or else that folder.
type Project struct {
	// Root and Folder are absolute. Folder is the working folder.
	Root, Folder string
	// resolved is Root without symbolic links, as some tools report it.
	resolved string

	search  sync.Once
	sources map[string][]string
}

// Find returns the project around the working folder.
func Find() (*Project, error) {
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return At(folder), nil
}

// At returns the project around an absolute folder.
func At(folder string) *Project {
	p := &Project{Root: folder, Folder: folder}
	for up := folder; ; up = filepath.Dir(up) {
		if _, err := os.Lstat(filepath.Join(up, ".git")); err == nil {
			p.Root = up
			break
		}
		if up == filepath.Dir(up) {
			break
		}
	}
	// An empty result matches nothing.
	p.resolved, _ = filepath.EvalSymlinks(p.Root)
	return p
}

// Roots returns the root as the user has it, and without symbolic links.
func (p *Project) Roots() []string { return []string{p.Root, p.resolved} }

// Relative returns a path from the root with forward slashes, and true. A path that lies
// outside comes back as it is.
func (p *Project) Relative(path string) (string, bool) {
	for _, root := range p.Roots() {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	return path, false
}

// HasPath reports whether a path is inside the project.
func (p *Project) HasPath(path string) bool {
	_, inside := p.Relative(path)
	return inside
}

// Has reports whether a file or a folder exists, given the elements of its path from the root.
func (p *Project) Has(elements ...string) bool { return exists(p.Root, filepath.Join(elements...)) }
