package golang

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
)

func TestInliningIsKeptOnlyIfATestedPackageMayCountAllocations(t *testing.T) {
	module := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":                   "module shop\n\ngo 1.22\n",
		"web/web_test.go":          "package web\n",
		"text/words/words_test.go": "package words // testing.AllocsPerRun\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(module, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(module, name), []byte(text), 0o600))
	}
	t.Chdir(module)
	path, err := exec.LookPath("go")
	require.NoError(t, err)
	for line, want := range map[string]bool{
		"go test":                          false,
		"go test -run Cart -count=1 ./web": false,
		"go test ./text":                   false,
		"go test ./text/...":               true,
		"go test ./web ./text/words":       true,
		"go test ./...":                    true,
		"go test shop/web":                 true,
		"go -C text/words test":            true,
		"go -C web test ../text/words":     true,
		"make test":                        true,
		"go run ./web":                     false,
	} {
		needs, modules := needsInlining(&target.Command{Path: path, Args: strings.Fields(line), Env: os.Environ()}, nil)
		assert.Equal(t, want, needs, line)
		assert.Equal(t, []string{"shop"}, modules, line)
	}
}
