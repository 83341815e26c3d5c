package target

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAFolderWhoseClaimHasLapsedIsSwept(t *testing.T) {
	parent := t.TempDir()
	made := func(name string) string {
		require.NoError(t, os.MkdirAll(filepath.Join(parent, name, "within"), 0o755))
		return filepath.Join(parent, name)
	}
	held := ClaimPath(made("rootline-held"))
	require.NotNil(t, held)
	defer held.Close()
	made("rootline-checkout")
	for _, name := range []string{"rootline-dead", ".rootline-dead", "other", "rootline-foreign"} {
		require.NoError(t, ClaimPath(made(name)).Close())
	}
	require.NoError(t, os.Symlink("other", filepath.Join(parent, "rootline-link")))
	require.NoError(t, os.Symlink("../other/"+ClaimName, filepath.Join(made("rootline-borrowed"), ClaimName)))
	want := []string{"other", "rootline-borrowed", "rootline-checkout", "rootline-held", "rootline-link"}
	if os.Chown(filepath.Join(parent, "rootline-foreign", ClaimName), os.Geteuid()+1, -1) == nil {
		want = append(want, "rootline-foreign")
	}

	removeAbandonedIn(parent)
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	assert.ElementsMatch(t, want, left)
	assert.DirExists(t, filepath.Join(parent, "other/within"))
}
