package weave

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/build"
	"go/format"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/symbolize/gobin"
)

// standard returns the compilation of one of the standard library's packages.
func standard(t *testing.T, pkg string, flags ...string) (*compilation, string) {
	context := build.Default
	context.CgoEnabled, context.GOROOT = false, goRoot(t)
	found, err := context.Import(pkg, "", 0)
	require.NoError(t, err)
	args := append(flags, "-std", "-p", pkg)
	for _, name := range found.GoFiles {
		args = append(args, filepath.Join(found.Dir, name))
	}
	return newCompilation(args, pkg), found.Dir
}

// No linter sees _probe, whose files are whole only within the packages that they are added to.
func TestTheProbeIsFormattedAndPassesVet(t *testing.T) {
	require.NoError(t, fs.WalkDir(own, "_probe", func(name string, _ fs.DirEntry, _ error) error {
		if text, err := own.ReadFile(name); err == nil {
			formatted, err := format.Source(text)
			assert.True(t, err == nil && bytes.Equal(text, formatted), "run gofmt on %s", name)
		}
		return nil
	}))

	folder, overlay := t.TempDir(), map[string]string{}
	put := func(path, text string) {
		overlay[path] = filepath.Join(folder, strings.ReplaceAll(path, "/", "_"))
		require.NoError(t, os.WriteFile(overlay[path], []byte(text), 0o600))
	}
	put("imports", "packagefile internal/runtime/syscall/linux=\n")
	imports := overlay["imports"]
	clear(overlay)
	vet := []string{"vet", "-overlay", filepath.Join(folder, "overlay.json"), "-trimpath"}
	for pkg := range hooks {
		if !gobin.Standard(pkg) {
			continue
		}
		c, home := standard(t, pkg, "-importcfg", imports)
		made, err := c.weave()
		require.NoError(t, err, pkg)
		for path, text := range made.replaced {
			put(path, text)
		}
		for name, text := range made.added {
			put(filepath.Join(home, name), text)
		}
		vet = append(vet, pkg)
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(vet[2], text, 0o600))
	output, err := exec.Command("go", vet...).CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestWovenFilesKeepTheirLinesAndStillParse(t *testing.T) {
	for _, pkg := range []string{"fmt", "go/types", "net/http", "regexp/syntax", "slices", "text/template/parse"} {
		c, _ := standard(t, pkg, Included)
		made, err := c.weave()
		require.NoError(t, err)
		require.NotEmpty(t, made.replaced)
		for path, text := range made.replaced {
			original, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, bytes.Count(original, []byte("\n"))+1, strings.Count(text, "\n"), path)
			_, err = parse(path, []byte(text))
			assert.NoError(t, err)
		}
	}
}

func TestWhatRunsWhereNothingMayAllocateIsNotWoven(t *testing.T) {
	for _, pkg := range []string{"sync", "sync/atomic", "syscall", "time", "internal/poll"} {
		c, _ := standard(t, pkg, Included)
		made, err := c.weave()
		require.NoError(t, err)
		assert.Empty(t, made.replaced, pkg)
	}
}

func TestWhatMayEndAFunction(t *testing.T) {
	for body, want := range map[string]bool{
		"return 1;;": true, "(panic)(1)": true, "for {}": true, "L: goto L": true, "select {}": true, "if a { return } else { panic(1) }": true,
		"switch { case a: fallthrough; default: return }": true, "switch a.(type) { default: return }": true,
		"": false, "f()": false, "<-c": false, "for a {}": false, "for range a { return }": false, "if a { return }": false,
		"switch { case a: return }": false, "switch { default: }": false, "select { case <-c: }": false,
	} {
		s, err := parse("a.go", []byte("package a\nfunc f() {"+body+"}"))
		require.NoError(t, err)
		assert.Equal(t, want, mayTerminate(s.tree.Decls[0].(*ast.FuncDecl).Body), body)
	}
}

func TestAHookWithNoPlaceIsNamed(t *testing.T) {
	for _, text := range []string{"func other() {}", "func (l *Logger) output() { write() }"} {
		s, err := parse("log.go", []byte("package log\n"+text))
		require.NoError(t, err)
		assert.EqualError(t, placeHooks(hooks["log"], []*source{s}),
			"cannot instrument Logger.output: this version of the library is not supported")
	}
}

func TestTheEncoderWritesTheVectors(t *testing.T) {
	vectors, err := os.ReadFile("../../batch/testdata/vectors.txt")
	require.NoError(t, err)
	// It has no use for these tags.
	unused := regexp.MustCompile(`float|digits|join`)
	var steps, want []string
	for line := range strings.Lines(string(vectors)) {
		if columns := strings.Split(line, " | "); (columns[0] == "value" || columns[0] == "error") && !unused.MatchString(columns[1]) {
			steps, want = append(steps, columns[1]), append(want, columns[2])
		}
	}
	driver, err := os.ReadFile("testdata/encode.go")
	require.NoError(t, err)
	run := exec.Command("go", "run", "-trimpath", "a.go", "b.go")
	run.Dir, run.Stdin = t.TempDir(), strings.NewReader(strings.Join(steps, "\n"))
	encoder := strings.Replace(hookFiles("runtime")["rootline_encoder.go"], "package runtime", "package main", 1) + constants()
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, "a.go"), driver, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, "b.go"), []byte(encoder), 0o600))
	written, err := run.CombinedOutput()
	require.NoError(t, err, "%s", written)
	require.Greater(t, len(want), 10)
	assert.Equal(t, want, strings.Fields(string(written)))
}
