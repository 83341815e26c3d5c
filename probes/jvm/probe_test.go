package jvm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARuntimeIsKnownByItsReleaseFile(t *testing.T) {
	for release, takes := range map[string]bool{
		`JAVA_VERSION="1.7.0_80"`: false, `JAVA_VERSION="1.8.0_472"`: true, "": true,
		"JAVA_VERSION=\"17.0.1\"\nMODULES=\"java.base\"\n": false, "JAVA_VERSION=\"17.0.1\"\nMODULES=\"java.base java.instrument\"\n": true,
	} {
		home := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "bin/java"), nil, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "release"), []byte(release), 0o644))
		assert.Equal(t, takes, checkRuntime(filepath.Join(home, "bin/java")) == nil, release)
	}
}
