package golang

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/target"
)

func TestOnlyTheGoCommandsOwnFlagsAreAmended(t *testing.T) {
	for typed, want := range map[string]string{
		"test -ldflags|-X a=b|./...":            "test|-ldflags|-s=false -w=false -X a=b|./...",
		"test ./... --gcflags=all=-N":           "test|./...|--gcflags=all=-dwarf=true -N",
		"test -gcflags=-d=checkptr=1":           "test|-gcflags=-dwarf=true -d=checkptr=1",
		"test . -args -ldflags=-x":              "test|.|-args|-ldflags=-x",
		"-C sub run -tags a -ldflags= . -o out": "-C|sub|run|-tags|a|-ldflags=-s=false -w=false |.|-o|out",
		"run . -ldflags=-x":                     "run|.|-ldflags=-x",
		"test -ldflags":                         "test|-ldflags",
		"test -c -ldflags=-s":                   "test|-c|-ldflags=-s",
		"build -ldflags=-s":                     "build|-ldflags=-s",
	} {
		before, quoted, _ := strings.Cut(typed, "|")
		args := append([]string{"go"}, strings.Fields(before)...)
		if quoted != "" {
			args = append(args, strings.Split(quoted, "|")...)
		}
		if own := ownGoCommand(&target.Command{Path: "/bin/go", Args: args}); own != nil {
			amendFlags(own.flags)
		}
		assert.Equal(t, want, strings.Join(args[1:], "|"))
	}
}

func TestSourceAsEditorsSaveIt(t *testing.T) {
	const clean = "package p\n\nfunc f() {\n\tprintln(\"é\")\n}\n"
	for name, text := range map[string]string{
		"clean": clean, "crlf": strings.ReplaceAll(clean, "\n", "\r\n"), "bom": "\ufeff" + clean, "no final newline": strings.TrimSpace(clean),
	} {
		path := filepath.Join(t.TempDir(), "f.go")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.Equal(t, []string{"func f() {", "\tprintln(\"é\")", "}"}, sources{}.function(path, 3), name)
		assert.Nil(t, sources{}.function(path, 2), "a file that changed after the build shows nothing wrong")
	}
}
