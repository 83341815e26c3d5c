package docker

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/testenv"
)

// A standIn is an engine that keeps the requests that change something, and echoes the input of a stream.
type standIn struct {
	host     string
	mu       sync.Mutex
	requests []string
	// image is its answer about any image.
	image string
}

func startStandIn(t *testing.T, network string) *standIn {
	// A socket's path must be short.
	folder, err := os.MkdirTemp("/tmp", "engine-")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	listener, err := net.Listen(network, map[string]string{"unix": folder + "/socket", "tcp": "127.0.0.1:0"}[network])
	require.NoError(t, err)
	e := &standIn{host: network + "://" + listener.Addr().String(), image: `{"Config": {"Cmd": ["serve"]}}`}
	server := &http.Server{Handler: e}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return e
}

func (e *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Api-Version", "1.53")
	e.mu.Lock()
	image := e.image
	if r.Method == http.MethodDelete || strings.HasSuffix(r.URL.Path, "/create") {
		e.requests = append(e.requests, filepath.Base(r.URL.Path)+string(body))
	}
	e.mu.Unlock()
	switch path := r.URL.Path; {
	case strings.Contains(path, "/gone/"):
		http.Error(w, "no such container", http.StatusNotFound)
	case strings.HasSuffix(path, "/info"):
		release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
		fmt.Fprintf(w, `{"KernelVersion": %q}`, strings.TrimSpace(string(release)))
	case strings.HasSuffix(path, "/containers/json"):
		fmt.Fprint(w, "[]")
	case strings.Contains(path, "/images/"):
		fmt.Fprint(w, image)
	case streaming.MatchString(path):
		client, buffered, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		if r.Header.Get("Upgrade") != "" {
			fmt.Fprint(client, "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n")
		} else {
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\nContent-Type: application/vnd.docker.raw-stream\r\n\r\n")
		}
		input, _ := io.ReadAll(buffered)
		fmt.Fprintf(client, "%s, then %s", body, input)
	}
}

func (e *standIn) taken() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

func write(t *testing.T, path, text string) { require.NoError(t, writeWhole(path, []byte(text))) }

// configWith returns a folder of settings that has contexts, given as names and addresses. The first is the current one.
func configWith(t *testing.T, contexts ...string) string {
	folder := t.TempDir()
	write(t, folder+"/config.json", fmt.Sprintf(`{"currentContext": %q}`, contexts[0]))
	for pair := range slices.Chunk(contexts, 2) {
		write(t, fmt.Sprintf("%s/contexts/meta/%x/meta.json", folder, sha256.Sum256([]byte(pair[0]))),
			fmt.Sprintf(`{"Name": %q, "Metadata": {}, "Endpoints": {"docker": {"Host": %q}}}`, pair[0], pair[1]))
	}
	return folder
}

// proxied returns a command line under a proxy, which the test must close.
func proxied(t *testing.T, line string, variables ...string) (*target.Command, *Proxy) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	args := strings.Fields(line)
	command := &target.Command{Path: args[0], Args: args, Env: append(variables, "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))}
	p, err := newProxy(command, Recorder{Containers: new(target.Containers), Missed: func(text string) { t.Log(text) }})
	require.NoError(t, err)
	return command, p
}

func TestWhichEngineACommandChooses(t *testing.T) {
	usual, other := configWith(t, "a", "unix:///a", "b", "unix:///b"), configWith(t, "c", "unix:///c", "b", "ssh://b")
	for _, c := range []struct{ line, variable, host, rest string }{
		{"docker ps", "", "unix:///a", ""},
		{"docker ps", "DOCKER_CONTEXT=b", "unix:///b", ""},
		{"docker ps", "DOCKER_HOST=unix:///h", "unix:///h", ""},
		{"docker --config OTHER ps", "", "unix:///c", ""},
		{"docker --config=OTHER -c b ps", "DOCKER_HOST=unix:///h", "ssh://b", "docker --config OTHER ps"},
		{"docker -l debug -DH unix:///f run -c 2 shop", "DOCKER_CONTEXT=b", "unix:///f", "docker --log-level debug --debug run -c 2 shop"},
		{"docker --context=default ps", "DOCKER_HOST=unix:///h", "unix:///h", "docker ps"},
		{"docker-compose -f x.yml --context b up", "", "unix:///b", "docker-compose --file x.yml up"},
		{"docker ps", "DOCKER_CONTEXT=mistyped", `cannot read the Docker context "mistyped"`, ""},
		{"docker -H unix:///f -c b ps", "", "and not both", "docker ps"},
	} {
		line := strings.ReplaceAll(c.line, "OTHER", other)
		chosen, rest := cutEngineFlags(strings.Fields(line))
		if c.rest != "" {
			line = strings.ReplaceAll(c.rest, "OTHER", other)
		}
		assert.Equal(t, strings.Fields(line), rest)
		if to, err := chosen.resolve(&target.Command{Env: []string{"DOCKER_CONFIG=" + usual, c.variable}}); strings.Contains(c.host, "://") {
			assert.NoError(t, err, c.line)
			assert.Equal(t, c.host, to.host, c.line)
		} else {
			assert.ErrorContains(t, err, c.host)
		}
	}
}

func TestEachDockerCommandOfAScriptReachesItsOwnEngine(t *testing.T) {
	_, err := exec.LookPath("docker")
	testenv.Need(t, err)
	first, second, remote := startStandIn(t, "unix"), startStandIn(t, "unix"), startStandIn(t, "tcp")
	usual := configWith(t, "first", first.host, "second", second.host, "remote", remote.host)
	command, p := proxied(t, "sh", "DOCKER_CONFIG="+usual, "OTHER="+configWith(t, "second", second.host))
	defer p.Close()
	script := exec.Command("sh", "-ec", `docker rm plain; docker --config $OTHER rm flag; DOCKER_CONFIG=$OTHER docker rm folder
		DOCKER_CONTEXT=remote docker rm variable; docker context use second; docker rm used`)
	script.Env = command.Env
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, []string{"plain"}, first.taken())
	assert.Equal(t, []string{"flag", "folder", "used"}, second.taken())
	assert.Equal(t, []string{"variable"}, remote.taken())
}

func TestStreamsPassBothWays(t *testing.T) {
	_, p := proxied(t, "sh", "DOCKER_HOST="+startStandIn(t, "unix").host)
	defer p.Close()
	const upgrade = "Connection: Upgrade\r\nUpgrade: tcp\r\n"
	for _, c := range []struct{ path, header, status, output string }{
		{"/v1.53/containers/shop/attach?stdin=1", upgrade, "101", "{}, then input"},
		{"/v1.53/containers/shop/attach?stdin=1", "", "200", "{}, then input"},
		{"/exec/1f/start", "", "200", "{}, then input"},
		{"/containers/gone/attach", "", "404", "no such container\n"},
	} {
		client, err := net.Dial("unix", p.socket())
		require.NoError(t, err)
		defer client.Close()
		require.NoError(t, client.SetDeadline(time.Now().Add(time.Minute)))
		fmt.Fprintf(client, "POST %s HTTP/1.1\r\nHost: docker\r\nContent-Length: 2\r\n%s\r\n{}", c.path, c.header)
		reader := bufio.NewReader(client)
		response, err := http.ReadResponse(reader, nil)
		require.NoError(t, err)
		assert.Equal(t, c.status, response.Status[:3])
		if c.status != "404" {
			fmt.Fprint(client, "input")
			require.NoError(t, client.(*net.UnixConn).CloseWrite())
		}
		output, err := io.ReadAll(reader)
		assert.NoError(t, err)
		assert.Equal(t, c.output, string(output), c.path)
	}
}

func TestTheReaperGetsASocketThatOutlivesTheRun(t *testing.T) {
	engine := startStandIn(t, "unix")
	socket := strings.TrimPrefix(engine.host, "unix://")
	command, p := proxied(t, "pytest", "DOCKER_HOST="+engine.host)
	defer p.Close()
	assert.Equal(t, socket, command.Getenv(reaperVariable))

	client := http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", p.socket())
	}}}
	const request = `{"Image": "mirror.invalid/testcontainers/ryuk:0.8.1", "Env": ["DOCKER_HOST=unix://%[1]s"], "HostConfig": {
		"Binds": ["%[1]s:/var/run/docker.sock:rw", "/data:/data"], "Mounts": [{"Type": "bind", "Source": "%[1]s", "Target": "%[1]s"}]}}`
	response, err := client.Post("http://docker/containers/create", "application/json", strings.NewReader(fmt.Sprintf(request, p.socket())))
	require.NoError(t, err)
	response.Body.Close()
	assert.JSONEq(t, fmt.Sprintf(request, socket), strings.TrimPrefix(engine.taken()[0], "create"))

	command, second := proxied(t, "pytest", "DOCKER_HOST="+engine.host, reaperVariable+"=/mine")
	defer second.Close()
	assert.Equal(t, "/mine", command.Getenv(reaperVariable))
}

func TestBuildxKeepsItsBuilders(t *testing.T) {
	engine := startStandIn(t, "unix")
	for key, variable := range map[string]string{"work": "DOCKER_CONTEXT=work", engine.host: "DOCKER_HOST=" + engine.host} {
		config := configWith(t, "work", engine.host)
		selection := func(key, name string) string { return fmt.Sprintf(`{"Key":%q,"Name":%q,"Global":false}`, key, name) }
		builder := func(endpoint string) string { return fmt.Sprintf(`{"Nodes":[{"Endpoint":%q}]}`, endpoint) }
		files := func(folder string) map[string]string {
			texts := map[string]string{}
			for name, text := range readStore(folder) {
				texts[name] = string(text)
			}
			return texts
		}
		store := config + "/buildx/"
		before := map[string]string{"current": selection(key, "mine"), defaultBuilderFile(key): "mine", "instances/mine": builder(key)}
		for name, text := range before {
			write(t, store+name, text)
		}
		write(t, store+"buildkitd.default.toml", "debug = true")

		command, p := proxied(t, "docker compose up --build", "DOCKER_CONFIG="+config, variable)
		private, proxy := command.Getenv(buildxVariable), command.Getenv(hostVariable)
		assert.Equal(t, map[string]string{"current": selection(proxy, "mine"), defaultBuilderFile(proxy): "mine", "instances/mine": builder(key)},
			files(private))
		assert.FileExists(t, private+"/buildkitd.default.toml")
		require.NoError(t, p.Close())
		assert.Equal(t, before, files(store))
		assert.FileExists(t, store+"buildkitd.default.toml")

		// This is what `docker buildx rm mine; docker buildx create --name next --use` does.
		command, p = proxied(t, "make image", "DOCKER_CONFIG="+config, variable)
		private, proxy = command.Getenv(buildxVariable), command.Getenv(hostVariable)
		require.NoError(t, os.Remove(private+"/instances/mine"))
		require.NoError(t, os.Remove(private+"/"+defaultBuilderFile(proxy)))
		write(t, private+"/instances/next", builder(proxy))
		write(t, private+"/current", selection(proxy, "next"))
		require.NoError(t, p.Close())
		assert.Equal(t, map[string]string{"current": selection(key, "next"), "instances/next": builder(key)}, files(store))
	}
}

func TestWhichImagesWereBuiltHere(t *testing.T) {
	engine := startStandIn(t, "unix")
	_, p := proxied(t, "sh", "DOCKER_HOST="+engine.host)
	defer p.Close()
	const (
		classic, snapshots = `"GraphDriver": {"Name": "overlay2"}`, `"GraphDriver": {"Name": "overlayfs"}`
		bare, published    = `"RepoDigests": ["shop@sha256:1"]`, `"RepoDigests": ["ghcr.io/acme/shop@sha256:1"]`
		fresh, old         = `"Created": "2030-01-09T11:59:00Z"`, `"Created": "2030-01-01T12:00:00Z"`
		whole              = `"Manifests": [{"Kind": "image", "Available": true}]`
		onePlatformOfTwo   = `"Manifests": [{"Kind": "image", "Available": true}, {"Kind": "image", "Available": false}]`
	)
	for _, c := range []struct {
		built  bool
		fields []string
	}{
		{true, []string{classic, old}},
		{false, []string{classic, fresh, `"RepoDigests": ["postgres@sha256:2"]`}},
		{true, []string{published, old, `"Identity": {"Build": [{"Ref": "a"}], "Pull": [{"Repository": "ghcr.io/acme/shop"}]}`}},
		{false, []string{bare, fresh, whole, `"Identity": {"Pull": [{"Repository": "docker.io/library/shop"}]}`}},
		{true, []string{bare, old, whole}},
		{true, []string{published, fresh, whole}},
		{false, []string{published, old, whole}},
		{false, []string{bare, fresh, onePlatformOfTwo}},
		{true, []string{snapshots, bare, fresh}},
		{false, []string{snapshots, bare, old}},
	} {
		image := `{"Id": "sha256:1", "Metadata": {"LastTagTime": "2030-01-09T12:00:00Z"}, ` + strings.Join(c.fields, ", ") + "}"
		require.True(t, json.Valid([]byte(image)), image)
		engine.mu.Lock()
		engine.image = image
		engine.mu.Unlock()
		assert.Equal(t, c.built, p.engine.isBuiltHere("sha256:1"), c.fields)
	}
}
