package target

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// SelfName is that of Rootline's own program in a container's [Container.Folder].
const SelfName = "rootline"

// Container is a Linux container. If no engine has described it, only its ID may be known.
type Container struct {
	ID, Name string
	// Mounts are the machine's files and folders in it.
	Mounts        []Mount
	WorkingFolder string
	// Published has the machine's addresses that lead to each of the container's ports. They are known once it has started.
	Published atomic.Pointer[map[string][]string]
	// Own says that it runs the user's code, rather than a service that someone else has made.
	Own bool
	// Folder is for the probes' files, if a command is prepared for it.
	Folder *Folder
}

// Mount is a path of the machine's, and where a container has it.
type Mount struct{ Source, Destination string }

// Source returns where a path of the container's lies on the machine, if it is in a mount.
func (c *Container) Source(file string) (source string, mounted bool) {
	longest := -1
	for _, m := range c.Mounts {
		if rest, within := strings.CutPrefix(path.Clean(file)+"/", m.Destination+"/"); within && len(m.Destination) > longest {
			source, longest = path.Join(m.Source, rest), len(m.Destination)
		}
	}
	return source, longest >= 0
}

// Ports returns the machine's addresses that lead to an address in the container. The container may be nil.
func (c *Container) Ports(address string) []string {
	if c == nil || c.Published.Load() == nil {
		return nil
	}
	return (*c.Published.Load())[address[strings.LastIndexByte(address, ':')+1:]]
}

// Label returns the name of the container, or "" if that is nil.
func (c *Container) Label() string {
	if c == nil {
		return ""
	}
	return c.Name
}

// Containers is the set of containers that a run records. A nil set is empty.
type Containers struct{ byID sync.Map }

// Add puts a container in the set, so that [Containers.Of] finds it for its processes.
func (cs *Containers) Add(c *Container) { cs.byID.Store(c.ID, c) }

// Of returns the container of a process, or nil.
func (cs *Containers) Of(pid int) *Container {
	if cs == nil {
		return nil
	}
	// One may be within another.
	for _, id := range ContainerIDs(pid) {
		if c, known := cs.byID.Load(id); known {
			return c.(*Container)
		}
	}
	return nil
}

var containerID = regexp.MustCompile(`\b[0-9a-f]{64}\b`)

// ContainerIDs returns the container IDs in the names of a process's control groups.
func ContainerIDs(pid int) []string {
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return containerID.FindAllString(string(groups), -1)
}
