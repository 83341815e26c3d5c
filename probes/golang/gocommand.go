package golang

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/target"
)

const noInlining = "-l"

// A goCommand is a `go test` or `go run` that the user typed, and whose executable is thrown away afterwards.
type goCommand struct {
	verb string
	// folder is what -C gave.
	folder string
	// The command line has three parts. The go command reads its flags from the middle one.
	before, flags, after []string
}

var (
	keepsExecutable = regexp.MustCompile(`^--?[co](=|$)`)
	takesValue      = regexp.MustCompile(`^--?(C|p|asmflags|buildmode|compiler|covermode|coverpkg|exec|gccgoflags|gcflags|` +
		`installsuffix|ldflags|mod|modfile|overlay|pgo|pkgdir|tags|toolexec)$`)
)

// ownGoCommand returns nil for any other command.
func ownGoCommand(command *target.Command) *goCommand {
	if filepath.Base(command.Path) != "go" {
		return nil
	}
	c := new(goCommand)
	args := command.Args[1:]
	for len(args) > 0 {
		if folder, ok := strings.CutPrefix(args[0], "-C="); ok {
			c.folder, args = folder, args[1:]
		} else if args[0] == "-C" && len(args) > 1 {
			c.folder, args = args[1], args[2:]
		} else if c.verb == "" {
			c.verb, args = args[0], args[1:]
		} else {
			break
		}
	}
	end := 0
	for ; end < len(args) && args[end] != "-args" && args[end] != "--"; end++ {
		if takesValue.MatchString(args[end]) && end+1 < len(args) {
			end++
		} else if c.verb == "run" && !strings.HasPrefix(args[end], "-") {
			break
		}
	}
	c.before, c.flags, c.after = command.Args[:len(command.Args)-len(args)], args[:end], args[end:]
	if c.verb != "test" && c.verb != "run" || slices.ContainsFunc(c.flags, keepsExecutable.MatchString) {
		return nil
	}
	return c
}

// rewrite returns the command line with inlining off for some patterns. That goes here rather than in GOFLAGS,
// where it would reach whatever the program itself builds. It overrides the user's stored flags, so those are repeated.
func (c *goCommand) rewrite(stored, uninlined []string) []string {
	// Packing the debug information would only slow the link.
	ours := []string{toolFlag{"ldflags", "", keepSymbols + " -compressdwarf=false"}.String()}
	for _, pattern := range uninlined {
		ours = append(ours, toolFlag{"gcflags", pattern, keepDWARF + " " + noInlining}.String())
	}
	return slices.Concat(c.before, ours, amend(slices.Concat(stored, c.flags), uninlined), c.after)
}

// uninlined returns the package patterns, each with its "=", to compile without inlining. A uprobe
// cannot see an inlined call. But inlining decides what is allocated, so it stays on for
// benchmarks, and for tests that count allocations.
func (p *probe) uninlined(command *target.Command, own *goCommand) []string {
	if slices.ContainsFunc(own.flags, func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "bench") }) {
		return nil
	}
	list := exec.Command(command.Path, "list", "-m", "-f", "{{.Path}}\t{{.Dir}}")
	list.Dir, list.Env = own.folder, command.Env
	// Outside a module, the packages on the command line are all that there is.
	modules, _ := list.Output()

	patterns := []string{""}
	for line := range strings.Lines(string(modules)) {
		module, folder, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if own.verb == "test" && countsAllocations(folder) {
			return nil
		}
		patterns = append(patterns, module+"/...=")
	}
	for _, prefix := range p.session.Scope.Include {
		if probeable(prefix) {
			patterns = append(patterns, prefix+"...=")
		}
	}
	return patterns
}

var allocationCounters = [][]byte{[]byte("AllocsPer"), []byte("AllocedBytesPer"), []byte("ReadMemStats")}

func countsAllocations(module string) bool {
	found := false
	// What cannot be read cannot be compiled either.
	_ = filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != module && (strings.HasPrefix(entry.Name(), ".") ||
			slices.Contains([]string{"vendor", "testdata", "node_modules"}, entry.Name())):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go") && entry.Type().IsRegular():
			source, _ := os.ReadFile(path)
			if found = slices.ContainsFunc(allocationCounters, func(name []byte) bool { return bytes.Contains(source, name) }); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
