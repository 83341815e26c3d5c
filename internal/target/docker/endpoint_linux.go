package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/moby/client"
	"github.com/spf13/pflag"

	"github.com/rootline/rootline/internal/target"
)

const (
	hostVariable    = "DOCKER_HOST"
	contextVariable = "DOCKER_CONTEXT"
	configVariable  = "DOCKER_CONFIG"
	// defaultContext is in no store. It stands for --host, DOCKER_HOST or the usual socket.
	defaultContext = "default"
)

// An endpoint is the engine that a command has chosen.
type endpoint struct {
	host, context string
	// config is the folder of the docker command's settings.
	config string
}

// IsClient reports whether a command is a Docker client, such as docker or docker-compose.
func IsClient(command *target.Command) bool {
	return slices.Contains([]string{"docker", "docker-compose"}, filepath.Base(command.Path))
}

// engineFlags holds the flags by which a docker command chooses its engine.
type engineFlags struct{ host, context, config string }

// cutEngineFlags reads the flags before a subcommand, and returns the command line without --host and --context.
func cutEngineFlags(args []string) (c engineFlags, rest []string) {
	flags := pflag.NewFlagSet("docker", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	flags.StringVarP(&c.host, "host", "H", "", "")
	flags.StringVarP(&c.context, "context", "c", "", "")
	flags.StringVar(&c.config, "config", "", "")
	// The rest are Docker's other flags, and those that docker-compose takes among them.
	for name, letter := range map[string]string{
		"log-level": "l", "tlscacert": "", "tlscert": "", "tlskey": "", "file": "f", "project-name": "p", "project-directory": "",
		"profile": "", "env-file": "", "ansi": "", "progress": "", "parallel": "", "workdir": "",
	} {
		flags.StringP(name, letter, "", "")
	}
	for name, letter := range map[string]string{
		"debug": "D", "tls": "", "tlsverify": "", "version": "v", "help": "h", "verbose": "", "no-ansi": "", "compatibility": "",
		"dry-run": "", "all-resources": "",
	} {
		flags.BoolP(name, letter, false, "")
	}
	rest = args[:1:1]
	err := flags.ParseAll(args[1:], func(flag *pflag.Flag, value string) error {
		switch {
		case flag.Name == "host" || flag.Name == "context":
		case flag.NoOptDefVal == "":
			rest = append(rest, "--"+flag.Name, value)
		case value == flag.NoOptDefVal:
			rest = append(rest, "--"+flag.Name)
		default:
			rest = append(rest, "--"+flag.Name+"="+value)
		}
		return flag.Value.Set(value)
	})
	// With a flag that is not known here the line stays whole, and so reaches the engine that it names.
	if err != nil || c.host == "" && c.context == "" {
		return c, args
	}
	return c, append(rest, flags.Args()...)
}

// resolve finds the engine of a command by the rules of Docker's own: first the flags, then DOCKER_HOST, then DOCKER_CONTEXT, and
// then the current context in the settings.
func (c engineFlags) resolve(command *target.Command) (endpoint, error) {
	e := endpoint{context: c.context, config: cmp.Or(c.config, command.Getenv(configVariable), filepath.Join(homeOf(command), ".docker"))}
	e.config = absolutePath(command, e.config)
	host := cmp.Or(c.host, command.Getenv(hostVariable))
	switch {
	case c.host != "" && c.context != "":
		return e, errors.New("the docker command takes --host or --context, and not both")
	case c.context == "" && host == "":
		var settings struct{ CurrentContext string }
		// The docker command too goes on without settings that it cannot read.
		_ = readJSON(filepath.Join(e.config, "config.json"), &settings)
		e.context = cmp.Or(command.Getenv(contextVariable), settings.CurrentContext)
	}
	if e.context = cmp.Or(e.context, defaultContext); e.context != defaultContext {
		var stored struct {
			Endpoints map[string]struct{ Host string }
		}
		path := fmt.Sprintf("%s/contexts/meta/%x/meta.json", e.config, sha256.Sum256([]byte(e.context)))
		if err := readJSON(path, &stored); err != nil {
			return e, fmt.Errorf("cannot read the Docker context %q; `docker context ls` lists those that there are (%w)", e.context, err)
		}
		host = stored.Endpoints["docker"].Host
	}
	if e.host = strings.TrimSpace(host); e.host == "" || e.host == "unix://" {
		e.host = client.DefaultDockerHost
	}
	return e, nil
}

// socket returns the absolute path of the engine's socket, if that is on this machine.
func (e endpoint) socket(command *target.Command) (path string, local bool) {
	path, local = strings.CutPrefix(e.host, "unix://")
	return absolutePath(command, path), local
}

// homeOf returns a command's HOME, or else the current user's home folder.
func homeOf(command *target.Command) string {
	home := command.Getenv("HOME")
	if home == "" {
		if current, err := user.Current(); err == nil {
			return current.HomeDir
		}
	}
	return home
}

// absolutePath resolves a path from a command's working folder.
func absolutePath(command *target.Command, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	// Without a working folder the path leads nowhere in either form.
	full, _ := filepath.Abs(filepath.Join(command.Dir, path))
	return full
}

// readJSON decodes a file, which it reads with no more rights than the user has.
func readJSON(path string, into any) error {
	return target.AsUser(func() error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return json.Unmarshal(text, into)
	})
}
