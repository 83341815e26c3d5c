package jvm

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
)

// attachTimeout allows for a large program on a busy machine.
const attachTimeout = time.Minute

var releaseVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="([^"]*)"`)

// releaseOf returns the release file of a process's Java runtime, and whether the process is a JVM at all.
func releaseOf(found target.Process) (release []byte, isJVM bool) {
	for _, m := range found.Mappings() {
		library := strings.TrimSuffix(m.Pathname, target.Deleted)
		if path.Base(library) != "libjvm.so" {
			continue
		}
		root, err := target.RootOf(found.PID)
		if err != nil {
			return nil, true
		}
		defer root.Close()
		for folder := path.Dir(library); release == nil && len(folder) > 1; folder = path.Dir(folder) {
			release = probes.ReadSource(root.Open(path.Join(folder, "release")))
		}
		return release, true
	}
	return nil, path.Base(found.Path) == "java"
}

// Examine implements [probes.Runtime]. It returns a JVM's version and how it can be attached to, or why not. It is nil for other processes.
func (Runtime) Examine(found target.Process) *probes.Finding {
	release, isJVM := releaseOf(found)
	if !isJVM {
		return nil
	}
	f := &probes.Finding{Way: "attach API"}
	if match := releaseVersion.FindSubmatch(release); match != nil {
		f.Version = string(match[1])
	}
	_, noAgent := agentJar()
	standsBy, err := inside.StandsBy(found)
	if f.Problem = errors.Join(noAgent, checkRelease(release), err); standsBy {
		f.Way = probes.OnStandby
	} else if f.Problem == nil {
		var h *hotspot
		if h, f.Problem = openHotspot(found); h != nil {
			defer h.tmp.Close()
			f.Problem = h.refusal()
		}
	}
	return f
}

// Join implements [probes.Probe]. It starts recording a running JVM, and loads the agent by the attach API unless the JVM is on standby.
func (p *probe) Join(found target.Process) error {
	if f := (Runtime{}).Examine(found); f == nil || f.Problem != nil {
		return f.Refusal()
	}
	return p.receiver.Attach(found, inside.AttachMethod{
		Settings: p.scopeSettings(found.Container), Install: installWithLibrary, StandbyWait: attachTimeout, LoadWait: attachTimeout,
		Load: func(folder *target.Folder) (func(), error) {
			h, err := openHotspot(found)
			if err != nil {
				return nil, err
			}
			defer h.tmp.Close()
			return nil, h.load(folder.Join(jarName), folder.Path)
		},
	})
}

// Standby implements [probes.Runtime]. It installs the agent beneath home, and has the command's JVMs load it and wait for a collector.
func (Runtime) Standby(command *target.Command, home *target.Folder) error {
	if _, err := agentJar(); err != nil {
		return err
	}
	folder, err := home.Sub("jvm-" + probes.Digest(built, library))
	if err != nil {
		return err
	}
	defer folder.Close()
	prependOption(command, agentOption(folder.Path, folder.Path))
	return errors.Join(installWithLibrary(folder), folder.Put(standbyName, nil))
}
