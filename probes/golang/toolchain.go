package golang

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/target"
)

// go test and go run leave out the debug information. These flags undo that, and change no generated code.
const (
	keepSymbols = "-s=false -w=false"
	keepDWARF   = "-dwarf=true"
)

// Prepare implements [probes.Probe]. GOFLAGS reaches every go command below this one, so it gets only what
// is harmless in an executable that is kept. The user's own flags come later, and win.
func (p *probe) Prepare(command *target.Command) error {
	users := splitFlags(goFlags(command))
	if own := ownGoCommand(command); own != nil {
		command.Args = own.rewrite(toolFlagsIn(users), p.uninlined(command, own))
	}
	// go test may answer from its cache, and run nothing.
	flags := append([]string{"-count=1", "-ldflags=" + keepSymbols, "-gcflags=" + keepDWARF}, amend(users, nil)...)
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

// A toolFlag is one -ldflags or -gcflags. For each package, the last whose pattern matches replaces all before it.
type toolFlag struct {
	name string
	// pattern ends in "=". Without one, the flag is for the packages on the command line.
	pattern, value string
}

func (f toolFlag) String() string { return "-" + f.name + "=" + f.pattern + f.value }

var toolFlagStart = regexp.MustCompile(`^--?((?:ld|gc)flags)(=|$)`)

// cutToolFlag returns the flag that some arguments begin with, and how many of them it takes, which may be none.
func cutToolFlag(args []string) (toolFlag, int) {
	match := toolFlagStart.FindStringSubmatch(args[0])
	if match == nil || match[2] == "" && len(args) == 1 {
		return toolFlag{}, 0
	}
	flag, taken := toolFlag{name: match[1], value: args[0][len(match[0]):]}, 1
	if match[2] == "" {
		flag.value, taken = args[1], 2
	}
	if flag.value = strings.TrimSpace(flag.value); !strings.HasPrefix(flag.value, "-") {
		end := strings.IndexByte(flag.value, '=') + 1
		flag.pattern, flag.value = flag.value[:end], flag.value[end:]
	}
	return flag, taken
}

func toolFlagsIn(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !toolFlagStart.MatchString(arg) })
}

// amend adds ours to each -ldflags and -gcflags among some arguments, which would otherwise replace them.
// It also switches inlining off for some patterns, wherever a flag would switch it back on.
func amend(args, uninlined []string) []string {
	var amended []string
	for len(args) > 0 {
		flag, taken := cutToolFlag(args)
		if taken == 0 {
			amended, args = append(amended, args[0]), args[1:]
			continue
		}
		args = args[taken:]
		if flag.name == "ldflags" {
			flag.value = strings.TrimSpace(keepSymbols + " " + flag.value)
			amended = append(amended, flag.String())
			continue
		}
		flag.value = strings.TrimSpace(keepDWARF + " " + flag.value)
		amended = append(amended, flag.String())
		for _, pattern := range uninlined {
			if flag.pattern == "all=" || flag.pattern == pattern {
				amended = append(amended, toolFlag{flag.name, pattern, flag.value + " " + noInlining}.String())
			}
		}
	}
	return amended
}
