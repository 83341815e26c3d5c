package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheRootIsTheEnclosingRepositoryEvenThroughALink(t *testing.T) {
	base := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(base, "real/pkg"), 0o755))
	assert.Equal(t, filepath.Join(base, "real/pkg"), At(filepath.Join(base, "real/pkg")).Root)

	// In a worktree .git is a file.
	require.NoError(t, os.WriteFile(filepath.Join(base, "real/.git"), nil, 0o600))
	require.NoError(t, os.Symlink("real", filepath.Join(base, "link")))
	p := At(filepath.Join(base, "link/pkg"))
	for path, want := range map[string]bool{"link/pkg/a.go": true, "real/pkg/a.go": true, "really/pkg/a.go": false} {
		relative, inside := p.Relative(filepath.Join(base, path))
		assert.Equal(t, want, inside, path)
		assert.Equal(t, want, relative == "pkg/a.go", path)
	}
}

func TestScope(t *testing.T) {
	scope, err := NewScope(nil, []string{" lib/... ", "com.shop.*", "own/gen/kept/"}, []string{"lib/internal", "own/gen"})
	require.NoError(t, err)
	for pkg, want := range map[string]bool{
		"lib": true, "lib/sub": true, "library": false, "lib/internal/x": false, "com.shop.pay": true, "com.shopping": false,
	} {
		assert.Equal(t, want, scope.Contains(pkg, false), pkg)
	}
	for pkg, want := range map[string]bool{"own": true, "own/gen": false, "own/general": true, "own/gen/kept": true} {
		assert.Equal(t, want, scope.Contains(pkg, true), pkg)
	}
	for _, typed := range []string{"", "./...", "/abs/path", "a b", "-flag", "a/*/b"} {
		_, err := NewScope(nil, nil, []string{typed})
		assert.ErrorContains(t, err, "is not a package", typed)
	}
}
