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

// mountEngine gives the engine's own socket and address to a new container that asks for the proxy's, which it might outlive.
func (p *Proxy) mountEngine(body object) error {
	host := field[object](body, "HostConfig")
	if binds := field[[]string](host, "Binds"); binds != nil {
		for i, bind := range binds {
			binds[i] = strings.ReplaceAll(bind, p.socket(), p.engine.socket)
		}
		host.set("Binds", binds)
	}
	if mounts := field[[]object](host, "Mounts"); mounts != nil {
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
	p.unprepare(body)
	return nil
}
