package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// reflectionService compiles testdata/reflection with the JDK under test, and returns the command that starts it.
func reflectionService(t *testing.T) (p place, command []string, hasRecords bool) {
	p = scratch(t, "manifest", "Premain-Class: mirror.OtherAgent\nCan-Retransform-Classes: true\n").java(8)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS(in(t, "reflection").folder)))
	command = []string{"java", "-javaagent:other.jar", "-cp", "classes", "mirror.Service", "PORT", "subjects.Classic"}
	sources := "mirror/*.java subjects/*.java library/*.java"
	kit, _ := jdkUnderTest()
	if hasRecords = kit.version >= 17; hasRecords {
		command, sources = append(command, "modern.Modern"), sources+" modern/*.java"
	}
	p.ok("sh", "-ec", `mkdir classes; javac -g -parameters -d classes `+sources+`
		rm classes/library/Absent.class; mv classes/library/Generated.class generated.bytes
		jar cfm other.jar manifest -C classes mirror/OtherAgent.class`)
	return p, command, hasRecords
}

// A reflectionWatch compares what a service sees by reflection, and what it computes, with what it did at its start.
type reflectionWatch struct {
	service
	view, work string
}

func watchReflection(s service) reflectionWatch {
	w := reflectionWatch{s, s.get("/view"), s.get("/work")}
	for _, seen := range []string{"parameter [grams, true, 0]", "parameter [minutes, true, 0]", "parameter [times, true, 0]", "receiver [", "Typed("} {
		require.Contains(s.t, w.view, seen)
	}
	require.Contains(s.t, w.work, "200 [[42, 3, -1, 2, found, bb, by an agent, whole, near, [item]]")
	return w
}

func (w reflectionWatch) check(when string) {
	w.t.Helper()
	require.Equal(w.t, w.work, w.get("/work"), when)
	before, now := strings.Split(w.view, "\n"), strings.Split(w.get("/view"), "\n")
	var class string
	for i := range min(len(before), len(now)) {
		if strings.HasPrefix(before[i], "class ") {
			class = before[i]
		}
		assert.Equal(w.t, before[i], now[i], "%s, in %s", when, class)
	}
	require.False(w.t, w.t.Failed())
	require.Len(w.t, now, len(before), when)
}

// attach returns once the probes are in. The library's classes get only their hooks.
func (w reflectionWatch) attach(flags ...string) recorder {
	return w.service.attach(append([]string{"--pid", w.pid(), "--exclude", "mirror", "--exclude", "library"}, flags...)...)
}

func TestJVMReflectionSeesTheSameThroughAttachAndDetach(t *testing.T) {
	p, command, hasRecords := reflectionService(t)
	for name, start := range map[string]func(place, ...string) service{"attach API": place.service, "standby": place.onStandby} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := p
			p.t = t
			w := watchReflection(start(p, command...))

			attached := w.attach()
			w.check("while attached")
			r := attached.detach()
			w.check("after the detach")
			assert.Equal(t, map[string]string{"grams": "21"}, r.one("Scale.price").Args)
			assert.Equal(t, `"a"`, r.named("Repository.find")[0].Args["sku"])
			assert.Equal(t, `"by an agent"`, r.one("Patched.origin").Result)
			if hasRecords {
				assert.Equal(t, "60", r.one("Letter.postage").Result)
				assert.Equal(t, "8", r.one("Box.volume").Result)
			}
			checkOnlyPartialIsLeftAlone(r)

			attached = w.attach("--max-overhead", "1%")
			w.until("a function to be muted", func() bool {
				w.get("/hot")
				return attached.peek(func(r *trace.Recording) bool { return len(throttling(r, true)) > 0 })
			})
			w.check("while a function is muted")
			attached.stop(syscall.SIGKILL)
			w.untilAtRest()

			// The classes are changed back before the next attach is answered.
			attached = w.attach("--exclude", "subjects", "--exclude", "modern")
			w.check("after the collector was killed")
			attached.detach()
			assert.NotContains(t, w.log.String(), "Unused was initialised")
			assert.NotContains(t, w.log.String(), "Exception")
		})
	}
}

// checkOnlyPartialIsLeftAlone allows a note on the one class whose parameter names cannot be read, on a JDK that would lose them.
func checkOnlyPartialIsLeftAlone(r *recorded) {
	for _, note := range r.Notes {
		if note.Kind != trace.Outside {
			assert.Contains(r.t, note.Text, "subjects.Classic$Partial runs as it is and is not recorded: this JVM would lose its parameter names")
		}
	}
}

func TestJVMReflectionSeesTheSameInARun(t *testing.T) {
	t.Parallel()
	p, command, _ := reflectionService(t)
	out := filepath.Join(t.TempDir(), "run.rootline")
	plain := p.service(command...)
	recorded := watchReflection(p.service(slices.Concat([]string{rootline, "run", "--out", out, "--exclude", "mirror", "--"}, command)...))
	// The order of methods differs from one process to the next.
	sorted := func(view string) []string {
		return slices.Sorted(strings.FieldsFuncSeq(view, func(c rune) bool { return strings.ContainsRune("\n,[] ", c) }))
	}
	assert.True(t, slices.Equal(sorted(plain.get("/view")), sorted(recorded.view)))
	assert.Equal(t, plain.get("/work"), recorded.work)
}
