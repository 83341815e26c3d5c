// Package jvm records Java virtual machines from inside.
//
// The command gets a Java agent in JAVA_TOOL_OPTIONS. The agent (agent/) instruments classes as they load, and
// writes batches through a small native library (c/). Package inside takes the events. `make` builds the
// agent's jar with Maven, and a build without it records no JVM. agent/DESIGN.md describes the agent.
package jvm

import (
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// The versions of the JDK that the agent is tested on.
const oldest, newest = 8, 25

var (
	//go:embed all:built
	built embed.FS
	//go:embed native.so
	library []byte
	//go:embed init.gradle
	gradleScript []byte
)

var errNoAgent = probes.Unsupported("this build of Rootline has no JVM agent; install Maven and a JDK, and run `make` again")

// Runtime is the [probes.Runtime] for HotSpot JVMs.
type Runtime struct{}

// Name implements [probes.Runtime].
func (Runtime) Name() string { return "jvm" }

// Runs implements [probes.Runtime].
func (Runtime) Runs(command *target.Command) bool {
	return slices.Contains([]string{"java", "mvn", "mvnw", "gradle", "gradlew"}, filepath.Base(command.Path))
}

// Start implements [probes.Runtime].
func (Runtime) Start(session probes.Session) (probes.Probe, error) {
	p, err := startProbe(session)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Check implements [probes.Runtime].
func (Runtime) Check(probes.Machine) []probes.Check {
	agent := probes.Check{Subject: "agent", Found: "JVMs can be recorded with no privileges"}
	if _, agent.Problem = agentJar(); agent.Problem == nil {
		folder, err := target.NewFolder()
		if agent.Problem = err; err == nil {
			agent.Problem = folder.Discard()
		}
	}
	return []probes.Check{agent, checkJava()}
}

var javaVersion = regexp.MustCompile(`version "((?:1\.)?(\d+)[^"]*)"`)

// checkJava runs the java on PATH, and reports its version and whether it can be recorded.
func checkJava() probes.Check {
	check := probes.Check{Subject: "java", Optional: true}
	path, _ := exec.LookPath("java")
	output, err := exec.Command(path, "-version").CombinedOutput()
	match := javaVersion.FindSubmatch(output)
	if err != nil || match == nil {
		check.Problem = errors.New("there is no working java on PATH; one that the command finds elsewhere is still recorded")
		return check
	}
	check.Found = "java " + string(match[1])
	if major, _ := strconv.Atoi(string(match[2])); major < oldest || major > newest {
		check.Problem = fmt.Errorf("%s may not be recorded: use JDK %d to %d", check.Found, oldest, newest)
	} else {
		check.Problem = checkRuntime(path)
	}
	return check
}

// Package implements [probes.Runtime]. It returns the full name of the outermost class around a function.
func (Runtime) Package(f *trace.Function) string {
	class := f.Name[:max(strings.LastIndexByte(f.Name, '.'), 0)]
	outermost, _, _ := strings.Cut(class, "$")
	return outermost
}
