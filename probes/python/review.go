package python

import (
	"context"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// requirementFiles matches the files that say which packages to install.
var requirementFiles = []string{
	"*pyproject.toml", "*setup.py", "*setup.cfg", "*.lock", "*requirements*", "*constraints*", "*uv.toml", "*[Mm]akefile", "*.sh",
}

// baseVariables points the installers and the imports of a review's base at its own worktree.
func baseVariables(ctx context.Context, base probes.Base) (variables []string) {
	tree := base.Tree
	if managed := base.Installations.Managed; managed != "" {
		variables = append(variables, "VIRTUAL_ENV="+tree.Translate(ctx, managed))
	}
	sameRequirements := tree.IsUnchanged(ctx, requirementFiles...)
	if sameRequirements && tree.HasUVEnvironment() {
		// The copy has what uv would install, and building the project again may need the network.
		variables = append(variables, "UV_NO_SYNC=1")
	}
	ranPip := slices.ContainsFunc(base.WorkingTree.Processes, func(p *trace.Process) bool { return strings.HasPrefix(p.Program, "pip") })
	if !base.HasOverlay && (!sameRequirements || !ranPip) {
		// The base may need to install what the working tree did not. Pip then refuses, unless it is in a copied environment.
		variables = append(variables, "PIP_REQUIRE_VIRTUALENV=1")
	}
	// Python searches PYTHONPATH before it follows an editable install, which may still lead to the working tree.
	var paths []string
	for _, root := range importedFrom(base.WorkingTree) {
		paths = append(paths, filepath.Join(tree.Root, root))
	}
	if paths == nil {
		return variables
	}
	if own := os.Getenv("PYTHONPATH"); own != "" {
		paths = slices.Insert(paths, 0, tree.Translate(ctx, own))
	}
	return append(variables, "PYTHONPATH="+strings.Join(paths, string(filepath.ListSeparator)))
}

// importedFrom returns the project's folders from which a run imported Python modules. A function's name begins with its module's.
func importedFrom(r *trace.Recording) (roots []string) {
	for _, f := range r.Functions() {
		module, isPython := strings.CutSuffix(f.File, ".py")
		if !isPython || !probes.IsProjectCode(f) || installedAs(f.File) != "" {
			continue
		}
		parts := strings.Split(strings.TrimSuffix(module, "/__init__"), "/")
		for i := range parts {
			if strings.HasPrefix(f.Name, strings.Join(parts[i:], ".")+".") {
				if root := filepath.Join(parts[:i]...); !slices.Contains(roots, root) {
					roots = append(roots, root)
				}
				break
			}
		}
	}
	return roots
}

// installedAs returns the path of a file within site-packages, or "" if it is not there.
func installedAs(file string) string {
	_, name, _ := strings.Cut(file, "-packages/")
	if !strings.HasSuffix(file, "/site-packages/"+name) && !strings.HasSuffix(file, "/dist-packages/"+name) {
		return ""
	}
	return name
}

// installablePackages returns the top-level packages and modules that have changes and belong to a distribution. A tool such as
// tox runs them from a copy in site-packages.
func installablePackages(home *project.Project, changes []project.Change) []string {
	syntaxes, names := project.Syntaxes{&sourceSyntax}, map[string]bool{}
	for _, change := range changes {
		if syntaxes.Of(change.File) == nil || syntaxes.LooksLikeTest(change.File) {
			continue
		}
		root := importRoot(home, change.File)
		if path.Base(root) == "src" || path.Base(root) == "lib" {
			root = path.Dir(root)
		}
		top, _, _ := strings.Cut(strings.TrimSuffix(change.Module, ".py"), "/")
		isDistribution := home.Has(root, "pyproject.toml") || home.Has(root, "setup.py")
		if isDistribution && token.IsIdentifier(top) {
			names[top] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
