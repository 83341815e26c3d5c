// Package gocommand reads the go command's arguments and flags as it does.
package gocommand

import (
	"go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Command is a `go test` or `go run` whose executable is thrown away afterwards.
type Command struct {
	Verb string
	// Folder is what -C gave.
	Folder string
	// The command line has three parts. The go command reads its flags from the middle one.
	Before, Flags, After []string
}

var (
	keepsExecutable = regexp.MustCompile(`^--?[co](=|$)`)
	takesValue      = regexp.MustCompile(`^--?(C|p|asmflags|buildmode|compiler|covermode|coverpkg|exec|gccgoflags|gcflags|` +
		`installsuffix|ldflags|mod|modfile|overlay|pgo|pkgdir|tags|toolexec)$`)
)

// Parse splits the command line of a `go test` or `go run` around its flags. It returns nil for any other command, and if -c or -o keeps
// the executable.
func Parse(line []string) *Command {
	if len(line) == 0 || filepath.Base(line[0]) != "go" {
		return nil
	}
	c := new(Command)
	args := line[1:]
	for len(args) > 0 {
		if folder, ok := strings.CutPrefix(args[0], "-C="); ok {
			c.Folder, args = folder, args[1:]
		} else if args[0] == "-C" && len(args) > 1 {
			c.Folder, args = args[1], args[2:]
		} else if c.Verb == "" {
			c.Verb, args = args[0], args[1:]
		} else {
			break
		}
	}
	end := 0
	for ; end < len(args) && args[end] != "-args" && args[end] != "--"; end++ {
		if takesValue.MatchString(args[end]) && end+1 < len(args) {
			end++
		} else if c.Verb == "run" && !strings.HasPrefix(args[end], "-") {
			break
		}
	}
	c.Before, c.Flags, c.After = line[:len(line)-len(args)], args[:end], args[end:]
	if c.Verb != "test" && c.Verb != "run" || slices.ContainsFunc(c.Flags, keepsExecutable.MatchString) {
		return nil
	}
	return c
}

var testFlagTakesValue = regexp.MustCompile(`^--?(test\.)?(count|coverprofile|cpu|list|parallel|run|shuffle|skip|timeout|vet)$`)

// testedFolders returns the relative patterns, such as ./store or ./..., of the packages that a `go test` may run. It returns nil if
// an argument may name packages in another way, such as by their import path.
func (c *Command) testedFolders() (patterns []string) {
	for i := 0; i < len(c.Flags); i++ {
		switch arg := c.Flags[i]; {
		case takesValue.MatchString(arg) || testFlagTakesValue.MatchString(arg):
			i++
		case strings.HasPrefix(arg, "-"):
		case build.IsLocalImport(arg) && !strings.Contains(strings.TrimSuffix(arg, "/..."), "...") && !strings.HasSuffix(arg, ".go"):
			patterns = append(patterns, arg)
		default:
			return nil
		}
	}
	// A path may be the value of a flag of the test's own, which leaves the current folder as the package.
	return append(patterns, ".")
}

var word = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// Split splits GOFLAGS, or the value of -toolexec.
func Split(flags string) []string {
	var words []string
	for _, match := range word.FindAllStringSubmatch(flags, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}

// Join undoes [Split].
func Join(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		switch {
		case !strings.ContainsAny(word, " \t\n"):
		case strings.Contains(word, "'"):
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + word + "'"
		}
	}
	return strings.Join(quoted, " ")
}
