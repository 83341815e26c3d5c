package probes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
)

// An interpreter describes the command line of a runtime that has no probe, so that a note can name the project's code which it ran.
type interpreter struct {
	language string
	name     *regexp.Regexp
	// valued has the options whose value is the next argument, and inline those that give the code to run.
	valued, inline []string
	// runners are installed scripts and subcommands that run the project's code.
	runners []string
}

var interpreters = []interpreter{
	{
		language: "JavaScript", name: regexp.MustCompile(`^(node|nodejs|bun|deno)$`),
		valued:  []string{"-r", "--require", "--import", "--loader"},
		inline:  []string{"-e", "--eval", "-p", "--print", "eval", "-c", "--check"},
		runners: []string{"--test", "test", "jest", "mocha", "_mocha", "vitest", "ava", "tsx", "ts-node"},
	},
	{
		language: "Ruby", name: regexp.MustCompile(`^ruby[\d.]*$`),
		valued: []string{"-I", "-r"}, inline: []string{"-e", "-c"}, runners: []string{"rspec", "rails"},
	},
	{
		language: "Perl", name: regexp.MustCompile(`^perl[\d.]*$`),
		valued: []string{"-I"}, inline: []string{"-e", "-E", "-ne", "-pe", "-le", "-lne", "-lpe", "-nle", "-ple", "-pie", "-ane", "-lane"},
	},
	{
		language: "PHP", name: regexp.MustCompile(`^php[\d.]*$`),
		valued: []string{"-c", "-d"}, inline: []string{"-r", "-l"}, runners: []string{"phpunit", "pest"},
	},
	{language: "Lua", name: regexp.MustCompile(`^lua(jit)?[\d.-]*$`), valued: []string{"-l"}, inline: []string{"-e"}},
	{language: "R", name: regexp.MustCompile(`^Rscript$`), inline: []string{"-e"}},
	{language: "Julia", name: regexp.MustCompile(`^julia$`), inline: []string{"-e"}},
	{language: ".NET", name: regexp.MustCompile(`^dotnet$`), inline: []string{"build", "restore", "publish"}, runners: []string{"test"}},
	// These two get this far only if their probes could not start, as in a build that lacks the JVM's agent.
	{language: "the JVM in this run", name: regexp.MustCompile(`^java$`)},
	{
		language: "Python in this run", name: regexp.MustCompile(`^python[\d.]*$`),
		inline: []string{"-c"}, runners: []string{"pytest", "unittest"},
	},
}

// unsupportedProgram returns the note for a child that runs the project's code in a runtime which has no probe, or "".
func unsupportedProgram(child target.Child, home *project.Project) string {
	const note = "%s was not recorded: Rootline has no probe for %s"
	for _, known := range interpreters {
		if !known.name.MatchString(child.Name()) {
			continue
		}
		if code := known.projectCode(child, home); code != "" {
			return fmt.Sprintf(note, child.Name()+" "+code, known.language)
		}
		return ""
	}
	if path, own := home.Owns(child.Path); own && child.Program != nil && isBuiltFromSource(child, path, home) {
		return fmt.Sprintf(note, path, "native code")
	}
	return ""
}

// projectCode returns the script or the runner by which a child runs the project's code, or "".
func (i interpreter) projectCode(child target.Child, home *project.Project) string {
	_, inProject := home.Owns(child.Folder)
	args := child.Arguments()
	for at := 0; at < len(args); at++ {
		arg := args[at]
		name := strings.TrimSuffix(filepath.Base(arg), filepath.Ext(arg))
		path, own := home.Owns(child.Resolve(arg))
		_, err := os.Stat(child.Resolve(arg))
		switch {
		case slices.Contains(i.inline, arg):
			return ""
		case slices.Contains(i.valued, arg):
			at++
		case own && err == nil:
			return path
		case inProject && slices.Contains(i.runners, name):
			return name
		case err == nil:
			// It runs an installed tool, to which the other arguments belong.
			return ""
		}
	}
	return ""
}

var nativeSource = regexp.MustCompile(`\.(c|cc|cpp|rs|zig)$|^(Cargo\.toml|CMakeLists\.txt|meson\.build)$`)

// isBuiltFromSource reports whether a child is an ELF executable with native source files in a folder above it. That tells a program
// which the project builds from a tool that was only put there.
func isBuiltFromSource(child target.Child, path string, home *project.Project) bool {
	var magic [4]byte
	if _, err := child.Program.ReadAt(magic[:], 0); err != nil || string(magic[:]) != "\x7fELF" {
		return false
	}
	for path != "." {
		path = filepath.Dir(path)
		for _, folder := range []string{path, filepath.Join(path, "src")} {
			entries, _ := os.ReadDir(filepath.Join(home.Root, folder))
			if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return nativeSource.MatchString(entry.Name()) }) {
				return true
			}
		}
	}
	return false
}
