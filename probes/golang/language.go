package golang

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/trace"
)

var (
	_ probes.TestCacher  = Runtime{}
	_ probes.ToolWrapper = Runtime{}
)

// RunTool implements [probes.ToolWrapper].
func (Runtime) RunTool(args []string) error { return weave.Tool(args) }

// Language implements [probes.Runtime].
func (Runtime) Language() *probes.Language { return &language }

var language = probes.Language{
	Syntax: project.Syntax{
		Extension: ".go", Outline: outline, CanOutline: parses, Normalize: normalize, Packages: packageNames,
		TestName: func(base string) project.TestName {
			isTest := strings.HasSuffix(base, "_test.go")
			return project.TestName{Likely: isTest, Certain: isTest, DeclaresTests: isTest}
		},
	},
	Tests: probes.TestRunners{
		Command: `gotestsum|go test`,
		Failed:  `\s*--- FAIL: |FAIL\s+\S+\s+[\d.]+s$`,
		NotRun:  `\[(build|setup) failed\]`,
	},
	// The compiler numbers a package's functions that are called init.
	IsCompiledFrom: func(f *trace.Function, _ *trace.Source, d project.Declared) bool {
		return d.Name == "init" && strings.Contains(f.Name, ".init.") && d.First <= f.Line && f.Line <= d.Last
	},
}

// packageNames returns the import path of a function's package, after "main" if it is a command.
func packageNames(home *project.Project, d project.Declared) (packages []string, _ string) {
	if own, _, _ := strings.Cut(d.Within, "."); own == "main" {
		packages = append(packages, own)
	}
	for folder := d.File; folder != "."; {
		folder = path.Dir(folder)
		if definition, err := os.ReadFile(filepath.Join(home.Root, folder, "go.mod")); err == nil {
			return append(packages, path.Join(modfile.ModulePath(definition), path.Dir(strings.TrimPrefix(d.File, folder+"/")))), ""
		}
	}
	return packages, ""
}
