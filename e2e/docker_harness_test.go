package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/testenv"
)

var dockerd *exec.Cmd

// startEngine starts one whose networks are in a namespace of its own, and returns its address.
var startEngine = sync.OnceValues(func() (string, error) {
	folder := filepath.Join(workshop, "docker")
	host := "unix://" + folder + "/socket"
	if err := errors.Join(os.Mkdir(folder, 0o755), os.WriteFile(folder+"/config.json", []byte("{}"), 0o644)); err != nil {
		return "", err
	}
	var log transcript
	cmd := exec.Command("unshare", "-n", "-m", "--propagation", "private", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
		"dockerd", "--host", host, "--config-file", folder+"/config.json", "--data-root", folder+"/data", "--exec-root", folder+"/exec",
		"--pidfile", folder+"/pid", "--iptables=false", "--ip-masq=false")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	if err := cmd.Start(); err != nil {
		return "", err
	}
	dockerd = cmd
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(100 * time.Millisecond) {
		if exec.Command("docker", "-H", host, "info").Run() == nil {
			return host, nil
		}
	}
	return "", fmt.Errorf("the Docker engine did not start: %s", log.String())
})

func stopEngine() {
	if dockerd != nil {
		_ = dockerd.Process.Signal(syscall.SIGTERM)
		_ = dockerd.Wait()
	}
}

// tools gives a container of the image toolbox the machine's programs.
var tools = []string{
	"-v", "/usr:/usr:ro", "-v", "/etc/alternatives:/etc/alternatives:ro", "-v", "/etc/java-17-openjdk:/etc/java-17-openjdk:ro",
}

var lockedDown = []string{"--read-only", "--user", "65534", "--cap-drop", "ALL", "--network", "none", "--security-opt", "no-new-privileges"}

// docker returns a place whose commands reach an engine of the tests' own, which has the image toolbox. Its containers go with the test.
func (p place) docker() place {
	p.t.Helper()
	if os.Getenv("ROOTLINE_TEST_DOCKER") == "" {
		p.t.Skip("it starts a Docker engine; set ROOTLINE_TEST_DOCKER=1")
	}
	needRecording(p.t)
	needProgram(p.t, "dockerd")
	host, err := startEngine()
	testenv.Need(p.t, err)
	p = p.with("DOCKER_HOST="+host, "DOCKER_CONTEXT=", "DOCKER_CONFIG="+filepath.Join(workshop, "docker"), "DOCKER_BUILDKIT=0",
		"XDG_STATE_HOME="+filepath.Join(workshop, "state"))
	outside := p
	outside.folder = workshop
	p.t.Cleanup(func() {
		for _, id := range strings.Fields(outside.must("docker", "ps", "-aq")) {
			outside.run("docker", "rm", "-f", id)
		}
	})
	if p.run("docker", "image", "inspect", "toolbox").code != 0 {
		root := scratch(p.t, "etc/passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n", "etc/group", "nogroup:x:65534:\n")
		root.env = p.env
		root.must("sh", "-c", `for name in bin lib lib64 sbin; do ln -s usr/$name; done; mkdir -m 1777 tmp; chmod 755 . etc
			tar -c . | docker import - toolbox`)
	}
	return p
}

func (p place) mountsOf(container string) []string {
	return strings.Fields(p.must("docker", "inspect", "-f", "{{range .Mounts}}{{.Source}} {{end}}", container))
}

// image builds one from the place's folder.
func (p place) image(name string, lines ...string) {
	p.t.Helper()
	file := filepath.Join(p.t.TempDir(), "Dockerfile")
	require.NoError(p.t, os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o644))
	p.must("docker", "build", "-q", "-t", name, "-f", file, ".")
}

// compose makes `docker compose` work.
func (p place) compose() place {
	folder, err := environment("docker-compose")
	testenv.Need(p.t, err)
	plugins := filepath.Join(workshop, "docker/cli-plugins")
	if os.Mkdir(plugins, 0o755) == nil {
		require.NoError(p.t, os.Symlink(filepath.Join(folder, "bin/docker-compose"), filepath.Join(plugins, "docker-compose")))
	}
	return p
}

func dockerRun(parts ...[]string) []string {
	return slices.Concat([]string{"docker", "run"}, slices.Concat(parts...))
}

// recordCommand records a command with no flags of Rootline's.
func (p place) recordCommand(command ...string) *recorded {
	p.t.Helper()
	return p.record(append([]string{"--"}, command...)...)
}

// dialInEngine reaches published ports and containers.
func dialInEngine(_ context.Context, network, address string) (connection net.Conn, err error) {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", dockerd.Process.Pid))
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	var dialing sync.WaitGroup
	dialing.Go(func() {
		// The thread ends with the goroutine.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			connection, err = net.DialTimeout(network, address, time.Second)
		}
	})
	dialing.Wait()
	return connection, err
}

// serviceIn starts a container that listens at port 8080, by a command that may be under Rootline.
func (p place) serviceIn(name string, command ...string) caller {
	p.t.Helper()
	at := slices.Index(command, "run") + 1
	p.must(slices.Insert(command, at, "-d", "--name", name)...)
	return p.reach(name)
}

func (p place) reach(name string) caller {
	p.t.Helper()
	address := strings.TrimSpace(p.must("docker", "inspect", "-f", "{{.NetworkSettings.IPAddress}}", name))
	c := callerOf(address+":8080", dialInEngine)
	require.Eventually(p.t, func() bool { return strings.HasPrefix(c.get("/health"), "200") }, time.Minute, 20*time.Millisecond, name)
	return c
}

// shippingImages returns the checkout of the three services, of which the engine has images.
func shippingImages(t *testing.T) place {
	in(t, "shipping").docker()
	p := shipping(t).docker()
	if p.run("docker", "image", "inspect", "shipping-tariffs").code != 0 {
		p.image("shipping-gateway", "FROM scratch", "COPY gateway/gateway /gateway", `ENTRYPOINT ["/gateway"]`)
		p.image("shipping-quotes", "FROM toolbox", "COPY quotes /srv", "WORKDIR /srv", `ENTRYPOINT ["python3", "quotes.py"]`)
		p.image("shipping-tariffs", "FROM toolbox", "COPY tariffs/target/tariffs.jar /app.jar", "ENV JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1",
			"CMD exec java -jar /app.jar")
	}
	return p
}
