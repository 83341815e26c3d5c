package golang

import (
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/rootline/rootline/internal/project"
)

// A module is a Go module's path, with the folder that has its go.mod.
type module struct{ path, folder string }

// appendModule appends the module whose go.mod is in a folder, if there is one.
func appendModule(modules []module, folder string) []module {
	if text, err := os.ReadFile(filepath.Join(folder, "go.mod")); err == nil && modfile.ModulePath(text) != "" {
		return append(modules, module{modfile.ModulePath(text), folder})
	}
	return modules
}

// modulesAround returns the modules that a folder lies within, the innermost first.
func modulesAround(folder string) (modules []module) {
	for ; ; folder = filepath.Dir(folder) {
		modules = appendModule(modules, folder)
		if folder == filepath.Dir(folder) {
			return modules
		}
	}
}

// modulesIn returns the modules of a whole checkout, for a program that was built elsewhere.
func modulesIn(home *project.Project) []module {
	modules := modulesAround(home.Folder)
	for _, file := range home.Sources()["go.mod"] {
		modules = appendModule(modules, filepath.Dir(file))
	}
	return modules
}
