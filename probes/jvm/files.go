package jvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
)

const (
	// jarName is also in the jar's manifest, which puts it on the boot class path.
	jarName    = "rootline-agent.jar"
	scriptName = "init.gradle"
	// standbyName is the name of a file that makes the agent wait for a collector, if the folder has no settings.
	standbyName = "standby"
)

// agentJar returns the jar that is embedded in this build, or errNoAgent.
func agentJar() ([]byte, error) {
	jar, err := built.ReadFile("built/" + jarName)
	if err != nil {
		return nil, errNoAgent
	}
	return jar, nil
}

// lastingHome writes the agent to a folder that outlasts the run, and returns the folder's path. A JVM refuses to start if its agent is
// missing, and the command may leave something running that starts one later.
func lastingHome() (string, error) {
	home, err := target.LastingFolder(fmt.Sprintf("/tmp/rootline-agent-%d-%s", os.Geteuid(), probes.Digest(built, gradleScript)))
	if err != nil {
		return "", err
	}
	return home.Path, errors.Join(writeAgent(home), home.Close())
}

// writeAgent writes the agent's jar and Gradle's init script.
func writeAgent(home *target.Folder) error {
	jar, err := agentJar()
	if err != nil {
		return err
	}
	return errors.Join(home.Put(jarName, jar), home.Put(scriptName, gradleScript))
}

// installWithLibrary writes the agent and its native library, for a process whose batches are read without BPF.
func installWithLibrary(folder *target.Folder) error {
	return errors.Join(writeAgent(folder), folder.Put(libraryName, library))
}

// prependOption adds an option for a command's JVMs, before the user's own options.
func prependOption(command *target.Command, option string) {
	command.Setenv(OptionsVariable, strings.TrimSpace(option+" "+command.Getenv(OptionsVariable)))
}

// agentOption returns the option that loads the agent, quoted as JAVA_TOOL_OPTIONS takes it.
func agentOption(home, settings string) string {
	text := "-javaagent:" + filepath.Join(home, jarName) + "=" + settings
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\'' }) {
		return `"` + text + `"`
	}
	return text
}

// withAgent adds what the agent passes on to the JVMs that Gradle starts.
func withAgent(settings inside.Settings, home, folder string) inside.Settings {
	return settings.With("option", agentOption(home, folder)).With("script", filepath.Join(home, scriptName))
}

// hostSettings returns the scope and the forced changes, for a JVM outside any container.
func hostSettings(scope *project.Scope, forced []probes.Force) inside.Settings {
	roots := scope.Roots()
	return inside.NewSettings(scope, roots, forced).With("search", roots[len(roots)-1])
}
