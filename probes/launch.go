package probes

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/trace"
)

// Launch is how a process that runs tests was started. With it a test runs again without its build tool.
//
// Its probe leaves it in a file that is named for the process's ID: names and values, each ended by a zero byte. All have
// a "path" and a "folder", and an "env" for each variable.
type Launch struct{ values map[string][]string }

// ReadLaunch reads the launch that a process left in a folder. It returns nil if there is none.
func ReadLaunch(folder string, pid int) *Launch {
	text, err := os.ReadFile(filepath.Join(folder, strconv.Itoa(pid)))
	if err != nil {
		return nil
	}
	return &Launch{Pairs(string(text))}
}

// Pairs parses names and values that each end in a zero byte, and returns the values of each name.
func Pairs(text string) map[string][]string {
	values := map[string][]string{}
	for words := strings.Split(text, "\x00"); len(words) > 2; words = words[2:] {
		values[words[0]] = append(values[words[0]], words[1])
	}
	return values
}

// All returns every value that the launch has under a name, such as "env".
func (l *Launch) All(name string) []string { return l.values[name] }

// One returns the first value of a name, or "".
func (l *Launch) One(name string) string { return append(l.values[name], "")[0] }

// Command returns a command with the launch's program, folder and variables, and the given arguments.
func (l *Launch) Command(args ...string) *target.Command {
	return &target.Command{Path: l.One("path"), Args: append([]string{l.One("path")}, args...), Env: l.All("env"), Dir: l.One("folder")}
}

// ForkServer is a [Runtime] that can try one mutation after another without starting the test runner again.
type ForkServer interface {
	// ForkServer returns a command that needs no probe and can run any of the given tests, of which the first is the one that failed.
	//
	// The server reads requests from descriptor 3 and answers on 4. A message is names and values, ended by an empty name. The server
	// says "ready" when it has started, and again before each request. The value of "ready" is "checked" if the server reruns the
	// failed test unchanged to check its own state. A request has a "force", its "function", a "limit" in milliseconds, and each
	// "test". The answer has each test that "passed", and "unreached" if the mutation could have no effect in this process. The server
	// exits when its state can no longer be trusted.
	ForkServer(*Launch, []*trace.Scenario, *target.Folder) (*target.Command, error)
}

// TestKey returns the text by which a probe identifies a test.
func TestKey(test *trace.Scenario) string { return strings.Join(test.Selector, " ") + "\n" + test.Name }
