package docker

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
)

// A router is the listener for a script. The proxy's DOCKER_HOST overrides what the script's docker commands choose with --config,
// DOCKER_CONFIG, DOCKER_CONTEXT or `docker context use`. The router connects those to the engine that they would have reached.
type router struct {
	*net.UnixListener
	proxy *Proxy
}

// Accept returns the next connection that is meant for the proxy's own engine.
func (r router) Accept() (net.Conn, error) {
	for {
		client, err := r.AcceptUnix()
		if err != nil {
			return nil, err
		}
		caller := r.proxy.callerOf(client)
		if caller == nil {
			return client, nil
		}
		chosen, _ := cutEngineFlags(caller.Args)
		to, err := chosen.resolve(caller)
		if socket, local := to.socket(caller); err == nil && local && (socket == r.proxy.socket() || sameFile(socket, r.proxy.engine.socket)) {
			return client, nil
		}
		go func() {
			defer client.Close()
			if err == nil {
				r.proxy.missOnce(fmt.Sprintf("a docker command chose the engine of the context %s, whose containers are not recorded", to.context))
				err = divert(client, caller, to)
			}
			if err != nil {
				r.proxy.missOnce("a docker command did not reach its engine: " + err.Error())
			}
		}()
	}
}

// callerOf returns the docker command or plugin at the other end of a connection, with the variables that it would have had without
// the proxy. It returns nil for any other program, since libraries differ in what they read besides DOCKER_HOST.
func (p *Proxy) callerOf(client *net.UnixConn) *target.Command {
	raw, err := client.SyscallConn()
	if err != nil {
		return nil
	}
	var peer *unix.Ucred
	// Either error leaves no peer.
	_ = raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if peer == nil || err != nil {
		return nil
	}
	process, err := procfs.NewProc(int(peer.Pid))
	if err != nil {
		return nil
	}
	// A process that has gone has none of these.
	caller := new(target.Command)
	caller.Args, _ = process.CmdLine()
	if len(caller.Args) == 0 {
		return nil
	}
	if name, _, _ := strings.Cut(filepath.Base(caller.Args[0]), "-"); name != "docker" {
		return nil
	}
	caller.Dir, _ = process.Cwd()
	caller.Env, _ = process.Environ()
	if caller.Getenv(hostVariable) != p.host() {
		return nil
	}
	before := target.Command{Env: p.environment}
	caller.Setenv(hostVariable, before.Getenv(hostVariable))
	caller.Setenv(contextVariable, cmp.Or(caller.Getenv(contextVariable), before.Getenv(contextVariable)))
	return caller
}

// divert joins a connection to another engine, until either side ends it.
func divert(client *net.UnixConn, caller *target.Command, to endpoint) error {
	if socket, local := to.socket(caller); local {
		var engine net.Conn
		if err := target.AsUser(func() (err error) {
			engine, err = net.Dial("unix", socket)
			return err
		}); err != nil {
			return err
		}
		defer engine.Close()
		splice(client, client, engine, engine)
		return nil
	}
	// The docker command knows how to reach a context over SSH or TLS.
	file, err := client.File()
	if err != nil {
		return err
	}
	defer file.Close()
	dial := exec.Command("docker", "--config", to.config, "--context", to.context, "system", "dial-stdio")
	dial.Env, dial.Stdin, dial.Stdout, dial.Stderr = caller.Env, file, file, os.Stderr
	dial.SysProcAttr = &syscall.SysProcAttr{Credential: target.Credential()}
	// Once it has started, it reports its own errors.
	if err := dial.Run(); dial.ProcessState == nil {
		return err
	}
	return nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
