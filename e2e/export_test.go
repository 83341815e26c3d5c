package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestExportsAreTriedOnEveryKindOfSpan(t *testing.T) {
	r := exportSubject(t, "merged")
	had, threads, processes := map[string]bool{}, map[string]map[uint64]bool{}, map[string]int{}
	runtimes := map[trace.ProcessID]string{}
	for _, p := range r.Processes {
		runtimes[p.ID], threads[p.Runtime] = p.Runtime, map[uint64]bool{}
		processes[p.Runtime]++
	}
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			runtime := runtimes[n.Process()]
			had[runtime+" "+string(n.Kind())], threads[runtime][n.Thread()] = true, true
			had[runtime+" "+map[trace.Ending]string{trace.Running: "running", trace.Threw: "threw"}[n.Ending()]] = true
		}
	}
	for _, runtime := range []string{"go", "python", "jvm"} {
		for _, what := range []string{"call", "sql", "http_in", "http_out", "running", "threw"} {
			assert.Contains(t, had, runtime+" "+what)
		}
		assert.Greater(t, len(threads[runtime]), 1, runtime)
		assert.Greater(t, processes[runtime], 1, runtime)
	}
}

func TestExportOfSomeScenarios(t *testing.T) {
	r := exportSubject(t, "pytest")
	lines := strings.Split(strings.TrimSpace(r.exported("jsonl", "--scenario", "unknown_book")), "\n")
	assert.Len(t, lines, len(r.where(func(s span) bool { return s.Scenario == "test_unknown_book" })))
	for _, format := range []string{"jsonl", "appmap", "perfetto", "otlp"} {
		text := r.exported(format, "--scenario", "unknown_book")
		assert.Contains(t, text, "9780000000000", format)
		assert.NotContains(t, text, "test_order", format)
	}
}

func TestExportWritesThePageThatViewDoes(t *testing.T) {
	r := exportSubject(t, "pytest")
	for _, flags := range [][]string{nil, {"--scenario", "unknown_book"}} {
		r.must(append([]string{rootline, "view", r.path, "--no-open", "--out", "page.html"}, flags...)...)
		assert.True(t, r.must("cat", "page.html") == r.exported("html", flags...), flags)
	}
}

func TestExportToAFile(t *testing.T) {
	r := exportSubject(t, "pytest")
	for _, format := range []string{"jsonl", "appmap", "perfetto", "pprof", "otlp", "html"} {
		assert.Empty(t, r.exported(format, "--out", "out"))
		assert.True(t, r.must("cat", "out") == r.exported(format), "%s is the same each time", format)
		assert.Equal(t, "600 out\n", r.must("sh", "-c", "stat -c '%a %n' $(ls -A); rm out"))
		if _, err := os.Stat("/dev/full"); err == nil {
			expectOneMessage(t, r.run("sh", "-c", `"$@" >/dev/full`, "sh", rootline, "export", r.path, "--format", format), 2, "no space left")
		}
	}
}

func TestExportTakesItsFormatFromTheFilesName(t *testing.T) {
	r := exportSubject(t, "pytest")
	for name, format := range map[string]string{
		"report.html": "html", "run.pprof": "pprof", "run.appmap.json": "appmap", "run.json": "jsonl", "html": "jsonl",
	} {
		r.must(rootline, "export", r.path, "--out", name)
		assert.True(t, r.must("cat", name) == r.exported(format), name)
	}
	r.exported("jsonl", "--out", "lines.html")
	assert.True(t, r.must("cat", "lines.html") == r.exported("jsonl"), "--format comes first")
}

func TestExportOfARecordingThatWasCutShortSaysSo(t *testing.T) {
	r := exportSubject(t, "pytest")
	whole := r.must("cat", r.path)
	out := scratch(t, "cut.rootline", whole[:len(whole)/2]).run(rootline, "export", "cut.rootline", "--format", "otlp", "--out", "cut.json")
	expectOneMessage(t, out, 0, "the recording is incomplete")
}

// spoil returns a copy of a recording in which a byte of its last chunk of spans or coverage records has changed.
func (r *recorded) spoil() string {
	data, err := os.ReadFile(r.path)
	require.NoError(r.t, err)
	for at := len(data) - 1; ; at-- {
		spoiled := slices.Clone(data)
		spoiled[at] ^= 0xff
		read, err := trace.Read(strings.NewReader(string(spoiled)), int64(len(data)))
		require.NoError(r.t, err)
		for _, s := range read.Scenarios {
			if _, err := read.Tree(s.ID); err != nil && read.Damage == nil {
				return string(spoiled)
			}
		}
	}
}

func TestAnExportThatFailsLosesNothing(t *testing.T) {
	r := exportSubject(t, "pytest")
	p := scratch(t, "run.rootline", r.must("cat", r.path), "spoiled.rootline", r.spoil(), "earlier.json", "keep me", "folder/file", "")
	require.NoError(t, os.Symlink("earlier.json", filepath.Join(p.folder, "link")))
	p.must(rootline, "export", "run.rootline", "--format", "perfetto", "--out", "timeline.json")
	before := p.must("sh", "-c", "ls -A; cksum *.*")
	for flags, message := range map[string]string{
		"run.rootline --format xml":                              "they are jsonl, appmap, perfetto, pprof, otlp, html",
		"run.rootline --out run.rootline":                        "is a recording",
		"run.rootline --out folder":                              "folder is in the way",
		"run.rootline --out link":                                "earlier.json is in the way",
		"run.rootline --out no/such/file":                        "cannot write no/such/file: no such file",
		"run.rootline --out -":                                   "--out takes a file",
		"run.rootline --out=":                                    "--out is empty",
		"run.rootline --format otlp --endpoint=":                 "--endpoint is empty",
		"run.rootline --format otlp --endpoint host:4318":        "begins with http://",
		"run.rootline --format otlp --header a=b":                "--header is for --endpoint",
		"run.rootline --format pprof --out-dir maps":             "--out-dir is for --format appmap",
		"run.rootline --format appmap --out-dir earlier.json":    "not a directory",
		"run.rootline --scenario nothing --out earlier.json":     "no scenario matches",
		"spoiled.rootline --format perfetto --out timeline.json": "damaged",
		"run.rootline --format appmap --out a.json --out-dir to": "none of the others",
	} {
		expectOneMessage(t, p.run(append([]string{rootline, "export"}, strings.Fields(flags)...)...), 2, message)
	}
	assert.Equal(t, before, p.must("sh", "-c", "ls -A; cksum *.*"))
}

func (r *recorded) pprof(flags ...string) *profile.Profile {
	p, err := profile.Parse(strings.NewReader(r.exported("pprof", flags...)))
	require.NoError(r.t, err)
	require.NoError(r.t, p.CheckValid())
	return p
}

func TestExportPprofCountsEveryCall(t *testing.T) {
	eachExportSubject(t, func(t *testing.T, r *recorded) {
		p := r.pprof()
		require.Equal(t, []string{"calls", "wall"}, []string{p.SampleType[0].Type, p.SampleType[1].Type})
		assert.Equal(t, r.Run.Start.UnixNano(), p.TimeNanos)
		want, got := map[string]int64{}, map[string]int64{}
		for _, s := range r.spans {
			if s.Kind != "call" {
				s.Name = "effects"
			}
			want[s.Scenario+": "+s.Name]++
			for name, calls := range s.Folded {
				want[s.Scenario+": "+name] += int64(calls)
			}
		}
		for _, sample := range p.Sample {
			leaf := sample.Location[0].Line[0].Function
			if leaf.Filename == "" {
				leaf = &profile.Function{Name: "effects"}
			}
			got[sample.Label["scenario"][0]+": "+leaf.Name] += sample.Value[0]
			assert.GreaterOrEqual(t, sample.Value[1], int64(0))
		}
		assert.Equal(t, want, got)
	})
}

func TestExportPprofHasStacksAndTimes(t *testing.T) {
	r := exportSubject(t, "awkward")
	var beneathWrap int64
	var parsing []string
	deepest := 0
	for _, sample := range r.pprof().Sample {
		var frames []string
		for _, location := range sample.Location {
			line := location.Line[0]
			frames = append(frames, line.Function.Name+" "+trace.Location{File: filepath.Base(line.Function.Filename), Line: int(line.Line)}.Where())
			if line.Function.Name == "__main__.wrap" {
				beneathWrap += sample.Value[1]
			}
		}
		if deepest = max(deepest, len(frames)); strings.HasPrefix(frames[0], "__main__.parse") {
			parsing = frames
		}
	}
	at := func(text string) string {
		return trace.Location{File: "awkward.py", Line: lineOf(t, "exports/awkward.py", text)}.Where()
	}
	require.GreaterOrEqual(t, len(parsing), 3)
	assert.Equal(t, []string{"__main__.parse " + at("def parse"), "__main__.wrap " + at("return parse("), "__main__.main " + at(`wrap("many")`)}, parsing[:3])
	wrap := r.node(r.one("__main__.wrap"))
	assert.EqualValues(t, wrap.End()-wrap.Start(), beneathWrap, "own times add up to the whole")
	assert.Equal(t, 512, deepest)
}
