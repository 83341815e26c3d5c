package golang

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/golang/gocommand"
)

// go test and go run leave out the debug information. These flags undo that, and change no generated code.
const (
	keepSymbols = "-s=false -w=false"
	keepDWARF   = "-dwarf=true"
)

// keepSymbolsOf returns the GOFLAGS with which the go commands below a command keep the symbols that uprobes need, given those in force.
// That variable reaches them all, so it gets only what is harmless in an executable that is kept. If the command is itself go test or go
// run, its arguments also switch inlining off.
func (p *probe) keepSymbolsOf(command *target.Command, users []string) []string {
	if own := gocommand.Parse(command.Args); own != nil {
		command.Args = withoutInlining(own, toolFlagsIn(users), p.uninlined(command))
	}
	return append([]string{"-ldflags=" + keepSymbols, "-gcflags=" + keepDWARF}, amendToolFlags(users, nil)...)
}

// answers caches the results of go env, which each of some hundred experiments would otherwise run.
var answers sync.Map

// goSettings returns the version of Go that a command would use, and the GOFLAGS in force, which `go env -w` may have
// stored in a file. Without a go command there are none.
func goSettings(command *target.Command) (version string, flags []string) {
	// There is no asking a container that has yet to start. The official images say it in a variable.
	if command.Container != nil {
		version = command.Getenv("GOLANG_VERSION")
		if version != "" {
			version = "go" + version
		}
		return version, gocommand.Split(command.Getenv("GOFLAGS"))
	}
	query := exec.Command("go", "env", "GOVERSION", "GOFLAGS")
	// For any other command, no toolchain must be downloaded.
	query.Env = append(slices.Clone(command.Env), "GOTOOLCHAIN=local")
	if filepath.Base(command.Path) == "go" {
		query.Path, query.Err, query.Env = command.Path, nil, command.Env
	}
	if own := gocommand.Parse(command.Args); own != nil {
		query.Dir = own.Folder
	}
	key := fmt.Sprintf("%q", append([]string{query.Path, query.Dir}, query.Env...))
	output, asked := answers.Load(key)
	if !asked {
		output, _ = query.Output()
		answers.Store(key, output)
	}
	version, stored, _ := strings.Cut(string(output.([]byte)), "\n")
	return version, gocommand.Split(cmp.Or(command.Getenv("GOFLAGS"), stored))
}

// A toolFlag is one -ldflags, -gcflags or -toolexec. For each package, the last whose pattern matches replaces all before it.
type toolFlag struct {
	name string
	// pattern ends in "=". Without one, the flag is for the packages on the command line.
	pattern, value string
}

func (f toolFlag) String() string { return "-" + f.name + "=" + f.pattern + f.value }

var toolFlagStart = regexp.MustCompile(`^--?((?:ld|gc)flags|toolexec)(=|$)`)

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
	flag.value = strings.TrimSpace(flag.value)
	if !strings.HasPrefix(flag.value, "-") && flag.name != "toolexec" {
		end := strings.IndexByte(flag.value, '=') + 1
		flag.pattern, flag.value = flag.value[:end], flag.value[end:]
	}
	return flag, taken
}

// toolFlagsIn returns the -ldflags, -gcflags and -toolexec among some arguments.
func toolFlagsIn(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !toolFlagStart.MatchString(arg) })
}

// amendToolFlags adds Rootline's flags to each -ldflags and -gcflags among some arguments, which would otherwise replace them. It also
// switches inlining off for some patterns, wherever a flag would switch it back on.
func amendToolFlags(args, uninlined []string) []string {
	var amended []string
	for len(args) > 0 {
		flag, taken := cutToolFlag(args)
		if taken == 0 || flag.name == "toolexec" {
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

// DisableTestCache implements [probes.TestCacher].
func (Runtime) DisableTestCache(command *target.Command) {
	if version, flags := goSettings(command); version != "" {
		command.Setenv("GOFLAGS", gocommand.Join(append([]string{"-count=1"}, flags...)))
	}
}
