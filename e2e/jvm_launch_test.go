package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

const halving = `public class App {
  static int halve(Integer n) { return n / 2; }
  public static void main(String[] args) { halve(8); halve(null); }
}`

func TestJVMHowAProcessEnds(t *testing.T) {
	t.Parallel()
	p := javaZoo(t)
	for end, want := range map[string][]any{
		"return": {0, trace.Passed, ""}, "exit": {3, trace.Failed, "exit status 3"},
		"throw": {1, trace.Failed, "failed in main"}, "thread": {0, trace.Failed, "failed in thread"},
	} {
		r := p.undisturbed(zooProgram("Ends", end)...)
		var message string
		if failures := r.Scenarios[0].Failures; failures != nil {
			message = strings.TrimPrefix(failures[0].Message, "java.lang.IllegalStateException: ")
		}
		assert.Equal(t, want, []any{r.code, r.Scenarios[0].Outcome, message}, end)
	}
	killed := p.record(append([]string{"--", "bash", "-c", `coproc { exec "$@"; }; read -ru "$COPROC"; kill -9 $!; wait $!`, "bash"}, zooProgram("Ends", "sleep")...)...)
	assert.Equal(t, 137, killed.code)
	assert.Equal(t, "Ends.main…{Ends.tick Ends.tick Ends.tick}", killed.outline(killed.one(".main")))
}

func TestJVMNeedsNoPrivileges(t *testing.T) {
	t.Parallel()
	// Another JDK may be in a home that nobody cannot enter.
	const system = "/usr/bin/java"
	needProgram(t, system)
	needProgram(t, "mvn")
	p := public(t)
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "App.java"), []byte(halving), 0o644))
	p.must(system+"c", "-g", "App.java")
	out := finish(t, unprivileged(p.with("HOME=/nonexistent").command(rootline, "run", "--out", "run.rootline", "--", system, "App")))
	assert.Equal(t, 1, out.code)
	assert.Contains(t, firstSuspect(out.stderr), "App.halve  App.java:2")
	assert.NotContains(t, out.stderr, "Note:")
	assert.Equal(t, "spool", p.open(filepath.Join(p.folder, "run.rootline"), out).Processes[0].Probe)
}

func TestJVMKeepsTheUsersOptionsInAnyFolder(t *testing.T) {
	t.Parallel()
	p := scratch(t, "my app's żółw+1/App.java", "public class App { public static void main(String[] args) {\r\n"+
		"System.out.println(System.getProperty(\"own\")); // \xe9\r\n}}").java(8)
	p.folder = filepath.Join(p.folder, "my app's żółw+1")
	p.ok("javac", "-encoding", "ISO-8859-1", "App.java")
	r := p.with("JAVA_TOOL_OPTIONS=-Down=kept", "TMPDIR="+p.folder).undisturbed("java", "App")
	assert.Equal(t, "kept\n", r.stdout)
	assert.Equal(t, "App.java", r.one("App.main").File)

	inner := p.record("--", rootline, "run", "--out", "inner.rootline", "--", "java", "App")
	assert.Equal(t, "null\n", inner.stdout)
	p.open(filepath.Join(p.folder, "inner.rootline"), output{}).one("App.main")
}

func TestJVMScope(t *testing.T) {
	t.Parallel()
	p := javaZoo(t)
	names := func(flags ...string) string {
		return strings.Join(column(p.record(append(append(flags, "--"), zooProgram("Logs")...)...).ofKind("call", ""), nameOf), " ")
	}
	assert.NotContains(t, names(), "slf4j")
	chosen := names("--include", "org.slf4j", "--exclude", "zoo.Logs$Order", "--exclude", "org.slf4j.helpers")
	assert.Contains(t, chosen, "org.slf4j.LoggerFactory.getLogger")
	assert.Contains(t, chosen, "zoo.Logs.logback")
	assert.NotRegexp(t, `Order|\.helpers\.`, chosen)
	assert.Contains(t, p.record(append([]string{"--"}, maven("validate")...)...).stderr, "no JVM ran the project's code")
}

func TestJVMEnvRecordsWhatAnIDEStarts(t *testing.T) {
	t.Parallel()
	p := compiled(t, halving)
	variable := strings.TrimSpace(p.must(rootline, "env"))
	option, found := strings.CutPrefix(variable, "JAVA_TOOL_OPTIONS=")
	require.True(t, found, variable)
	for _, out := range []output{p.with(variable).plain("java", "App"), p.plain("java", option, "App")} {
		assert.Equal(t, 1, out.code)
		assert.Contains(t, firstSuspect(out.stderr), "App.halve  App.java:2")
	}
	recordings, err := filepath.Glob(filepath.Join(p.folder, ".rootline/*.rootline"))
	require.NoError(t, err)
	require.Len(t, recordings, 2)
	assert.Contains(t, p.must(rootline, "tree"), "App.halve(n=8) -> 4")
}

func TestJVMARuntimeThatTakesNoAgentStillRuns(t *testing.T) {
	t.Parallel()
	p := compiled(t, halving).java(11)
	linked := p.plain("jlink", "--add-modules", "java.base", "--output", "small")
	if strings.Contains(linked.stdout+linked.stderr, "does not support linking") {
		t.Skip("this JDK comes without what jlink needs")
	}
	require.Zero(t, linked.code, linked.stdout, linked.stderr)
	r := p.record("--", "small/bin/java", "App")
	assert.Contains(t, r.stderr, "NullPointerException")
	assert.Contains(t, r.stderr, "lacks the module java.instrument")
}
