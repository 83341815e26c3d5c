package jvm

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
)

// Notice implements [probes.Probe]. It reports whether a child is a JVM, and marks as missed one that runs the project's code without the
// agent's option. A JVM that has the agent may stay silent, so only its options can tell.
func (p *probe) Notice(child target.Child) bool {
	if child.Name() != "java" {
		return false
	}
	if child.Env == nil || p.folder == nil {
		return true
	}
	args := withArgumentFiles(child)
	options := append([]string{child.Getenv(OptionsVariable), child.Getenv("_JAVA_OPTIONS"), child.Getenv("JDK_JAVA_OPTIONS")}, args...)
	if slices.ContainsFunc(options, func(option string) bool { return strings.Contains(option, p.folder.Path) }) {
		return true
	}
	if code := projectCode(child, args, p.session.Scope.Project); code != "" {
		const why = " was not recorded: it ran without the " + OptionsVariable + " that Rootline set; pass that on, and add to it"
		p.receiver.Expect(child.PID, "java "+code+why, true)
	}
	return true
}

// withArgumentFiles returns a launcher's arguments, with the words of each @file in its place.
func withArgumentFiles(child target.Child) (args []string) {
	for _, arg := range child.Arguments() {
		name, isFile := strings.CutPrefix(arg, "@")
		if info, err := os.Stat(child.Resolve(name)); !isFile || err != nil || !info.Mode().IsRegular() {
			args = append(args, arg)
			continue
		}
		text, _ := os.ReadFile(child.Resolve(name))
		for word := range strings.FieldsSeq(string(text)) {
			args = append(args, strings.Trim(word, `"'`))
		}
	}
	return args
}

var (
	pathOptions   = []string{"-cp", "-classpath", "--class-path", "-p", "--module-path"}
	valuedOptions = []string{"--add-modules", "--add-opens", "--add-exports", "--add-reads", "--patch-module", "--source"}
	// buildTools begin the names of the main classes and jars that have the project on their path and do not run it.
	buildTools = []string{
		"org.gradle.", "org.codehaus.plexus.", "org.apache.maven.wrapper.", "org.jetbrains.kotlin.", "com.sun.tools.", "jdk.",
		"gradle-wrapper.jar", "maven-wrapper.jar",
	}
)

// projectCode returns the jar, source file or main class by which a JVM runs the project's code, or "".
func projectCode(child target.Child, args []string, home *project.Project) string {
	var path, main string
	for i := 0; i < len(args) && main == ""; i++ {
		option, value, joined := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(pathOptions, option) && joined:
			path += ":" + value
		case slices.Contains(pathOptions, option) && i+1 < len(args):
			i++
			path += ":" + args[i]
		case slices.Contains(valuedOptions, args[i]):
			i++
		case !strings.HasPrefix(args[i], "-"):
			main = args[i]
		}
	}
	if main == "" || slices.ContainsFunc(buildTools, func(tool string) bool { return strings.HasPrefix(filepath.Base(main), tool) }) {
		return ""
	}
	if slices.Contains([]string{".jar", ".war", ".java"}, filepath.Ext(main)) {
		if file, own := home.Owns(child.Resolve(main)); own {
			return file
		}
		return ""
	}
	for _, entry := range filepath.SplitList(cmp.Or(strings.TrimPrefix(path, ":"), child.Getenv("CLASSPATH"), ".")) {
		if _, own := home.Owns(child.Resolve(entry)); own {
			return main
		}
	}
	return ""
}
