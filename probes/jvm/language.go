package jvm

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

var (
	_ probes.CollectorStarter = Runtime{}
	_ probes.ForkServer       = Runtime{}
	_ probes.Locator          = Runtime{}
)

// Language implements [probes.Runtime].
func (Runtime) Language() *probes.Language { return &language }

var language = probes.Language{
	Syntax: project.Syntax{
		Extension: ".java", Outline: outline, CanOutline: project.IsText, Normalize: normalize, Packages: classOfFile,
		TestName: func(base string) project.TestName { return project.TestName{Likely: testFileName.MatchString(base)} },
	},
	OtherExtensions: []string{".kt", ".groovy", ".scala"},
	Tests: probes.TestRunners{
		Command: `mvnw? (\S+ )*(test|verify|package|install)|gradlew? (\S+ )*(\S*:)?(\w*[tT]est|check|build)`,
		Failed:  `.* FAILED$|.*Tests run: .*(Failures|Errors): [1-9]|.*There (are|were) (test failures|failing tests)`,
		NotRun:  `COMPILATION ERROR|Compilation failed`,
	},
	BaseVariables: baseVariables, InstalledInto: installedIntoMaven, IsCompiledFrom: isConstructorOf,
}

var (
	testFileName  = regexp.MustCompile(`^Test|(Tests?|IT)\.java$`)
	packageClause = regexp.MustCompile(`(?m)^\s*package\s+([\pL\w.]+)\s*;`)
)

// classOfFile returns the full name of the class that a function's file is named for.
func classOfFile(home *project.Project, d project.Declared) (packages []string, _ string) {
	class := strings.TrimSuffix(path.Base(d.File), path.Ext(d.File))
	// A file that cannot be read has no functions.
	source, _ := os.ReadFile(filepath.Join(home.Root, d.File))
	if match := packageClause.FindSubmatch(source); match != nil {
		class = string(match[1]) + "." + class
	}
	return []string{class}, ""
}

// baseVariables turns off Gradle's daemon, which would publish from outside the overlay, or keep the overlay for later builds.
func baseVariables(_ context.Context, base probes.Base) []string {
	if !base.HasOverlay {
		return nil
	}
	return []string{"GRADLE_OPTS=" + os.Getenv("GRADLE_OPTS") + " -Dorg.gradle.daemon=false"}
}

// installedIntoMaven returns Maven's local repository if the base's run installed a project there, or "". The repository is large,
// so it is searched only if the working tree's run had a JVM.
func installedIntoMaven(base probes.Base) string {
	if !slices.ContainsFunc(base.WorkingTree.Processes, func(p *trace.Process) bool { return p.Runtime == Runtime{}.Name() }) {
		return ""
	}
	return base.Installations.InstalledIntoMaven(base.Start)
}

// isConstructorOf reports whether a recorded function is the constructor that a declaration defines. It compares ranges of lines, since a
// compiled constructor may begin at the initializer of a field.
func isConstructorOf(f *trace.Function, source *trace.Source, d project.Declared) bool {
	last := f.Line
	if source != nil {
		last = source.Line + len(source.Lines) - 1
	}
	return strings.HasSuffix(f.Name, ".<init>") && d.Name == d.Within && f.Line <= d.Last && d.First <= last
}
