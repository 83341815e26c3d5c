package weave

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/rootline/rootline/probes/golang/gocommand"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/trace"
)

// The minor versions of Go whose runtime and library the probe knows.
const (
	OldestMinor = 25
	NewestMinor = 26
)

// Knows reports whether what a version of Go builds can have the probe.
func Knows(version string) bool {
	minor := gobin.Minor(version)
	return OldestMinor <= minor && minor <= NewestMinor
}

const (
	// Verb is the first argument by which Rootline knows that it is run as a tool.
	Verb = "toolexec"
	// AllBuilds is a variable that has executables woven even if they are kept.
	AllBuilds = "ROOTLINE_GO_BUILDS"
	// MayNeedInlining is a variable that says that the run may measure what inlining decides. Each go command is then looked at.
	MayNeedInlining = "ROOTLINE_GO_INLINING"
)

// Flag returns the value for -toolexec that runs each tool through Rootline, and then through the user's own -toolexec, whose words are
// given.
func Flag(executable string, users []string) string {
	// Within another run of Rootline, that one's would weave everything a second time.
	if len(users) >= 3 && users[1] == Verb {
		users = users[3:]
	}
	words := slices.Concat([]string{executable, Verb, strconv.Itoa(len(users))}, users)
	return gocommand.Join(words)
}

// Tool takes the arguments that follow [Verb], and runs the tool that they name. In most cases the tool replaces this process.
func Tool(args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil || count < 0 || count+2 > len(args) {
		return errors.New("this command is for the go command to run")
	}
	t := tool{command: args[1 : count+2], args: args[count+2:]}
	switch name := filepath.Base(args[count+1]); {
	case name != "compile" && name != "link", !shouldWeave():
	case name == "link":
		t.link()
	case slices.Equal(t.args, []string{"-V=full"}):
		return t.printVersion()
	default:
		c := newCompilation(expandResponseFiles(t.args), os.Getenv("TOOLEXEC_IMPORTPATH"))
		if Knows(c.flag("-goversion")) && c.paths != nil {
			return t.compile(c)
		}
	}
	return t.execTool()
}

// A tool is one run of the compiler, the linker or another tool, through the user's own -toolexec if there is one.
type tool struct{ command, args []string }

// parentGoCommand returns the go command that started this process, if that command throws its executable away.
func parentGoCommand() *gocommand.Command {
	parent, err := procfs.NewProc(os.Getppid())
	if err != nil {
		return nil
	}
	args, _ := parent.CmdLine()
	return gocommand.Parse(args)
}

// keepsInlining reports whether this build leaves inlinable functions alone, since the compiler cannot inline a woven function. It does
// for benchmarks, and for tests that count allocations. Beneath a script, only the go command itself says which tests it runs.
func keepsInlining() bool {
	c := parentGoCommand()
	switch {
	case c != nil && c.RunsBenchmarks():
		return true
	case os.Getenv(MayNeedInlining) == "":
		return false
	case c == nil:
		return true
	}
	// The go command has changed to the folder of its -C by now.
	folder, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", os.Getppid()))
	if err != nil {
		return true
	}
	counts, known := c.TestsCountAllocations(folder)
	return c.Verb == "test" && (counts || !known)
}

var otherMaps = regexp.MustCompile(`\b(noswissmap|mapsplitgroup)\b`)

// shouldWeave reports whether this build gets the probe. It must be within a run of Rootline, for linux/amd64 with the usual maps, and by
// go test or go run unless [AllBuilds] is set.
func shouldWeave() bool {
	return cmp.Or(os.Getenv("GOOS"), "linux") == "linux" && cmp.Or(os.Getenv("GOARCH"), "amd64") == "amd64" &&
		!otherMaps.MatchString(os.Getenv("GOEXPERIMENT")) && os.Getenv(Variable) != "" &&
		(os.Getenv(AllBuilds) != "" || parentGoCommand() != nil)
}

// expandResponseFiles reads the file in which the go command puts arguments that are very long.
func expandResponseFiles(args []string) []string {
	if len(args) != 1 || !strings.HasPrefix(args[0], "@") {
		return args
	}
	text, _ := os.ReadFile(args[0][1:])
	args = strings.Split(strings.TrimSpace(string(text)), "\n")
	for i, arg := range args {
		args[i] = strings.NewReplacer(`\n`, "\n", `\\`, `\`).Replace(arg)
	}
	return args
}

// execTool replaces this process with the tool, run with t.args. It returns only on failure.
func (t tool) execTool() error {
	path, err := exec.LookPath(t.command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, slices.Concat(t.command, t.args), os.Environ())
}

// run runs the tool with some arguments, waits for it, and returns all its output.
func (t tool) run(args []string) ([]byte, error) {
	return exec.Command(t.command[0], slices.Concat(t.command[1:], args)...).CombinedOutput()
}

// printVersion prints the compiler's version with the weaver's added, so that the build cache keeps what is woven apart from the rest.
func (t tool) printVersion() error {
	line, err := t.run(t.args)
	if words := strings.Fields(string(line)); err != nil || len(words) < 3 || !Knows(words[2]) {
		return t.execTool()
	}
	variant := ""
	if keepsInlining() {
		variant = "+inlining"
	}
	_, err = fmt.Printf("%s rootline=%s%s\n", bytes.TrimSpace(line), version(), variant)
	return err
}

// link adds a linker flag that stores the run's folder in a test's executable. The executable of go run gets none, since it may be cached
// and outlast the run.
func (t *tool) link() {
	if c := parentGoCommand(); c != nil && c.Verb == "test" && len(t.args) > 1 {
		t.args = slices.Insert(t.args, 0, "-X=runtime.rlLinkedFolder="+os.Getenv(Variable))
	}
}

// tryCompile compiles the package with a change. problem is what the compiler rejects. transient is a failure, such as a full disk, that
// might not happen again.
func (t tool) tryCompile(c *compilation, made *change) (problem, transient error) {
	args, err := c.arguments(made)
	if err != nil {
		return nil, err
	}
	output, err := t.run(args)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() {
		return errors.New(cmp.Or(string(output), err.Error())), nil
	} else if err == nil {
		_, err = os.Stdout.Write(output)
	}
	return nil, err
}

// tryCompileZoomed is tryCompile with the zoomed functions' steps, for a package that is known to compile as it is.
func (t tool) tryCompileZoomed(c *compilation) (problem, transient error) {
	made, problem := c.weave()
	if made == nil {
		return problem, nil
	}
	return t.tryCompile(c, made)
}

// compile compiles a package with the probe woven in. If that fails it tries without zoom, and then without the probe, and adds a note
// each time. Last it runs the compiler unchanged, so that the user's own mistakes get the compiler's usual words.
func (t tool) compile(c *compilation) error {
	if !slices.Contains(c.flags, "-l") {
		c.findInlinable = func() map[string]bool {
			if !keepsInlining() {
				return nil
			}
			// What does not compile is about to fail again.
			output, _ := t.run(slices.Concat(c.flags, []string{"-m"}, c.paths))
			return inlinable(output)
		}
	}
	var unzoomed *change
	if c.zoomed != nil {
		// To read a variable is to use it, which would let an unused one compile.
		if _, err := t.run(t.args); err != nil {
			return t.execTool()
		}
		problem, transient := t.tryCompileZoomed(c)
		if problem == nil {
			return transient
		}
		c.zoomed = nil
		unzoomed, _ = c.noteAtStart(trace.Limit, "has no steps, as it could not be built with --zoom", problem.Error())
	}
	made, problem := c.weave()
	if made != nil {
		if unzoomed != nil {
			maps.Copy(made.added, unzoomed.added)
		}
		var transient error
		// What is built after a transient failure would be cached as if it were woven.
		problem, transient = t.tryCompile(c, made)
		if problem == nil {
			return transient
		}
	}
	if problem != nil && c.pkg == "runtime" {
		return fmt.Errorf("the probe does not fit this Go's runtime, so record with --uprobes: %w", problem)
	}
	if problem != nil {
		const what = "runs as it is and is not recorded, as it could not be built with the probe"
		// A library with hooks lacks its effects, and any other package its calls.
		kind := trace.Missed
		if hooks[c.pkg] != nil {
			kind = trace.Unrecorded
		}
		if made, err := c.noteAtStart(kind, what, problem.Error()); err == nil {
			if problem, transient := t.tryCompile(c, made); problem == nil {
				return transient
			}
		}
	}
	return t.execTool()
}
