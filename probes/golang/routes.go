package golang

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/golang/gocommand"
	"github.com/rootline/rootline/probes/golang/weave"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/usdt"
	"github.com/rootline/rootline/trace"
)

// routes is the [probes.Probe] for Go. It records each program of a run by one of two routes: the probe that is woven in at build time,
// or uprobes.
type routes struct {
	session probes.Session
	// outside is the uprobe route. It is nil if uprobes cannot be used, for the reason in blocked.
	outside *probe
	blocked error
	// receiver takes the events of programs that have the probe inside, which find their settings in the folder.
	receiver *inside.Receiver
	folder   *target.Folder
	forced   []probes.Force
}

// startRoutes starts the receiver for woven programs and, if uprobes can be used here, the uprobe route.
func startRoutes(session probes.Session) (r *routes, err error) {
	r = &routes{session: session, blocked: session.Unheld, forced: session.ForcedIn(Runtime{}.Name())}
	if session.Transport == probes.Spool {
		r.blocked = errors.New("uprobes need BPF; use --transport auto or bpf")
	} else if r.blocked == nil {
		r.blocked = supported()
	}
	if r.receiver, err = inside.StartLinked(session, dialect(session)); err != nil {
		return nil, err
	}
	if r.blocked == nil {
		r.outside = startProbe(session)
	}
	return r, nil
}

// Prepare implements [probes.Probe].
func (r *routes) Prepare(command *target.Command) error {
	version, flags := goSettings(command)
	// Below a script there may be a go command that is not on PATH.
	weaves := !r.session.Uprobes && (version == "" || weave.Knows(version))
	folder, self, err := r.folderFor(command.Container)
	if err == nil && command.Container == nil {
		err = r.refusal(command, version, weaves)
	}
	if err != nil {
		return err
	}
	if r.blocked != nil {
		r.receiver.Tell(trace.Note{Kind: trace.Outside, Text: "no prebuilt Go program could be recorded: " + r.blocked.Error()})
	}
	if weaves {
		flags = r.weaveBuildsOf(command, self, flags)
	} else if r.outside != nil {
		flags = r.outside.keepSymbolsOf(command, flags)
	}
	// go test may answer from its cache, and run nothing. The user's own flags come later, and win.
	command.Setenv("GOFLAGS", gocommand.Join(append([]string{"-count=1"}, flags...)))
	// Every run sets this variable, whatever it records.
	if outer := command.Getenv(weave.Variable); outer != "" && command.Container == nil {
		inside.TellOuter(outer)
	}
	command.Setenv(weave.Variable, folder.Path)
	settings := inside.NewSettings(r.session.Scope, nil, r.forced).With("budget", strconv.Itoa(r.session.Budget))
	settings = settings.With("zoom", r.session.Zoom.Names()...)
	if command.Container == nil {
		settings = settings.With("spool", r.receiver.Spool()).With("launches", r.session.Launches)
		r.receiver.Share(command, folder)
		r.listOffers()
	}
	return r.receiver.Publish(folder, settings)
}

// folderFor creates the folder for the woven probe's settings. It also returns the path by which the go command finds Rootline.
func (r *routes) folderFor(container *target.Container) (folder *target.Folder, self string, err error) {
	if container != nil {
		folder, err = r.receiver.FolderIn(container, Runtime{}.Name(), func(*target.Folder) error { return nil })
		return folder, container.Folder.Join(target.SelfName), err
	}
	if r.folder, err = target.NewFolder(); err == nil {
		self, err = os.Executable()
	}
	return r.folder, self, err
}

// refusal returns an error if a command is plainly Go's and cannot be recorded as the options ask, and otherwise nil.
func (r *routes) refusal(command *target.Command, version string, weaves bool) error {
	switch isGo := filepath.Base(command.Path) == "go"; {
	case r.session.Uprobes && r.forced != nil:
		return errors.New("--force cannot change a Go program through uprobes; leave out --uprobes")
	case r.blocked == nil || !(Runtime{}).Runs(command) || isGo && weaves:
		return nil
	case isGo && !r.session.Uprobes:
		return fmt.Errorf("only Go 1.%d to 1.%d is recorded from inside, and this is %s: %w",
			weave.OldestMinor, weave.NewestMinor, version, r.blocked)
	}
	if file, err := os.Open(command.Path); err == nil {
		defer file.Close()
		if _, _, woven := wovenSitesOf(file); woven {
			return nil
		}
	}
	return r.blocked
}

// weaveBuildsOf makes the go commands below a command run their tools through Rootline. It edits the command's variables and arguments,
// and returns the new GOFLAGS, given those in force.
func (r *routes) weaveBuildsOf(command *target.Command, self string, users []string) []string {
	mayNeedInlining, _ := needsInlining(command, r.session.Scope.Project)
	setEnvSwitch(command, weave.MayNeedInlining, mayNeedInlining)
	setEnvSwitch(command, weave.AllBuilds, r.session.WeaveBuilds)
	var ours, patterns []string
	for _, prefix := range r.session.Scope.Include {
		patterns = append(patterns, prefix+"...=")
		ours = append(ours, toolFlag{"gcflags", prefix + "...=", weave.Included}.String())
	}
	zoom := newZoomFlags(r.session.Zoom.Names(), r.session.Scope)
	if own := gocommand.Parse(command.Args); own != nil {
		command.Args = slices.Concat(own.Before, zoom.keep(keepWeaving(own.Flags, self, patterns)), own.After)
	}
	ours = append(ours, keepWeaving(users, self, patterns)...)
	return slices.Concat([]string{"-toolexec=" + weave.Flag(self, nil)}, zoom.begin(), zoom.keep(ours))
}

// setEnvSwitch sets an environment variable to 1 if on is true. Otherwise it clears the value that an enclosing run of Rootline may have
// set.
func setEnvSwitch(command *target.Command, name string, on bool) {
	if on {
		command.Setenv(name, "1")
	} else if command.Getenv(name) != "" {
		command.Setenv(name, "")
	}
}

// keepWeaving adds Rootline's flags to each -toolexec and -gcflags among some arguments, which would otherwise replace them.
func keepWeaving(args []string, self string, included []string) (amended []string) {
	for len(args) > 0 {
		flag, taken := cutToolFlag(args)
		if flag.name == "toolexec" {
			amended = append(amended, "-toolexec="+weave.Flag(self, gocommand.Split(flag.value)))
		} else {
			amended = append(amended, args[:max(taken, 1)]...)
		}
		for _, pattern := range included {
			if flag.name == "gcflags" && (flag.pattern == "all=" || flag.pattern == pattern) {
				amended = append(amended, toolFlag{flag.name, pattern, strings.TrimSpace(flag.value + " " + weave.Included)}.String())
			}
		}
		args = args[max(taken, 1):]
	}
	return amended
}

// Detect implements [probes.Probe]. The toolchain is written in Go too, and is left alone, as is Rootline as its tool.
func (r *routes) Detect(found target.Process) bool {
	if self, err := os.Stat("/proc/self/exe"); err == nil && !found.Named {
		if program, err := found.Program.Stat(); err == nil && os.SameFile(self, program) {
			return false
		}
	}
	build, err := gobin.ReadBuild(found.Program)
	return err == nil && (!strings.HasPrefix(build.Path, "cmd/") || build.Main.Path != "" && build.Main.Path != "cmd")
}

// wovenSitesOf finds the two BPF sites of the woven probe in an executable.
func wovenSitesOf(file io.ReaderAt) (announce, batch usdt.Site, woven bool) {
	// The libraries that parse executables are not proof against every file. Uprobes will say what is wrong with it.
	defer func() { _ = recover() }()
	b, err := gobin.Open(file)
	if err != nil {
		return announce, batch, false
	}
	first, second, mark := b.Lookup(weave.AnnounceSite), b.Lookup(weave.BatchSite), b.FindVariable(weave.SemaphoreMark)
	if first == nil || second == nil || mark == 0 {
		return announce, batch, false
	}
	semaphore := mark + uint64(len(weave.SemaphoreMark))
	return usdt.Site{Instruction: b.Offset(first.Entry), Semaphore: semaphore},
		usdt.Site{Instruction: b.Offset(second.Entry), Semaphore: semaphore}, true
}

// Attach implements [probes.Probe].
func (r *routes) Attach(found target.Process) {
	announce, batch, woven := wovenSitesOf(found.Program)
	if !woven && r.outside != nil {
		r.outside.Attach(found)
	}
	if !woven {
		return
	}
	if found.Container == nil {
		r.receiver.Expect(found.PID, filepath.Base(found.Path)+" was not recorded: it has the probe inside, but ran without "+weave.Variable+
			" or could not reach Rootline", false)
	}
	if err := r.receiver.Watch(found, announce, batch); err != nil && r.receiver.Spool() == "" {
		r.receiver.Tell(trace.Note{Kind: trace.Missed, Text: fmt.Sprintf("%s was not recorded: %v", filepath.Base(found.Path), err)})
	}
}

// Close implements [probes.Probe].
func (r *routes) Close() error {
	outside := make(chan error, 1)
	if r.outside == nil {
		close(outside)
	} else {
		go func() { outside <- r.outside.Close() }()
	}
	err := r.receiver.Close()
	for _, reason := range r.receiver.Missed() {
		r.receiver.Tell(trace.Note{Kind: trace.Missed, Text: reason})
	}
	r.receiver.TellUnforced(r.forced, "no function that go test or go run built and called has such a condition or statement there")
	if r.folder != nil {
		err = errors.Join(err, r.folder.Discard())
	}
	return errors.Join(err, <-outside)
}
