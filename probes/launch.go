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

// ReadLaunch returns nil if a process has left none.
func ReadLaunch(folder string, pid int) *Launch {
	text, err := os.ReadFile(filepath.Join(folder, strconv.Itoa(pid)))
	if err != nil {
		return nil
	}
	return &Launch{Pairs(string(text))}
}

// Pairs returns the values of each name, given names and values that each end in a zero byte.
func Pairs(text string) map[string][]string {
	values := map[string][]string{}
	for words := strings.Split(text, "\x00"); len(words) > 2; words = words[2:] {
		values[words[0]] = append(values[words[0]], words[1])
	}
	return values
}

// All returns the values of a name.
func (l *Launch) All(name string) []string { return l.values[name] }

// One returns the first, or "".
func (l *Launch) One(name string) string { return append(l.values[name], "")[0] }

// Command returns the launch with other arguments.
func (l *Launch) Command(args ...string) *target.Command {
	return &target.Command{Path: l.One("path"), Args: append([]string{l.One("path")}, args...), Env: l.All("env"), Dir: l.One("folder")}
}

// Host is a [Runtime] that can try one change after another without starting anew.
type ForkServer interface {
	// Host returns a command that needs no probe, and can run any of some tests, of which the first is the one that failed.
	//
	// It reads orders from descriptor 3 and answers on 4, in names and values that an empty name ends. It says "ready" when it has
	// started, and again before each order. An order has a "force", its "function", a "limit" in milliseconds, and each "test". The answer has
	// each that "passed", and "unreached" if the change could have no effect there. It ends when it cannot be trusted.
	// The value of "ready" is "checked" if it runs the failed test with no change to find that out.
	ForkServer(*Launch, []*trace.Scenario, *target.Folder) (*target.Command, error)
}

// TestKey returns what a probe knows a test by.
func TestKey(test *trace.Scenario) string { return strings.Join(test.Selector, " ") + "\n" + test.Name }
