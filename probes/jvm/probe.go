package jvm

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// OptionsVariable is the variable that every JVM takes options from.
const OptionsVariable = "JAVA_TOOL_OPTIONS"

const libraryName = "native.so"

// A probe records the JVMs of one run.
type probe struct {
	session  probes.Session
	receiver *inside.Receiver
	forced   []probes.Force
	// folder has the settings and the native library for JVMs outside any container.
	folder *target.Folder
	// expected is true if a command is java or a build tool, so that recording no JVM deserves a note.
	expected atomic.Bool
}

// startProbe returns a probe whose receiver is ready for JVMs. It fails if this build has no agent.
func startProbe(session probes.Session) (_ *probe, err error) {
	if _, err := agentJar(); err != nil {
		return nil, err
	}
	p := &probe{session: session, forced: session.ForcedIn(Runtime{}.Name())}
	if p.receiver, err = inside.Start(session, inside.Dialect{Declared: nameParameters, Extents: readExtents}); err != nil {
		return nil, err
	}
	return p, nil
}

// scopeSettings returns the settings that say what the agent should record, and how much of it.
func (p *probe) scopeSettings(container *target.Container) inside.Settings {
	settings := hostSettings(p.session.Scope, p.forced)
	if container != nil {
		roots := p.session.RootsOf(container)
		settings = inside.NewSettings(p.session.Scope, roots, p.forced).With("search", roots...)
		// An image seldom has the source, by which the agent knows the project's classes.
		for name, paths := range p.session.Scope.Sources() {
			if p.session.Runtimes.NameFor(name) == (Runtime{}).Name() {
				settings = settings.With("source", paths...)
			}
		}
	}
	return settings.With("budget", strconv.Itoa(p.session.Budget)).With("zoom", p.session.Zoom.Names()...)
}

// installLibrary makes the probe's folder with the native library, and adds the settings by which the agent reaches this run.
func (p *probe) installLibrary(settings inside.Settings) (_ inside.Settings, err error) {
	if p.folder, err = target.NewFolder(); err != nil {
		return nil, err
	}
	settings = settings.With("library", p.folder.Join(libraryName)).With("spool", p.receiver.Spool())
	return settings, p.receiver.WriteLibrary(p.folder, libraryName, library)
}

// Prepare implements [probes.Probe]. It writes the agent and its settings, and adds the agent to the command's JAVA_TOOL_OPTIONS.
func (p *probe) Prepare(command *target.Command) error {
	if (Runtime{}).Runs(command) {
		p.expected.Store(true)
	}
	if command.Container != nil {
		return p.prepareInContainer(command)
	}
	if err := checkRuntime(command.Path); err != nil && filepath.Base(command.Path) == "java" {
		p.expected.Store(false)
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: err.Error()})
		return nil
	}
	settings, err := p.installLibrary(p.scopeSettings(nil).With("command", strings.Join(command.Args, " ")).ForExperiments(p.session))
	if err != nil {
		return err
	}
	home, err := lastingHome()
	if err != nil {
		home, err = p.folder.Path, writeAgent(p.folder)
	}
	prependOption(command, agentOption(home, p.folder.Path))
	p.receiver.Share(command, p.folder)
	return errors.Join(err, p.receiver.Publish(p.folder, withAgent(settings, home, p.folder.Path)))
}

// prepareInContainer puts the agent into the container in which a command runs.
func (p *probe) prepareInContainer(command *target.Command) error {
	folder, err := p.receiver.FolderIn(command.Container, Runtime{}.Name(), func(folder *target.Folder) error {
		return errors.Join(writeAgent(folder), folder.Put(standbyName, nil), p.receiver.WriteLibrary(folder, libraryName, library))
	})
	if err != nil {
		return err
	}
	settings := withAgent(p.scopeSettings(command.Container), folder.Path, folder.Path).With("library", folder.Join(libraryName))
	// With no command to go by, the agent takes any program for the user's. The command "-" matches no program.
	if !command.Container.Own {
		settings = settings.With("command", "-")
	}
	prependOption(command, agentOption(folder.Path, folder.Path))
	return p.receiver.Publish(folder, settings)
}

var tooOld = regexp.MustCompile(`(?m)^JAVA_VERSION="1\.[0-7]\.`)

// checkRuntime returns the reason why a java command would not start with the agent, or nil.
func checkRuntime(java string) error {
	java, _ = filepath.EvalSymlinks(java)
	release, _ := os.ReadFile(filepath.Join(java, "../../release"))
	return checkRelease(release)
}

// checkRelease returns the reason why the runtime with some release file cannot load the agent, or nil.
func checkRelease(release []byte) error {
	if tooOld.Match(release) {
		return errors.New("this Java runtime cannot be recorded, as it is older than JDK 8")
	}
	for line := range strings.Lines(string(release)) {
		if strings.HasPrefix(line, "MODULES=") && !strings.Contains(line, "java.instrument") {
			return errors.New("this Java runtime cannot be recorded, as it lacks the module java.instrument; add that to jlink's --add-modules")
		}
	}
	return nil
}

// Detect implements [probes.Probe]. It claims no process: the agent loads itself, and a build tool's JVM is meant to stay silent.
func (p *probe) Detect(target.Process) bool { return false }

// Attach implements [probes.Probe].
func (p *probe) Attach(target.Process) {}

// Close implements [probes.Probe]. It stops receiving, adds notes on missed JVMs and unused forced changes, and discards the probe's
// folder.
func (p *probe) Close() error {
	err := p.receiver.Close()
	missed := p.receiver.Missed()
	for _, reason := range missed {
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: reason})
	}
	if p.expected.Load() && len(missed) == 0 && !p.receiver.HeardAny() {
		p.receiver.Tell(trace.Note{
			Kind: trace.Outside,
			Text: "no JVM ran the project's code: the build ran no tests, or it replaces " + OptionsVariable +
				" rather than adding to it, or a security manager forbids the agent's files",
		})
	}
	p.receiver.TellUnforced(p.forced, "no class that was loaded has such a condition or statement there")
	if p.folder != nil {
		err = errors.Join(err, p.folder.Discard())
	}
	return err
}
