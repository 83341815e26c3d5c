package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichSettingsCount(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.Chmod(top, 0o777|os.ModeSticky))
	for _, folder := range strings.Fields(". work work/mono work/mono/api work/mono/web work/mono/web/node_modules/x work/plain work/plain/app/db") {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(top, folder, settingsName), nil, 0o644))
	}
	require.NoError(t, os.Mkdir(filepath.Join(top, "work/mono/.git"), 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(top, "work/mono/api/tests"), 0o755))
	require.NoError(t, os.Symlink("work/mono/api/tests", filepath.Join(top, "link")))
	for _, c := range []struct{ folder, command, want string }{
		{"work/mono/api", "pytest", "work work/mono work/mono/api"},
		{"work/mono/api/tests", "pytest", "work work/mono work/mono/api"},
		{"link", "pytest", "work work/mono work/mono/api"},
		{"work/mono", "make test", "work work/mono work/mono/api work/mono/web"},
		{"work/mono/web", "pytest ../api/tests::test_one", "work work/mono work/mono/api work/mono/web"},
		{"work/mono/web", "go test ../api/...", "work work/mono work/mono/api work/mono/web"},
		{"work/plain/app", "pytest", "work work/plain"},
		{"work/plain/app", "pytest db", "work work/plain work/plain/app/db"},
	} {
		var folders []string
		for _, path := range At(filepath.Join(top, c.folder)).SettingsFiles(strings.Fields(c.command)) {
			folders = append(folders, strings.TrimPrefix(filepath.Dir(path), top+"/"))
		}
		assert.Equal(t, strings.Fields(c.want), folders, "%s in %s", c.command, c.folder)
	}
}
