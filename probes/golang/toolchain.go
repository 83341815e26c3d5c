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

// go test and go run leave out the debug information, and go test may answer from its cache
// without running anything. These flags undo that, and change no generated code.
const (
	keepSymbols = "-s=false -w=false"
	keepDWARF   = "-dwarf=true"
	noInlining  = "-l"
)

// Prepare implements [probes.Probe]. It works through GOFLAGS, which also reaches a go
// command below make or a script. The user's own flags come later, and win.
func (p *probe) Prepare(command *target.Command) error {
	flags := []string{"-count=1", "-ldflags=" + keepSymbols, "-gcflags=" + keepDWARF}
	if own := ownGoCommand(command); own != nil {
		// Nobody keeps this executable, and packing its debug information would slow the link.
		flags[1] += " -compressdwarf=false"
		for _, pattern := range p.uninlined(command, own) {
			flags = append(flags, "-gcflags="+pattern+keepDWARF+" "+noInlining)
		}
		amendFlags(own.flags)
	}
	users := splitFlags(goFlags(command))
	amendFlags(users)
	flags = append(flags, users...)
	for i, flag := range flags {
		flags[i] = quoteFlag(flag)
	}
	command.Setenv("GOFLAGS", strings.Join(flags, " "))
	return nil
}

// goFlags returns the GOFLAGS in force, which `go env -w` may have stored in a file.
func goFlags(command *target.Command) string {
	if flags := command.Getenv("GOFLAGS"); flags != "" {
		return flags
	}
	program := "go"
	if filepath.Base(command.Path) == "go" {
		program = command.Path
	}
	query := exec.Command(program, "env", "GOFLAGS")
	query.Env = append(slices.Clone(command.Env), "GOTOOLCHAIN=local")
	// Without a go command there are no flags.
	output, _ := query.Output()
	return string(output)
}

var flagWord = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// splitFlags splits GOFLAGS as the go command does.
func splitFlags(flags string) []string {
	var words []string
	for _, match := range flagWord.FindAllStringSubmatch(flags, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}

func quoteFlag(flag string) string {
	switch {
	case !strings.ContainsAny(flag, " \t\n"):
		return flag
	case strings.Contains(flag, "'"):
		return `"` + flag + `"`
	}
	return "'" + flag + "'"
}

var toolFlags = regexp.MustCompile(`^--?(ld|gc)flags(=|$)`)

// amendFlags adds ours to each -ldflags and -gcflags of the user's, which would replace them.
func amendFlags(args []string) {
	for i := 0; i < len(args); i++ {
		match := toolFlags.FindStringSubmatch(args[i])
		if match == nil {
			continue
		}
		start := len(match[0])
		if match[2] == "" {
			if i, start = i+1, 0; i == len(args) {
				return
			}
		}
		// A package pattern may come first.
		if value := strings.TrimSpace(args[i][start:]); !strings.HasPrefix(value, "-") {
			start += strings.IndexByte(args[i][start:], '=') + 1
		}
		ours := keepDWARF
		if match[1] == "ld" {
			ours = keepSymbols
		}
		args[i] = args[i][:start] + ours + " " + args[i][start:]
	}
}

// A goCommand is a `go test` or `go run` whose executable is thrown away afterwards.
type goCommand struct {
	verb string
	// folder is what -C gave.
	folder string
	// flags is the part of the command's own arguments that the go command reads.
	flags []string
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
	if c.flags = args[:end]; c.verb != "test" && c.verb != "run" || slices.ContainsFunc(c.flags, keepsExecutable.MatchString) {
		return nil
	}
	return c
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
