package python

import (
	"path"
	"regexp"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

var _ probes.ForkServer = Runtime{}

// Language implements [probes.Runtime].
func (Runtime) Language() *probes.Language { return &language }

var language = probes.Language{
	Syntax: sourceSyntax,
	// A script may have any name.
	TakesAnyFile: true,
	Tests: probes.TestRunners{
		Command: `pytest|py\.test|tox|nox|manage\.py test|` +
			`(python[\d.]* (-\S+ )*|(python[\d.]* (-\S+ )*-m )?coverage run (\S+ )*)(-m (pytest|unittest|tox)|\S*manage\.py test)`,
		Launcher:    `(uv|poetry|pipenv|pdm|hatch) run (-\S+ )*`,
		Failed:      `FAILED |.*\b[1-9]\d* failed\b`,
		NotRun:      `No module named pytest|no tests ran|errors? during collection`,
		SuiteIsFile: true, EmptyFileRunners: []string{"pytest"},
	},
	// With a fixed seed, sets have the same order in each run.
	ReviewVariables: []string{"PYTHONHASHSEED=0"},
	BaseVariables:   baseVariables, InstallablePackages: installablePackages, InstalledAs: installedAs, IsMissingName: isMissingName,
}

var sourceSyntax = project.Syntax{
	Extension: ".py", Outline: outline, CanOutline: project.IsText, Normalize: normalize, Packages: moduleNames,
	TestName: func(base string) project.TestName {
		return project.TestName{
			Likely: testFileName.MatchString(base), Certain: base == "conftest.py", DeclaresTests: strings.HasPrefix(base, "test_"),
		}
	},
}

var testFileName = regexp.MustCompile(`^test|_tests?\.py$|^conftest\.py$`)

// moduleNames returns the names under which a function's file may be imported, and the file's path from its import root.
func moduleNames(home *project.Project, d project.Declared) (names []string, module string) {
	root := importRoot(home, d.File)
	module = strings.TrimPrefix(d.File, root+"/")
	// A namespace package has no __init__.py, so the name may begin in any folder above.
	for ; ; root = path.Dir(root) {
		names = append(names, strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(d.File, ".py"), root+"/"), "/", "."))
		if root == "." {
			return names, module
		}
	}
}

// importRoot returns the first folder above a file that is not a package.
func importRoot(home *project.Project, file string) string {
	root := path.Dir(file)
	for root != "." && home.Has(root, "__init__.py") {
		root = path.Dir(root)
	}
	return root
}

// missingName matches how Python says that code uses a name or a signature which does not exist.
var missingName = regexp.MustCompile(`^(?:\w+\.)*(?:ImportError|ModuleNotFoundError|NameError|FixtureLookupError)\b|` +
	`^AttributeError: .*(?:has no attribute|does not have the attribute)|` +
	`^TypeError: .*(?:keyword argument|positional argument|required keyword-only|takes no arguments)`)

// isMissingName reports whether an error says that code used a name or a signature which does not exist.
func isMissingName(e *trace.Error) bool {
	return missingName.MatchString(e.String()) && !strings.Contains(e.Message, "'NoneType' object")
}
