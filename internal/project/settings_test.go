package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichSettingsCount(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.Chmod(top, 0o777|os.ModeSticky))
	for _, folder := range strings.Fields(". work work/mono work/mono/api work/mono/web work/mono/web/node_modules/x work/plain work/plain/app/db work/plain/a/b/c/d/e/f") {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(top, folder, settingsName), nil, 0o644))
	}
	require.NoError(t, os.Mkdir(filepath.Join(top, "work/mono/.git"), 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(top, "work/mono/api/tests"), 0o755))
	require.NoError(t, os.Symlink("work/mono/api/tests", filepath.Join(top, "link")))
	t.Setenv("HOME", filepath.Join(top, "work"))
	for _, c := range []struct{ folder, command, want string }{
		{"work/mono/api", "pytest", "work work/mono work/mono/api"},
		{"work/mono/api/tests", "pytest", "work work/mono work/mono/api"},
		{"link", "pytest", "work work/mono work/mono/api"},
		{"work/mono", "make test", "work work/mono work/mono/api work/mono/web"},
		{"work/mono/web", "pytest ../api/tests::test_one", "work work/mono work/mono/api work/mono/web"},
		{"work/mono/web", "go test ../api/...", "work work/mono work/mono/api work/mono/web"},
		{"work/plain/app", "pytest", "work work/plain work/plain/app/db"},
		{"work/plain", "make test", "work work/plain work/plain/a/b/c/d/e/f work/plain/app/db"},
		{"work/mono/web", "pytest ../../plain/a", "work work/mono work/mono/web work/plain work/plain/a/b/c/d/e/f"},
		{"work", "pytest", "work"},
		{"work/plain/app", "pytest db", "work work/plain work/plain/app/db"},
	} {
		var folders []string
		paths, complete := At(filepath.Join(top, c.folder)).SettingsFiles(strings.Fields(c.command))
		assert.True(t, complete)
		for _, path := range paths {
			folders = append(folders, strings.TrimPrefix(filepath.Dir(path), top+"/"))
		}
		assert.Equal(t, strings.Fields(c.want), folders, "%s in %s", c.command, c.folder)
	}
}

// withSettingsIn returns a new folder that has a settings file in each of some folders beneath it.
func withSettingsIn(t *testing.T, folders ...string) string {
	top := t.TempDir()
	for _, folder := range folders {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(top, folder, settingsName), nil, 0o644))
	}
	return top
}

func TestGitFindsTheSettingsInATreeThatIsTooLargeToSearch(t *testing.T) {
	top := withSettingsIn(t, "a/b/c", "a/vendor/x")
	search := func() ([]string, bool) {
		p := At(top)
		return p.searchSettings(&settingsSearch{root: "/", isOwn: p.HasPath, room: 2}, nil)
	}
	_, complete := search()
	assert.False(t, complete)
	require.NoError(t, exec.Command("git", "init", "-q", top).Run())
	paths, complete := search()
	assert.True(t, complete)
	assert.Equal(t, []string{filepath.Join(top, "a/b/c", settingsName)}, paths)
}

func TestWhichSettingsOfAServiceCount(t *testing.T) {
	root := withSettingsIn(t, "srv", "srv/api/billing", "srv/web", "opt/tool")
	for _, c := range []struct{ folder, command, want string }{
		{"/srv/api", "python -m billing", "/srv /srv/api/billing"},
		{"/", "python /opt/tool", "/opt/tool"},
	} {
		paths, complete := ServiceSettingsFiles(root, c.folder, strings.Fields(c.command))
		assert.True(t, complete)
		assert.Equal(t, c.want, strings.ReplaceAll(strings.Join(paths, " "), "/"+settingsName, ""))
	}
}
