package python

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// missedFolder has a file for each process that could not load the probe, named by its ID, with the reason.
const missedFolder = "missed"

// A probe records the Python processes of one run.
type probe struct {
	session  probes.Session
	folder   string
	receiver *inside.Receiver

	// mu guards the fields below.
	mu sync.Mutex
	// started has the interpreters that were seen to start, by process ID.
	started map[int]string
	// isolated is the flag by which the command itself keeps the probe out.
	isolated string
}

func (p *probe) writeSettings() error {
	var text strings.Builder
	set := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				text.WriteString(name + "\x00" + value + "\x00")
			}
		}
	}
	scope := p.session.Scope
	set("root", scope.Roots()...)
	set("include", scope.Include...)
	set("exclude", scope.Exclude...)
	set("spool", p.receiver.Spool())
	for _, force := range p.session.Forced {
		set("force", strings.Join([]string{force.Typed, force.File, force.Line, force.Column, force.Action}, "\n"))
	}
	return os.WriteFile(filepath.Join(p.folder, "settings"), []byte(text.String()), 0o644)
}

// Prepare implements [probes.Probe].
func (p *probe) Prepare(command *target.Command) error {
	// An empty entry would stand for the working folder.
	command.Setenv("PYTHONPATH", strings.TrimSuffix(p.folder+":"+command.Getenv("PYTHONPATH"), ":"))
	if interpreterName.MatchString(filepath.Base(command.Path)) {
		p.isolated = isolatingFlag(command.Args[1:])
	}
	// tox passes on only the variables that it is told to. Its two formats name the same section differently.
	if slices.ContainsFunc(command.Args, func(arg string) bool { return filepath.Base(arg) == "tox" }) {
		const passOn = ";testenv.pass_env+=PYTHONPATH;env_run_base.pass_env+=PYTHONPATH;tool.tox.env_run_base.pass_env+=PYTHONPATH"
		command.Setenv("TOX_OVERRIDE", strings.TrimPrefix(command.Getenv("TOX_OVERRIDE")+passOn, ";"))
	}
	return nil
}

// isolatingFlag returns the option among an interpreter's own that makes it skip sitecustomize, or "".
func isolatingFlag(args []string) string {
	for i := 0; i < len(args) && strings.HasPrefix(args[i], "-") && !strings.HasPrefix(args[i], "--"); i++ {
		at := strings.IndexAny(args[i], "IEScmWX")
		switch {
		case at < 0:
		case strings.ContainsAny(args[i][at:at+1], "IES"):
			return "-" + args[i][at:at+1]
		case strings.ContainsAny(args[i][at:at+1], "cm"):
			return ""
		case at == len(args[i])-1:
			i++
		}
	}
	return ""
}

// Detect implements [probes.Probe].
func (p *probe) Detect(found target.Process) bool {
	return interpreterName.MatchString(filepath.Base(found.Path))
}

// Attach implements [probes.Probe]. The probe loads itself, so this only serves to tell when it did not.
func (p *probe) Attach(found target.Process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started[found.PID] = filepath.Base(found.Path)
}

// Close implements [probes.Probe].
func (p *probe) Close() error {
	err := p.receiver.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	missed, _ := os.ReadDir(filepath.Join(p.folder, missedFolder))
	for _, entry := range missed {
		reason, _ := os.ReadFile(filepath.Join(p.folder, missedFolder, entry.Name()))
		pid, _ := strconv.Atoi(entry.Name())
		if p.receiver.Heard(pid) && strings.Contains(string(reason), "subinterpreter") {
			reason = []byte("code that ran in a subinterpreter was not recorded")
		}
		p.receiver.Tell(trace.Note{Kind: trace.Missed, Text: string(reason)})
		delete(p.started, pid)
	}
	p.tellUnheard()
	told := p.receiver.Told()
	for _, force := range p.session.Forced {
		if !slices.ContainsFunc(told, func(n trace.Note) bool { return n.Kind == trace.Altered && strings.Contains(n.Text, force.Typed) }) {
			p.receiver.Tell(trace.Note{Kind: trace.Altered, Text: "--force " + force.Typed + " did nothing: no Python module of that file ran"})
		}
	}
	return errors.Join(err, os.RemoveAll(p.folder))
}

const unheard = " with -I, -E or -S, or without the PYTHONPATH that Rootline set; add to that, as in PYTHONPATH=src:$PYTHONPATH"

// tellUnheard makes little of a helper that a tool runs in isolation, which many do.
func (p *probe) tellUnheard() {
	if p.isolated != "" {
		p.receiver.Tell(trace.Note{
			Kind: trace.Missed, Text: "Python was not recorded: " + p.isolated + " keeps the probe from loading; leave it out",
		})
		return
	}
	for pid, name := range p.started {
		if !p.receiver.Heard(pid) {
			p.receiver.Tell(trace.Note{Kind: trace.Outside, Text: name + " was not recorded: it ran" + unheard})
		}
	}
	// Nothing has seen which programs started.
	if p.session.Unheld != nil || p.session.Transport == probes.Spool {
		p.receiver.Tell(trace.Note{Kind: trace.Outside, Text: "Python is not recorded where it runs" + unheard})
	}
}
