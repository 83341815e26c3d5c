package review

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// languages holds all that a review knows of particular runtimes. The functions in this file put one question to each of them.
var languages = runtimes.All.Languages()

// withReviewVariables puts each language's variables before an environment, so that the user's own settings win.
func withReviewVariables(environment []string) (variables []string) {
	for _, language := range languages {
		variables = append(variables, language.ReviewVariables...)
	}
	return append(variables, environment...)
}

// baseEnvironment returns all the variables of the base's run.
func baseEnvironment(ctx context.Context, base probes.Base) []string {
	variables := withReviewVariables(base.Tree.Environment(ctx))
	for _, language := range languages {
		if language.BaseVariables != nil {
			variables = append(variables, language.BaseVariables(ctx, base)...)
		}
	}
	return variables
}

// installedInto returns a shared folder into which the working tree's run installed something, or "".
func installedInto(base probes.Base) (folder string) {
	for _, language := range languages {
		if folder == "" && language.InstalledInto != nil {
			folder = language.InstalledInto(base)
		}
	}
	return folder
}

// installablePackages returns the packages with changes that a build tool may run from an installed copy.
func installablePackages(home *project.Project, changes []project.Change) (packages []string) {
	for _, language := range languages {
		if language.InstallablePackages != nil {
			packages = append(packages, language.InstallablePackages(home, changes)...)
		}
	}
	return packages
}

// installedAs returns the [project.Change.Module] of a function that ran from an installed copy, or else "".
func installedAs(f *trace.Function) (module string) {
	for _, language := range languages {
		if module == "" && language.InstalledAs != nil {
			module = language.InstalledAs(f.File)
		}
	}
	return module
}

// isCompiledFrom reports whether a recorded function comes from a declaration, though their names or lines differ.
func isCompiledFrom(f *trace.Function, source *trace.Source, d project.Declared) bool {
	return slices.ContainsFunc(languages, func(language *probes.Language) bool {
		return language.Extension == path.Ext(d.File) && language.IsCompiledFrom != nil && language.IsCompiledFrom(f, source, d)
	})
}

// isMissingName reports whether an error says that code used a name or a signature which does not exist.
func isMissingName(e *trace.Error) bool {
	return slices.ContainsFunc(languages, func(language *probes.Language) bool {
		return language.IsMissingName != nil && language.IsMissingName(e)
	})
}

// suiteIsFile reports whether the name of a test's suite is the path of a source file.
func suiteIsFile(suite string) bool {
	return slices.ContainsFunc(languages, func(language *probes.Language) bool {
		return language.Tests.SuiteIsFile && strings.HasSuffix(suite, language.Extension)
	})
}

// takesEmptyTests reports whether a command runs a test runner that accepts an empty file where a test file is named.
func takesEmptyTests(command []string) bool {
	return slices.ContainsFunc(languages, func(language *probes.Language) bool {
		return slices.ContainsFunc(command, func(word string) bool {
			return slices.Contains(language.Tests.EmptyFileRunners, filepath.Base(word))
		})
	})
}

// sourceExtensions returns a regular expression that matches the extension of any language.
func sourceExtensions() string {
	var extensions []string
	for _, language := range languages {
		extensions = append(extensions, regexp.QuoteMeta(language.Extension))
	}
	return strings.Join(extensions, "|")
}
