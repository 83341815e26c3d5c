package python

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// A probe records the Python processes of one run.
type probe struct {
	session probes.Session
	// folder is for what runs outside any container.
	folder   *target.Folder
	receiver *inside.Receiver

	// mu guards the fields below.
	mu sync.Mutex
	// started has what to say of each interpreter that was seen to start, if it is not heard of, by process ID.
	started map[int]string
	// isolated is the flag by which the command itself keeps the probe out.
	isolated string
}

// addToPythonPath puts the probe's folder first on a command's PYTHONPATH, so that its interpreters load the probe.
func addToPythonPath(command *target.Command, folder *target.Folder) {
	// An empty entry would stand for the working folder.
	command.Setenv("PYTHONPATH", strings.TrimSuffix(folder.Path+":"+command.Getenv("PYTHONPATH"), ":"))
}

// settings returns the settings for the probes in a container, or with nil for those outside any.
func (p *probe) settings(container *target.Container) inside.Settings {
	settings := inside.NewSettings(p.session.Scope, p.session.RootsOf(container), p.session.ForcedIn(Runtime{}.Name()))
	settings = settings.With("zoom", p.session.Zoom.Names()...)
	switch {
	case container == nil:
		return settings.With("spool", p.receiver.Spool()).ForExperiments(p.session)
	case container.Own:
		// Whatever an image has beside Python and its packages was put there by the user.
		return settings.With("root", "/")
	}
	return settings
}

// folderFor returns a folder that holds the probe's files, in a container or with nil on this machine. It makes and fills the folder if
// need be.
func (p *probe) folderFor(container *target.Container) (_ *target.Folder, err error) {
	install := func(folder *target.Folder) error {
		return errors.Join(unpack(folder), p.receiver.WriteLibrary(folder, libraryPath, library))
	}
	if container != nil {
		return p.receiver.FolderIn(container, Runtime{}.Name(), install)
	}
	if p.folder, err = target.NewFolder(); err != nil {
		return nil, err
	}
	return p.folder, install(p.folder)
}

// Prepare implements [probes.Probe].
func (p *probe) Prepare(command *target.Command) error {
	folder, err := p.folderFor(command.Container)
	if err == nil {
		err = p.receiver.Publish(folder, p.settings(command.Container))
	}
	if err != nil {
		return err
	}
	addToPythonPath(command, folder)
	p.receiver.Share(command, folder)
	p.mu.Lock()
	defer p.mu.Unlock()
	if interpreterName.MatchString(filepath.Base(command.Path)) {
		p.isolated = parseInvocation(command.Args[1:]).isolating
	}
	// tox passes on only the variables that it is told to. Its two formats name the same section differently.
	if slices.ContainsFunc(command.Args, func(arg string) bool { return filepath.Base(arg) == "tox" }) {
		const passOn = ";testenv.pass_env+=PYTHONPATH;env_run_base.pass_env+=PYTHONPATH;tool.tox.env_run_base.pass_env+=PYTHONPATH"
		command.Setenv("TOX_OVERRIDE", strings.TrimPrefix(command.Getenv("TOX_OVERRIDE")+passOn, ";"))
	}
	return nil
}

// Detect implements [probes.Probe].
func (p *probe) Detect(found target.Process) bool {
	return interpreterName.MatchString(filepath.Base(found.Path))
}

// Attach implements [probes.Probe]. The probe loads itself, so this only serves to tell when it did not.
func (p *probe) Attach(found target.Process) {
	// In a container the probe has nowhere to leave a reason.
	match := versioned.FindStringSubmatch(filepath.Base(found.Path))
	if match != nil && found.Container != nil && !supported.MatchString(match[1]) {
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: found.Path + " was not recorded: " + knownBuilds})
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started[found.PID] = filepath.Base(found.Path) + " was not recorded: it ran"
	if found.Container != nil {
		p.started[found.PID] += " as a health check, for another's docker exec,"
	}
}

// Close implements [probes.Probe].
func (p *probe) Close() error {
	err := p.receiver.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	for pid, reason := range p.receiver.Missed() {
		if p.receiver.Heard(pid) && strings.Contains(reason, "subinterpreter") {
			reason = "code that ran in a subinterpreter was not recorded"
		}
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: reason})
		delete(p.started, pid)
	}
	p.tellUnheard()
	p.receiver.TellUnforced(p.session.ForcedIn(Runtime{}.Name()), "no Python module of that file ran")
	if p.folder != nil {
		err = errors.Join(err, p.folder.Discard())
	}
	return err
}

const unheard = " with -I, -E or -S, or without the PYTHONPATH that Rootline set; add to that, as in PYTHONPATH=src:$PYTHONPATH"

// tellUnheard adds notes for the interpreters that never loaded the probe. Only the command itself counts as missed, since many tools
// run a helper in isolation.
func (p *probe) tellUnheard() {
	if p.isolated != "" {
		p.receiver.Tell(trace.Note{
			Kind: trace.Missed, Text: "Python was not recorded: " + p.isolated + " keeps the probe from loading; leave it out",
		})
		return
	}
	for pid, name := range p.started {
		if !p.receiver.Heard(pid) {
			p.receiver.Tell(trace.Note{Kind: trace.Outside, Text: name + unheard})
		}
	}
	// Nothing has seen which programs started.
	if p.folder != nil && (p.session.Unheld != nil || p.session.Transport == probes.Spool) {
		p.receiver.Tell(trace.Note{Kind: trace.Outside, Text: "Python is not recorded where it runs" + unheard})
	}
}
