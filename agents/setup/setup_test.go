package setup

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

const mcpFile, hooksFile, codexFile, skillFile = ".mcp.json", ".claude/settings.json", ".codex/config.toml", ".claude/skills/rootline/SKILL.md"

type project struct {
	t      *testing.T
	folder string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir()}
	require.NoError(t, os.Mkdir(p.path(".git"), 0o755))
	return p
}

func (p project) path(name string) string { return filepath.Join(p.folder, name) }

func (p project) write(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(text), 0o600))
}

// files returns the text of each, with "/" for a folder, and without Rootline's own folder.
func (p project) files() map[string]string {
	files := map[string]string{}
	require.NoError(p.t, fs.WalkDir(os.DirFS(p.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".rootline" {
			return fs.SkipDir
		}
		if files[name] = "/"; !entry.IsDir() {
			data, _ := os.ReadFile(p.path(name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func (p project) prepare(o Options) (*Plan, error) {
	o.Folder, o.Program = p.folder, "rootline"
	return Prepare(o)
}

func (p project) run(o Options) *Plan {
	p.t.Helper()
	plan, err := p.prepare(o)
	require.NoError(p.t, err)
	defer plan.Close()
	require.NoError(p.t, plan.Apply())
	return plan
}

func decoded(t *testing.T, name, text string) gjson.Result {
	t.Helper()
	data := []byte(strings.TrimPrefix(text, byteOrderMark))
	var err error
	if name == codexFile {
		var settings map[string]any
		require.NoError(t, toml.Unmarshal(data, &settings), text)
		data, err = json.Marshal(settings)
	} else {
		data, err = hujson.Standardize(data)
	}
	require.NoError(t, err, text)
	return gjson.ParseBytes(data)
}

// within reports whether a text has all the bytes of another, in their order.
func within(part, whole string) bool {
	for i := range len(part) {
		var found bool
		if _, whole, found = strings.Cut(whole, part[i:i+1]); !found {
			return false
		}
	}
	return true
}

// roundTrip checks that a file gets its entries and loses nothing, that a second run changes nothing, and that undoing is exact.
func (p project) roundTrip(name, text string) string {
	t := p.t
	t.Helper()
	client, entry, want := "claude", "mcpServers.rootline.args.0", "mcp"
	switch name {
	case codexFile:
		client, entry = "codex", "mcp_servers.rootline.args.0"
	case hooksFile:
		entry, want = "hooks.PostToolUseFailure|@reverse|0.hooks.0.command", "rootline"+hookEnding
	}
	p.write(name, text)
	before := p.files()
	require.Contains(t, p.run(Options{Client: client}).Diff(), "+++ "+name)
	after := p.files()[name]
	require.Equal(t, want, decoded(t, name, after).Get(entry).String(), after)
	require.True(t, within(text, after) || strings.Trim(text, space+byteOrderMark) == "", "%q became %q", text, after)
	if strings.Contains(text, "\r\n") {
		require.NotRegexp(t, "[^\r]\n", after)
	}
	require.Empty(t, p.run(Options{Client: client}).Diff())
	p.run(Options{Client: client, Undo: true})
	require.Equal(t, before, p.files())
	require.Empty(t, p.run(Options{Client: client, Undo: true}).Diff())
	return after
}

func TestANewProjectIsSetUpAndLeftAsItWas(t *testing.T) {
	for client, names := range map[string][]string{
		"claude": {mcpFile, hooksFile, skillFile},
		"codex":  {codexFile, ".agents/skills/rootline/SKILL.md"},
		"cursor": {".cursor/mcp.json", ".cursor/skills/rootline/SKILL.md"},
	} {
		p := newProject(t)
		before := p.files()
		diff := p.run(Options{Client: client}).Diff()
		for _, name := range names {
			require.Contains(t, p.files()[name], "rootline")
			require.Contains(t, diff, "--- /dev/null\n+++ "+name+"\n")
		}
		require.Empty(t, p.run(Options{Client: client}).Diff())
		p.run(Options{Client: client, Undo: true})
		require.Equal(t, before, p.files())
	}
}

func TestSettingsLoseNothing(t *testing.T) {
	for name, texts := range map[string][]string{
		mcpFile: {
			"", "\n", "{}", "{ }\n", `{"mcpServers":{}}`, "{\n  \"mcpServers\": {\n    // none yet\n  }\n}\n",
			`{"z":1.50,"mcpServers":{"db":{"command":"db","env":{"K":"\u00e9<"}}},"a":[]}`,
			"// top\n{\n\t\"mcpServers\": {\n\t\t\"db\": {}, // last\n\t},\n} // end\n",
			"{\n    \"other\": true // why\n}",
		},
		hooksFile: {
			`{"hooks": {"PostToolUse": []}}`,
			"{\n  \"permissions\": {\"allow\": [\"Bash(ls)\"]},\n  \"hooks\": {\n    \"PostToolUse\": [\n" +
				"      {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}\n    ]\n  }\n}\n",
		},
		codexFile: {
			"", "# only a comment", "model = 'a'\n\n\n", "[mcp_servers]\n", "mcp_servers.db.command = 'db'\n",
			"note = '''\n[mcp_servers.rootline]\n'''\n[mcp_servers.db] # ours\ncommand = \"db\"\n# end\n",
		},
	} {
		for _, text := range texts {
			for _, saved := range []string{text, byteOrderMark + text, strings.ReplaceAll(text, "\n", "\r\n")} {
				newProject(t).roundTrip(name, saved)
			}
		}
	}
}

func TestEntriesAreLaidOutAsTheirNeighbours(t *testing.T) {
	require.Equal(t, "{\n\t\"mcpServers\": {\n\t\t\"db\": {}, // ours\n\t\t\"rootline\": {\n\t\t\t\"type\": \"stdio\",\n"+
		"\t\t\t\"command\": \"rootline\",\n\t\t\t\"args\": [\n\t\t\t\t\"mcp\"\n\t\t\t]\n\t\t}\n\t}\n}\n",
		newProject(t).roundTrip(mcpFile, "{\n\t\"mcpServers\": {\n\t\t\"db\": {} // ours\n\t}\n}\n"))
}

func TestAnyLayoutKeepsItsCommentsAndValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	gaps := []string{"", "", " ", "\n", "\n\t", " /* c, */ ", " // c}\n"}
	server := jsonServer{program: "rootline", args: []string{"mcp"}}
	const own = `"rootline":{"args":["mcp"]}`
	for range 2000 {
		var text string
		template := []string{`{ "mcpServers" : { "a" : 1 , ` + own + ` , "b" : 2 } }`, `{ "k" : 0 , "mcpServers" : { ` + own + ` } }`,
			`{ "mcpServers" : { "a" : 1 , ` + own + ` } , }`, `{ "mcpServers" : { ` + own + ` , } , "k" : 0 }`}[random.IntN(4)]
		for _, token := range strings.Fields(template) {
			// A comment within what is removed goes with it.
			if text += token; token != `"mcpServers"` && !strings.HasSuffix(strings.TrimSpace(text), `"mcpServers":`) {
				text += gaps[random.IntN(len(gaps))]
			}
		}
		removed, err := server.remove(text)
		require.NoError(t, err, text)
		added, err := server.add(removed)
		require.NoError(t, err, removed)
		require.False(t, decoded(t, mcpFile, removed).Get("mcpServers.rootline").Exists())
		require.True(t, decoded(t, mcpFile, added).Get("mcpServers.rootline").Exists())
		for _, edited := range []string{removed, added} {
			require.Equal(t, strings.Count(text, " c"), strings.Count(edited, " c"), "%q became %q", text, edited)
			const others = "[k,mcpServers.a,mcpServers.b]"
			require.Equal(t, decoded(t, mcpFile, text).Get(others).Raw, decoded(t, mcpFile, edited).Get(others).Raw)
		}
	}
}

func TestUndoKeepsWhatCameLater(t *testing.T) {
	p := newProject(t)
	p.write(mcpFile, "{}")
	p.run(Options{Client: "claude"})
	p.run(Options{Client: "codex"})
	files := p.files()
	p.write(mcpFile, strings.Replace(files[mcpFile], "    }\n  }", "    },\n    \"db\": {}\n  }", 1))
	p.write(hooksFile, strings.Replace(files[hooksFile], `"hooks": [`, `"hooks": [{"command": "lint"},`, 1))
	p.write(codexFile, files[codexFile]+"[mcp_servers.rootline.env]\nA = '''\nb'''\n\n# the database\n[mcp_servers.db]\n")
	p.write(skillFile, strings.Replace(files[skillFile], "pytest", "make check", 1))

	require.Equal(t, []string{skillFile + " is left as it is: it has been edited."}, p.run(Options{Client: "claude"}).Notes)
	p.run(Options{Client: "claude", Undo: true})
	p.run(Options{Client: "codex", Undo: true})
	files = p.files()
	require.Equal(t, "{\n  \"mcpServers\": {\n    \"db\": {}\n  }\n}", files[mcpFile])
	require.JSONEq(t, `{"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [{"command": "lint"}]}]}}`, files[hooksFile])
	require.Equal(t, "\n# the database\n[mcp_servers.db]\n", files[codexFile])
	require.Contains(t, files[skillFile], "make check")
}

func TestAnEntryThatIsThereIsKept(t *testing.T) {
	p := newProject(t)
	const tuned = `{"mcpServers": {"rootline": {"command": "/opt/rootline", "args": ["mcp"], "env": {"A": "b"}}}}`
	p.write(mcpFile, tuned)
	p.write(skillFile, withChecksum("an earlier version\n"))
	p.run(Options{Client: "claude"})
	require.Equal(t, tuned, p.files()[mcpFile])
	require.Equal(t, withChecksum(Skill), p.files()[skillFile])
	p.run(Options{Client: "codex"})
	for _, client := range []string{"claude", "codex"} {
		p.run(Options{Client: client, AllowRun: true})
		require.Empty(t, p.run(Options{Client: client, AllowRun: true}).Diff())
	}
	require.Equal(t, strings.Replace(tuned, `"mcp"`, `"mcp", "--allow-run"`, 1), p.files()[mcpFile])
	require.JSONEq(t, `{"command": "rootline", "args": ["mcp", "--allow-run"], "tool_timeout_sec": 660}`,
		decoded(t, codexFile, p.files()[codexFile]).Get("mcp_servers.rootline.{command,args,tool_timeout_sec}").Raw)

	const foreign = `{"mcpServers": {"rootline": {"url": "http://localhost:1"}}}`
	p.write(mcpFile, foreign)
	require.Len(t, p.run(Options{Client: "claude"}).Notes, 1)
	p.run(Options{Client: "claude", Undo: true})
	require.Equal(t, foreign, p.files()[mcpFile])
}

func TestCodexIsToldToPassTheUsersVariables(t *testing.T) {
	const entry = "[mcp_servers.rootline]\ncommand = 'rootline'\nargs = ['mcp', '--allow-run']"
	environment := []string{"SHOP_DATABASE=postgres://shop:hunter2@db", "PWD=/here", "CODEX_API_KEY=key", "BASH_FUNC_f%%=() { :; }"}
	for name, text := range map[string]string{
		"no entry":             "model = 'any'\n",
		"an entry, unended":    entry,
		"a table within":       entry + "\n\n[mcp_servers.rootline.env]\nA = 'b'\n[mcp_servers.db]\nenv_vars = []\n",
		"a list of the user's": entry + "\r\n'env_vars' = [ # mine\r\n  'MINE', { name = 'JAVA_HOME', source = 'local' }]\r\n",
	} {
		p := newProject(t)
		p.write(codexFile, text)
		passed := func(environment ...string) (names []string) {
			p.run(Options{Client: "codex", AllowRun: true, Environment: environment})
			for _, item := range decoded(t, codexFile, p.files()[codexFile]).Get("mcp_servers.rootline.env_vars").Array() {
				names = append(names, cmp.Or(item.Get("name").String(), item.String()))
			}
			return names
		}
		first := passed(environment...)
		require.ElementsMatch(t, append(slices.Clone(usualVariables), "SHOP_DATABASE"),
			slices.DeleteFunc(slices.Clone(first), func(name string) bool { return name == "MINE" }), name)
		require.NotContains(t, p.files()[codexFile], "hunter2")
		require.True(t, within(text, p.files()[codexFile]), name)
		require.Equal(t, first, passed(environment...), name)
		require.Equal(t, append([]string{"LATER"}, first...), passed("LATER=1"), name)

		p.run(Options{Client: "codex", Undo: true})
		require.NotContains(t, p.files()[codexFile], "SHOP_DATABASE", name)
	}

	p := newProject(t)
	p.run(Options{Client: "codex", Environment: environment})
	require.NotContains(t, p.files()[codexFile], "env_vars", "a server that runs nothing needs none")
}

func TestABrokenFileStopsAllChanges(t *testing.T) {
	for _, broken := range []struct{ client, name, text, want string }{
		{"claude", hooksFile, "{\n  \"a\": 1\n  \"b\": 2\n}", "not valid JSON: line 3"},
		{"claude", hooksFile, "[]", "does not hold a JSON object"},
		{"claude", hooksFile, `{"hooks": []}`, `"hooks" is not an object`},
		{"claude", hooksFile, `{"hooks": {"PostToolUseFailure": {}}}`, `"PostToolUseFailure" is not an array`},
		{"claude", mcpFile, `{"mcpServers": null}`, `"mcpServers" is not an object`},
		{"claude", mcpFile, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"claude", mcpFile, strings.Repeat(" ", mostSettings+1), "larger than 4 MiB"},
		{"codex", codexFile, "a = 1\nb = \n", "not valid TOML: line 2"},
		{"codex", codexFile, "mcp_servers = { db = {} }\n", "yourself"},
	} {
		p := newProject(t)
		p.write(broken.name, broken.text)
		_, err := p.prepare(Options{Client: broken.client})
		require.ErrorContains(t, err, broken.name+": ")
		require.ErrorContains(t, err, broken.want)
	}
}

func TestLinksAndModesStay(t *testing.T) {
	p := newProject(t)
	p.write("shared/mcp.json", `{"mcpServers": {"db": {"env": {"KEY": "private"}}`+"\n}}")
	require.NoError(t, os.Symlink("shared/mcp.json", p.path(mcpFile)))
	p.run(Options{Client: "claude"})
	require.Contains(t, p.files()["shared/mcp.json"], "rootline")
	info, err := os.Stat(p.path(mcpFile))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())

	require.NoError(t, os.Chmod(p.path(hooksFile), 0o444))
	_, err = p.prepare(Options{Client: "claude", Undo: true})
	require.ErrorContains(t, err, "read-only")
}
