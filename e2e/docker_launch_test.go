package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

func TestDockerARequestThroughThreeServicesIsOneTree(t *testing.T) {
	p := shippingImages(t).compose()
	up := p.recorder("run", "--", "docker", "compose", "-p", "shipping", "up")
	up.untilPrinted("Started Tariffs")
	up.untilPrinted("ready to accept connections")
	gateway := callerOf("127.0.0.1:8080", dialInEngine)
	for range 3 {
		require.Equal(t, goodAnswer, gateway.get(goodQuote))
	}
	require.Equal(t, "200 1320", gateway.get("/quotes/2?grams=600"))
	require.Contains(t, gateway.get(badQuote), "502")
	p.must("docker", "compose", "-p", "shipping", "stop")
	r := p.open(up.path, up.wait())

	checkBadQuote(r)
	assert.Equal(t, map[string]trace.Outcome{"GET /quotes/1": trace.Passed, "GET /quotes/2": trace.Passed, "GET /quotes/3": trace.Failed},
		r.outcomes(trace.Request))
	t.Log(r.must(rootline, "diagnose", r.path))
	var containers []string
	for _, process := range r.Processes {
		containers = append(containers, process.Runtime+" "+process.Container)
	}
	assert.ElementsMatch(t, []string{"go shipping-gateway-1", "python shipping-quotes-1", "jvm shipping-tariffs-1"}, containers)
	assert.Len(t, r.named("__main__.main"), 1, "from the first call")
	assert.Len(t, r.named("main.main"), 1)
	assert.Len(t, r.named("Tariffs.main"), 1)
	assert.Regexp(t, `Picked up JAVA_TOOL_OPTIONS: \S+ -XX:TieredStopAtLevel=1`, r.stderr)
}

func TestDockerPytest(t *testing.T) {
	p := in(t, "bookshop").docker().python()
	packages := strings.TrimSpace(p.ok("python", "-c", "import site; print(site.getsitepackages()[0])"))
	if p.pythonMinor() != 11 {
		t.Skip("the container has Debian's Python")
	}
	p.image("bookshop", "FROM toolbox", "COPY . /app", "WORKDIR /app", "ENV PYTHONPATH=/opt/site-packages")
	r := p.recordCommand(dockerRun([]string{"--rm", "-v", packages + ":/opt/site-packages:ro"}, tools, []string{"bookshop", "python3", "-m", "pytest"})...)
	outside := p.recordCommand("pytest")
	assert.Equal(t, outside.code, r.code)
	assert.Equal(t, outside.outcomes(trace.Test), r.outcomes(trace.Test))
	checkAlike(outside, r)
}

// checkAlike checks that a run in a container has the diagnoses of one outside it, with the checkout's files.
func checkAlike(outside, r *recorded) {
	want, got := outside.diagnoses(), r.diagnoses()
	require.NotEmpty(r.t, want)
	for name, d := range want {
		require.NotEmpty(r.t, got[name].Suspects, "%s\n%s%s", name, r.stdout, r.stderr)
		assert.Equal(r.t, d.Suspects[0], got[name].Suspects[0], name)
	}
	assert.Regexp(r.t, `\n +> +\d+  `, r.stderr, "the report shows code")
}

func TestDockerMavenTest(t *testing.T) {
	testenv.Slow(t, "it runs Maven in a container")
	in(t, "jvm").docker()
	p := javaZoo(t).docker()
	command := maven("test", "-Dtest=JupiterTest")
	outside := p.recordCommand(command...)
	home, err := os.UserHomeDir()
	require.NoError(t, err)
	r := p.recordCommand(dockerRun(tools, []string{
		"--rm", "-v", p.folder + ":/src", "-w", "/src", "-v", home + "/.m2:/root/.m2", "-v", "/etc/maven:/etc/maven:ro", "toolbox",
	}, command, []string{"--offline"})...)
	assert.Equal(t, outside.outcomes(trace.Test), r.outcomes(trace.Test), r.stdout)
	checkAlike(outside, r)
}

func TestDockerGoTest(t *testing.T) {
	testenv.Slow(t, "it compiles the standard library anew")
	p := in(t, "payments").docker()
	outside := p.recordCommand("go", "test", "./...")
	flags := []string{"--rm", "-v", p.folder + ":/src:ro", "-w", "/src", "-e", "GOFLAGS=-buildvcs=false"}
	for _, name := range []string{"GOROOT", "GOCACHE", "GOMODCACHE"} {
		folder := strings.TrimSpace(p.must("go", "env", name))
		flags = append(flags, "-v", folder+":"+folder, "-e", name+"="+folder)
	}
	r := p.recordCommand(dockerRun(tools, flags, []string{"toolbox", "sh", "-c", "$GOROOT/bin/go test ./..."})...)
	assert.Equal(t, outside.outcomes(trace.Test), r.outcomes(trace.Test), r.stdout)
	checkAlike(outside, r)
}

const (
	echoPython = `import os, sys
def twice(word):
    return word + word
print(twice(sys.stdin.read() or sys.argv[1]), os.environ.get("PYTHONPATH", "").split(":")[-1])
sys.exit(3)
`
	echoJava = `public class Echo {
    static String twice(String word) { return word + word; }
    public static void main(String[] args) { System.out.println(twice(System.getProperty("word"))); }
}
`
	echoGo = `package main

//go:noinline
func twice(word string) string { return word + word }

func main() { println(twice("go")) }
`
)

// echoes returns a checkout with a program in each language, which the image echoes has.
func echoes(t *testing.T) place {
	p := scratch(t, "echo.py", echoPython, "Echo.java", echoJava, "go.mod", "module example.com/echo\n\ngo 1.22\n", "main.go", echoGo).docker()
	p.with("CGO_ENABLED=0").must("go", "build", "-trimpath", "-o", "echo")
	p.must("javac", "-g", "Echo.java")
	p.image("echoes", "FROM toolbox", "COPY echo.py Echo.class echo /app/", "WORKDIR /app", "ENV PYTHONPATH=/mine JAVA_TOOL_OPTIONS=-Dword=jvm")
	return p
}

const allEchoes = "python3 echo.py py; java Echo; ./echo"

func checkEchoes(r *recorded) {
	r.t.Helper()
	assert.Equal(r.t, "pypy /mine\njvmjvm\n", r.stdout, "the user's variables are kept")
	assert.Equal(r.t, []string{`"pypy"`, `"jvmjvm"`, `"gogo"`}, column(r.named(".twice"), resultOf), r.stderr)
	assert.Equal(r.t, []string{"echo.py", "Echo.java", "main.go"}, column(r.named(".twice"), func(s span) string { return s.File }))
}

func leftovers(t *testing.T) []string {
	folders, err := filepath.Glob(workshop + "/rootline/container-*")
	require.NoError(t, err)
	return folders
}

func TestDockerALockedDownContainer(t *testing.T) {
	p := echoes(t)
	before, image := leftovers(t), p.must("docker", "image", "inspect", "echoes")
	checkEchoes(p.recordCommand(dockerRun(tools, lockedDown, []string{"--name", "locked", "echoes", "sh", "-c", allEchoes})...))
	assert.Equal(t, image, p.must("docker", "image", "inspect", "echoes"))
	assert.Len(t, p.mountsOf("locked"), len(tools)/2+1)
	assert.NotContains(t, p.must("docker", "inspect", "-f", "{{range .Mounts}}{{.RW}}{{end}}", "locked"), "true")

	plain := p.run("docker", "start", "-a", "locked")
	assert.Equal(t, "Picked up JAVA_TOOL_OPTIONS: -Dword=jvm\ngogo\n", plain.stderr, "afterwards it runs as if it had no probe")
	checkEchoes(p.recordCommand("docker", "start", "-a", "locked"))

	p.image("bare", "FROM scratch", "COPY echo /", `ENTRYPOINT ["/echo"]`)
	p.must("docker", "rm", "locked")
	for _, folder := range leftovers(t) {
		if !slices.Contains(before, folder) {
			p.must("touch", "-d", "yesterday", folder)
		}
	}
	assert.Equal(t, `"gogo"`, p.recordCommand(dockerRun(lockedDown, []string{"--rm", "--init", "bare"})...).one("main.twice").Result)
	assert.Subset(t, before, leftovers(t), "a mount goes once its container has")
}

func TestDockerAContainerStartsAsItWould(t *testing.T) {
	p := echoes(t)
	p.image("entered", "FROM echoes", `ENTRYPOINT ["python3", "echo.py"]`, `CMD ["a"]`)
	for line, code := range map[string]int{
		"entered": 3, "entered b": 3, "--entrypoint python3 entered echo.py c": 3, "--entrypoint= entered python3 echo.py d": 3,
		"-i entered": 3, "-t echoes tty": 0, "--entrypoint missing entered": 127, "--entrypoint /app entered": 126, "echoes": 125,
		"-e PYTHONPATH entered": 3, "--pids-limit 3 entered": 3,
	} {
		command := dockerRun(tools, []string{"--rm"}, strings.Fields(line))
		var got [2]output
		for i, prefix := range [][]string{nil, {rootline, "run", "--"}} {
			cmd := p.with("PYTHONPATH=/passed").command(append(prefix, command...)...)
			cmd.Stdin = strings.NewReader("typed")
			got[i] = finish(t, cmd)
		}
		assert.Equal(t, []any{code, code, got[0].stdout}, []any{got[0].code, got[1].code, got[1].stdout}, "%s: %s", line, got[1].stderr)
	}
}

func TestDockerExecInAContainerThatWasNotMadeForIt(t *testing.T) {
	p := echoes(t)
	for _, name := range []string{"chosen", "twin"} {
		p.must(dockerRun(tools, lockedDown, []string{"-d", "--name", name, "echoes", "sleep", "600"})...)
	}
	p.must("docker", "exec", "-d", "twin", "sh", "-c", "while :; do ./echo; sleep 0.01; done")
	changes, files := p.must("docker", "diff", "chosen"), p.must("docker", "exec", "chosen", "ls", "-a", "/dev")
	checkEchoes(p.recordCommand("docker", "exec", "chosen", "sh", "-c", allEchoes))
	assert.ElementsMatch(t, strings.Fields(changes), strings.Fields(p.must("docker", "diff", "chosen")))
	assert.Equal(t, files, p.must("docker", "exec", "chosen", "ls", "-a", "/dev"))

	doomed := p.recorder("run", "--", "docker", "exec", "chosen", "sh", "-c", "./echo; sleep 600")
	doomed.untilPrinted("gogo")
	p.must("docker", "kill", "chosen")
	r := p.open(doomed.path, doomed.wait())
	assert.Contains(t, r.stderr, "the container chosen stopped while it was being recorded")
	assert.Len(t, r.named("main.twice"), 1)
}

func TestDockerContainersThatAScriptLaunches(t *testing.T) {
	p := echoes(t)
	script := strings.Join(dockerRun(tools, []string{"--rm", "-e", "JAVA_TOOL_OPTIONS", "echoes", "sh", "-c", "'" + allEchoes + "'"}), " ")
	checkEchoes(p.with("JAVA_TOOL_OPTIONS=-Dword=jvm").record("--containers", "--", "sh", "-c", script))
}

func TestDockerARequestFromOutsideThroughAPublishedPort(t *testing.T) {
	p := shippingImages(t)
	script := `docker run -d --name inner -p 127.0.0.1:8081:8080 shipping-gateway :8080 http://127.0.0.1:1 &&
		exec nsenter -n -t "$1" gateway/gateway 127.0.0.1:8082 http://127.0.0.1:8081`
	run := p.recorder("run", "--containers", "--", "sh", "-c", script, "sh", strconv.Itoa(dockerd.Process.Pid))
	outer, inner := callerOf("127.0.0.1:8082", dialInEngine), callerOf("127.0.0.1:8081", dialInEngine)
	run.until("both ports", func() bool { return outer.get("/health") == "200" && inner.get("/health") == "200" })
	outer.get(goodQuote)
	r := p.open(run.path, run.stop(syscall.SIGTERM))
	assert.Equal(t, []string{"GET /quotes/1", "GET /prices/1"}, column(r.ofKind("http_in", "GET /quotes/1"), nameOf))
	assert.Contains(t, r.stderr, "the container inner runs on")
}

func TestDockerComposeMakesAnewOnlyWhatItMust(t *testing.T) {
	p := echoes(t).compose()
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "compose.yaml"), []byte("name: echo\nservices: {echo: {image: echoes, command: ./echo}}"), 0o644))
	id := func() string { return p.must("docker", "compose", "ps", "-aq") }
	p.must("docker", "compose", "up")
	plain := id()
	assert.Len(t, p.recordCommand("docker", "compose", "up").named("main.twice"), 1)
	equipped := id()
	assert.NotEqual(t, plain, equipped)
	assert.Len(t, p.recordCommand("docker", "compose", "up").named("main.twice"), 1)
	assert.Equal(t, equipped, id())
	assert.Len(t, p.recordCommand("docker", "compose", "run", "--rm", "echo").named("main.twice"), 1)

	runs := func() int { return strings.Count(p.run("docker", "logs", "echo-echo-1").stderr, "gogo") }
	before := runs()
	p.must("docker", "compose", "up")
	assert.Equal(t, before+1, runs())
	assert.Equal(t, equipped, id())

	p.must("docker", "compose", "up", "--force-recreate")
	p.must("docker", "cp", "go.mod", "echo-echo-1:/data")
	precious := id()
	assert.Contains(t, p.recordCommand("docker", "compose", "up").stderr, "was made without Rootline")
	assert.Equal(t, precious, id(), "it has files of its own")
}

func TestDockerNoLinkLeadsOutOfAContainer(t *testing.T) {
	outside := scratch(t, "secret.py", "first = 'outside-canary'\nsecond = 'outside-canary'\n")
	secret := filepath.Join(outside.folder, "secret.py")
	p := scratch(t, "main.py", `import os, sys
os.symlink(sys.argv[1], "/tmp/absolute.py")
os.symlink("../" * 20 + sys.argv[1], "/tmp/relative.py")
os.symlink(sys.argv[1], "/app/mounted.py")
os.mkfifo("/tmp/pipe.py")
for file in (sys.argv[1], "/tmp/absolute.py", "/tmp/relative.py", "/app/mounted.py", "/tmp/pipe.py"):
    exec(compile("def named():\n    return 1\nnamed()", file, "exec"), {"__name__": "named"})
`).docker()
	r := p.recordCommand(dockerRun(tools, []string{"--rm", "-v", p.folder + ":/app", "toolbox", "python3", "/app/main.py", secret})...)
	require.Len(t, r.named("named.named"), 5, r.stderr)
	for _, f := range r.Functions() {
		assert.Equal(t, f.File == "main.py", r.Source(f.ID) != nil, f.File)
	}
}
