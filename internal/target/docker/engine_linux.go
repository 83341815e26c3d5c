// Package docker reaches the containers of a Docker engine on this machine.
//
// To record what a command launches, a [Proxy] stands between it and the engine. It gives each new container one
// read-only mount, with the probes and a copy of Rootline, and puts that copy before the entry point. The copy is
// held at the gate, which is the moment to put the gate before all else in the container. Then it adds the probes'
// variables to the environment, and becomes the entry point. So a container that outlives the run has none of those variables
// in its configuration.
//
// The gate needs the container's mounts, which exist only once the container starts. That is why the copy must run first.
// A proxy serves the docker command, Compose and libraries alike, and need not parse the flags of their subcommands.
package docker

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/rootline/rootline/internal/target"
)

const patience = 30 * time.Second

// Engine is a Docker engine that runs its containers on this kernel.
type Engine struct {
	client *client.Client
	socket string
}

// Connect reaches the engine that the docker command would.
func Connect() (*Engine, error) {
	command := &target.Command{Env: os.Environ()}
	to, err := engineFlags{}.resolve(command)
	if err != nil {
		return nil, err
	}
	return connect(to, command)
}

// connect opens a client for an endpoint. It fails unless the engine is behind a local socket and runs on this kernel.
func connect(to endpoint, command *target.Command) (*Engine, error) {
	host := to.host
	socket, local := to.socket(command)
	if !local {
		return nil, fmt.Errorf("the Docker engine at %s is not behind a socket of this machine's; run Rootline where the containers run", host)
	}
	c, err := client.New(client.WithHost("unix://"+socket), client.WithTimeout(patience))
	if err != nil {
		return nil, err
	}
	about, err := c.Info(context.Background(), client.InfoOptions{})
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot reach the Docker engine at %s: start it, or name another in %s (%w)", host, hostVariable, err)
	}
	if release, _ := os.ReadFile("/proc/sys/kernel/osrelease"); about.Info.KernelVersion != strings.TrimSpace(string(release)) {
		c.Close()
		return nil, fmt.Errorf("the Docker engine at %s runs on another kernel, as in a virtual machine; run Rootline in a container there", host)
	}
	return &Engine{c, socket}, nil
}

// Close ends the connection.
func (e *Engine) Close() error { return e.client.Close() }

// Container is a container as the engine describes it.
type Container struct {
	*target.Container
	// PID is that of its first process, or zero if it is not running.
	PID, ExitCode int
	// Args and Env are those of its entry point.
	Args, Env []string

	labels map[string]string
	// image is an ID, and imageName is as the client gave it.
	image, imageName string
	// points has the destinations of all its mounts.
	points []string
}

// Inspect returns the container with a name or an ID.
func (e *Engine) Inspect(name string) (*Container, error) {
	result, err := e.client.ContainerInspect(context.Background(), name, client.ContainerInspectOptions{})
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("the Docker engine has no container %q; `rootline ps` lists those that run", name)
	} else if err != nil {
		return nil, fmt.Errorf("cannot ask the Docker engine about %q: %w", name, err)
	}
	found := result.Container
	c := &Container{
		Container: &target.Container{
			ID: found.ID, Name: strings.TrimPrefix(found.Name, "/"), WorkingFolder: found.Config.WorkingDir,
			Mounts: bindMounts(found.Mounts),
		},
		PID: found.State.Pid, ExitCode: found.State.ExitCode, Args: append([]string{found.Path}, found.Args...), Env: found.Config.Env,
		labels: found.Config.Labels, image: found.Image, imageName: found.Config.Image,
	}
	for _, m := range found.Mounts {
		c.points = append(c.points, m.Destination)
	}
	c.Published.Store(new(publishedAddresses(found.NetworkSettings.Ports)))
	return c, nil
}

// publishedAddresses returns, for each port of a container, the addresses on this machine that lead to it.
func publishedAddresses(ports network.PortMap) map[string][]string {
	all := map[string][]string{}
	// Without them a request through a port is a scenario of its own.
	own, _ := net.InterfaceAddrs()
	for port, bindings := range ports {
		for _, binding := range bindings {
			hosts := []string{binding.HostIP.String()}
			for _, address := range own {
				if ip, _, _ := strings.Cut(address.String(), "/"); !binding.HostIP.IsValid() || binding.HostIP.IsUnspecified() {
					hosts = append(hosts, ip)
				}
			}
			for _, host := range hosts {
				all[port.Port()] = append(all[port.Port()], net.JoinHostPort(host, binding.HostPort))
			}
		}
	}
	return all
}

// Ending returns words on how a container's first process has ended, such as "exited with 1". It waits up to a second for the engine to
// learn of that.
func (e *Engine) Ending(c *Container) string {
	for range 20 {
		now, err := e.Inspect(c.ID)
		if err != nil || now.PID != 0 && now.PID != c.PID {
			break
		}
		if now.PID == 0 {
			return fmt.Sprintf("exited with %d", now.ExitCode)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return "exited"
}

func bindMounts(mounts []container.MountPoint) (binds []target.Mount) {
	for _, m := range mounts {
		if m.Type == mount.TypeBind {
			binds = append(binds, target.Mount{Source: m.Source, Destination: m.Destination})
		}
	}
	return binds
}

// Running returns the running containers, with only their IDs and names.
func (e *Engine) Running() (running []*target.Container, err error) {
	list, err := e.client.ContainerList(context.Background(), client.ContainerListOptions{})
	for _, c := range list.Items {
		running = append(running, &target.Container{ID: c.ID, Name: nameOf(c), Own: true})
	}
	return running, err
}

// nameOf returns a listed container's own name, or its ID if it has none.
func nameOf(c container.Summary) string {
	// The others are those of links.
	i := slices.IndexFunc(c.Names, func(name string) bool { return strings.Count(name, "/") == 1 })
	if i < 0 {
		return c.ID
	}
	return c.Names[i][1:]
}
