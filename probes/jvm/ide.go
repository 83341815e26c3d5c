package jvm

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
)

// Install implements [probes.CollectorStarter]. It writes the agent and its settings to a folder, and returns the NAME=value entry of the
// environment that makes a JVM load the agent and run the command line in collector.
func (Runtime) Install(folder string, scope *project.Scope, collector []string) (string, error) {
	// The JVM takes whatever follows the first = as the agent's argument.
	if strings.ContainsAny(folder, `="`) {
		return "", fmt.Errorf(`a JVM cannot load an agent from %s, as the path has = or " in it`, folder)
	}
	parent, err := os.OpenRoot(filepath.Dir(folder))
	if err != nil {
		return "", err
	}
	defer parent.Close()
	home, err := target.OpenFolder(parent, filepath.Base(folder), folder)
	if err != nil {
		return "", err
	}
	settings := withAgent(hostSettings(scope, nil), folder, folder).With("collector", collector...).With("folder", scope.Folder)
	return OptionsVariable + "=" + agentOption(folder, folder), errors.Join(writeAgent(home), settings.Write(home), home.Close())
}

// Serve implements [probes.CollectorStarter]. It starts a probe for the JVM that started this collector, and sends its agent the settings.
func (Runtime) Serve(session probes.Session, agent io.Writer) (io.Closer, error) {
	p, err := startProbe(session)
	if err != nil {
		return nil, err
	}
	settings, err := p.installLibrary(inside.Settings{}.With("budget", strconv.Itoa(session.Budget)))
	if err == nil {
		// The agent reads the settings from its input. The file is published only to serve as the liveness lock.
		err = p.receiver.Publish(p.folder, settings)
	}
	if err == nil {
		_, err = agent.Write(append(settings, 0))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}
