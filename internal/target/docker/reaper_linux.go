package docker

import (
	"regexp"
	"strings"
)

// reaperVariable tells Testcontainers which socket to mount into its reaper, Ryuk. The reaper removes the tests' containers once the
// tests have ended, and by then the proxy's socket has gone.
const reaperVariable = "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE"

// reaperImage matches the reaper's, from any registry. Its container is meant to outlive the command, and has none of the user's code.
var reaperImage = regexp.MustCompile(`(^|/)testcontainers/ryuk([:@]|$)`)

// mountEngine edits a request to create a container that asks for the proxy's socket or address, so that it gets the engine's own. The
// container might outlive the proxy.
func (p *Proxy) mountEngine(body jsonObject) error {
	host := field[jsonObject](body, "HostConfig")
	if binds := field[[]string](host, "Binds"); binds != nil {
		for i, bind := range binds {
			binds[i] = strings.ReplaceAll(bind, p.socket(), p.engine.socket)
		}
		host.set("Binds", binds)
	}
	if mounts := field[[]jsonObject](host, "Mounts"); mounts != nil {
		for _, mount := range mounts {
			for _, end := range []string{"Source", "Target"} {
				if field[string](mount, end) == p.socket() {
					mount.set(end, p.engine.socket)
				}
			}
		}
		host.set("Mounts", mounts)
	}
	if host != nil {
		body.set("HostConfig", host)
	}
	p.removeProbeVariables(body)
	return nil
}
