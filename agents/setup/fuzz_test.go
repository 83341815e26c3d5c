package setup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// edits checks that an editor either refuses a text, or makes of it one that it can read and need not change again.
func edits(t *testing.T, e editor, text string) {
	if !utf8.ValidString(text) {
		return
	}
	added, err := e.add(text)
	if err == nil {
		again, err := e.add(added)
		require.NoError(t, err, added)
		require.Equal(t, added, again)
		text = added
	}
	if removed, err := e.remove(text); err == nil {
		again, err := e.remove(removed)
		require.NoError(t, err, removed)
		require.Equal(t, removed, again)
	}
}

func FuzzJSON(f *testing.F) {
	for _, text := range []string{
		"", "{}", "// a\r\n{\r\n\t\"a\": [1,], /* b */\r\n}", `{"mcpServers": {"a": {}, "rootline": {"args": ["mcp"]} /* , */ , "b": 1}}`,
		`{"hooks": {"PostToolUse": [{"hooks": [{"command": "rootline hook claude"}, 1]}, []]}}`, "{\"mcpServers\": { // a\n}}",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		edits(t, jsonServer{program: "rootline", args: []string{"mcp"}, allowRun: true}, text)
		edits(t, claudeHooks{"rootline" + hookEnding}, text)
	})
}

func FuzzTOML(f *testing.F) {
	for _, text := range []string{
		"", "a = '''\n[mcp_servers.rootline]\n'''", "mcp_servers = {a = 1}", "[[mcp_servers]]\r\n", "mcp_servers.rootline.args = ['mcp']",
		"[mcp_servers.rootline] # a\nargs = [\"mcp\"]\n[b]\n[mcp_servers.\"rootline\".env]\nA = 1",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		edits(t, tomlServer{"rootline", true, []string{"JAVA_HOME", "SHOP_MODE"}}, text)
	})
}

func TestSettingsThatNestWithoutEndAreRefused(t *testing.T) {
	deep := strings.Repeat("[", mostSettings-10)
	_, err := jsonServer{}.add(`{"a": ` + deep)
	require.ErrorContains(t, err, "limit")
	_, err = tomlServer{}.add("a = " + deep)
	require.ErrorContains(t, err, "nested")
	_, err = tomlServer{}.add(strings.Repeat("a.", mostSettings/2-10) + "a = 1")
	require.ErrorContains(t, err, "limit")
}
