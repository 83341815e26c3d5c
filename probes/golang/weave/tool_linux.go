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
	// KeepInlining is one that has the functions left alone which the compiler can inline, as it cannot a woven one.
	KeepInlining = "ROOTLINE_GO_INLINING"
)

// Flag returns the value for -toolexec, given the words of the user's own.
func Flag(executable string, users []string) string {
	// Within another run of Rootline, that one's would weave everything a second time.
	if len(users) >= 3 && users[1] == Verb {
		users = users[3:]
	}
	words := slices.Concat([]string{executable, Verb, strconv.Itoa(len(users))}, users)
	return gocommand.Join(words)
}

// Tool takes the arguments that follow [Verb], and runs the tool that they name. Mostly it becomes that.
func Tool(args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil || count < 0 || count+2 > len(args) {
		return errors.New("this command is for the go command to run")
	}
	t := tool{command: args[1 : count+2], args: args[count+2:]}
	switch name := filepath.Base(args[count+1]); {
	case name != "compile" && name != "link", !isWanted():
	case name == "link":
		t.link()
	case slices.Equal(t.args, []string{"-V=full"}):
		return t.identify()
	default:
		if c := newCompilation(expand(t.args), os.Getenv("TOOLEXEC_IMPORTPATH")); Knows(c.flag("-goversion")) && c.paths != nil {
			return t.compile(c)
		}
	}
	return t.become()
}

// A tool is one run of one, through the user's own -toolexec if there is one.
type tool struct{ command, args []string }

// caller returns the go command that has started this process, if that throws its executable away.
func caller() *gocommand.Command {
	parent, err := procfs.NewProc(os.Getppid())
	if err != nil {
		return nil
	}
	args, _ := parent.CmdLine()
	return gocommand.Parse(args)
}

var otherMaps = regexp.MustCompile(`\b(noswissmap|mapsplitgroup)\b`)

func isWanted() bool {
	return cmp.Or(os.Getenv("GOOS"), "linux") == "linux" && cmp.Or(os.Getenv("GOARCH"), "amd64") == "amd64" &&
		!otherMaps.MatchString(os.Getenv("GOEXPERIMENT")) && os.Getenv(Variable) != "" && (os.Getenv(AllBuilds) != "" || caller() != nil)
}

// expand reads the file in which the go command puts arguments that are very long.
func expand(args []string) []string {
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

func (t tool) become() error {
	path, err := exec.LookPath(t.command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, slices.Concat(t.command, t.args), os.Environ())
}

func (t tool) run(args []string) ([]byte, error) {
	return exec.Command(t.command[0], slices.Concat(t.command[1:], args)...).CombinedOutput()
}

// identify gives the compiler another version, so that the cache keeps what is woven apart from the rest.
func (t tool) identify() error {
	line, err := t.run(t.args)
	if words := strings.Fields(string(line)); err != nil || len(words) < 3 || !Knows(words[2]) {
		return t.become()
	}
	_, err = fmt.Printf("%s rootline=%s%s\n", bytes.TrimSpace(line), version(), os.Getenv(KeepInlining))
	return err
}

// link tells a test where the run is. The executable of go run may be cached, and outlast that.
func (t *tool) link() {
	if c := caller(); c != nil && c.Verb == "test" && len(t.args) > 1 {
		t.args = slices.Insert(t.args, 0, "-X=runtime.rlLinkedFolder="+os.Getenv(Variable))
	}
}

// attempt returns what the compiler finds wrong. A mishap, such as a full disk, might not happen again.
func (t tool) attempt(c *compilation, made *change) (problem, mishap error) {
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

// attemptZoomed is as attempt, for a package that has been compiled as it is.
func (t tool) attemptZoomed(c *compilation) (problem, mishap error) {
	made, problem := c.weave()
	if made == nil {
		return problem, nil
	}
	return t.attempt(c, made)
}

// compile falls back on the package as it is, so that the user's own mistakes get the compiler's usual words.
func (t tool) compile(c *compilation) error {
	if os.Getenv(KeepInlining) != "" && !slices.Contains(c.flags, "-l") {
		c.decisions = func() []byte {
			// What does not compile is about to fail again.
			output, _ := t.run(slices.Concat(c.flags, []string{"-m"}, c.paths))
			return output
		}
	}
	var unzoomed *change
	if c.zoomed != nil {
		// To read a variable is to use it, which would let an unused one compile.
		if _, err := t.run(t.args); err != nil {
			return t.become()
		}
		problem, mishap := t.attemptZoomed(c)
		if problem == nil {
			return mishap
		}
		c.zoomed = nil
		unzoomed, _ = c.confession(trace.Limit, "has no steps, as it could not be built with --zoom", problem.Error())
	}
	made, problem := c.weave()
	if made != nil {
		if unzoomed != nil {
			maps.Copy(made.added, unzoomed.added)
		}
		var mishap error
		// What is built after a mishap would be cached as if it were woven.
		if problem, mishap = t.attempt(c, made); problem == nil {
			return mishap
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
		if made, err := c.confession(kind, what, problem.Error()); err == nil {
			if problem, mishap := t.attempt(c, made); problem == nil {
				return mishap
			}
		}
	}
	return t.become()
}
