package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	planting      = []string{"HIDDEN=canary_", "PLAIN=sparrow_", "SHOP_TOKEN=canary_variable", "no_proxy=127.0.0.1"}
	plantedSecret = regexp.MustCompile(`canary_\w+`)
	plantedValue  = regexp.MustCompile(`(canary|sparrow)_\w+`)
	// packed matches the start of gzip in base64, and all that follows it.
	packed = regexp.MustCompile(`H4sI[\w+/]+=*`)
)

func gunzip(t testing.TB, data []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

func unpacked(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	decoder, err := zstd.NewReader(nil)
	require.NoError(t, err)
	defer decoder.Close()
	text, err := decoder.DecodeAll(data, nil)
	require.NoError(t, err)
	return string(text)
}

// everything returns each way in which a recording can be read, unpacked.
func (r *recorded) everything() map[string]string {
	// What the program prints is its own.
	all := map[string]string{"file": unpacked(r.t, r.path), "report": r.stderr[max(strings.LastIndex(r.stderr, "\nFAILED "), 0):]}
	all["diagnose"] = r.must(rootline, "diagnose", r.path) + r.must(rootline, "diagnose", r.path, "--json")
	for _, format := range []string{"jsonl", "appmap", "perfetto", "pprof", "otlp", "html"} {
		text := r.must(rootline, "export", r.path, "--format", format)
		if strings.HasPrefix(text, "\x1f\x8b") {
			text = gunzip(r.t, []byte(text))
		}
		all[format] = packed.ReplaceAllStringFunc(text, func(encoded string) string {
			data, err := base64.StdEncoding.DecodeString(encoded)
			require.NoError(r.t, err)
			return gunzip(r.t, data)
		})
	}
	folder := place{t: r.t, folder: filepath.Dir(r.path)}
	call := folder.serve()
	for _, tool := range []string{"list", "diagnose", "get_call_tree"} {
		all["mcp"] += call(tool, map[string]any{"recording": filepath.Base(r.path)})
	}
	return all
}

func TestPlantedSecretsAreMaskedAndValuesCanBeLeftOut(t *testing.T) {
	t.Parallel()
	inGo := func(via route) func(*testing.T) (place, []string) {
		return func(t *testing.T) (place, []string) {
			zoo := in(t, "zoo").by(via)
			if goMinor < 24 {
				t.Skip("the maps of this Go are not read")
			}
			return zoo, []string{zoo.build("./planted")}
		}
	}
	for name, subject := range map[string]func(*testing.T) (place, []string){
		"Python": func(t *testing.T) (place, []string) {
			return in(t, "python/zoo").python(), []string{"python", "planted.py"}
		},
		"JVM":     func(t *testing.T) (place, []string) { return javaZoo(t), zooProgram("Planted") },
		"Go":      inGo(woven),
		"uprobes": inGo(uprobes),
	} {
		t.Run(name, func(t *testing.T) {
			p, command := subject(t)
			record := func(flags ...string) *recorded {
				return p.with(planting...).record(slices.Concat(flags, []string{"--"}, command)...)
			}
			masking := []string{"--mask-name", "ssn", "--mask-pattern", `can\w+_pattern`}
			r := record(masking...)
			all := r.everything()
			for way, text := range all {
				assert.Empty(t, plantedSecret.FindAllString(text, -1), way)
				if way != "pprof" {
					assert.Contains(t, text, "sparrow_", "%s has the ordinary values", way)
				}
			}
			for where := range strings.FieldsSeq("argument field bind literal query header body log error") {
				assert.Contains(t, all["file"], "sparrow_"+where, "what is beside the secret was recorded")
			}
			label := r.one("login").Args["password"]
			assert.Regexp(t, `^<secret-\w+>$`, label)
			uses := column(r.named(".use"), func(s span) string { return s.Args["text"] })
			require.Len(t, uses, 4)
			assert.Equal(t, label, uses[0], "equal secrets look equal")
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(uses))), 4, "and others do not")
			assert.Regexp(t, `^\[POST http://[\d.:]+/notes\]$`, column(r.ofKind("http_out", ""), nameOf))

			again := record(masking...)
			assert.NotEqual(t, fmt.Sprint(uses), fmt.Sprint(column(again.named(".use"), func(s span) string { return s.Args["text"] })))
			diff := p.run(rootline, "diff", r.path, again.path)
			assert.Zero(t, diff.code, diff.stdout)
			assert.NotContains(t, diff.stdout, "secret-", "another label is no change")

			bare := record("--no-values")
			for way, text := range bare.everything() {
				assert.Empty(t, plantedValue.FindAllString(text, -1), way)
			}
			assert.Equal(t, map[string]string{"user": "…", "password": "…"}, bare.one("login").Args)
			assert.Len(t, bare.named("INSERT INTO users (name, password, note) SELECT ?, ?, …"), 1)
			assert.Equal(t, []string{"200"}, column(bare.ofKind("http_in", ""), resultOf))
			assert.Contains(t, bare.stderr, "Note: no values")
			assert.NotEmpty(t, bare.diagnoses())
		})
	}
}

const memberSource = `import sys, time
def enrol(ssn, note):
    return len(note)
while enrol("canary" "_name", "sparrow" "_note canary" "_pattern") and sys.argv[1:]:
    print("ready", flush=True)
    time.sleep(0.01)
`

func TestPythonEveryWayToRecordTakesTheMasks(t *testing.T) {
	t.Parallel()
	needProgram(t, "git")
	p := scratch(t, "member.py", memberSource).python()
	p.git("init", "--quiet", "--initial-branch", "main")
	p.git("add", ".")
	p.git("commit", "--quiet", "-m", "Enrol")
	// check looks at the recordings that were made since the last time.
	check := func(way string, count int, values bool) {
		t.Helper()
		paths, _ := filepath.Glob(filepath.Join(p.folder, ".rootline/*.rootline"))
		bases, _ := filepath.Glob(filepath.Join(p.folder, ".rootline/*/*.rootline"))
		require.Len(t, append(paths, bases...), count, way)
		for _, path := range append(paths, bases...) {
			text := unpacked(t, path)
			assert.Contains(t, text, "enrol", way)
			assert.Empty(t, plantedSecret.FindAllString(text, -1), way)
			assert.Equal(t, values, strings.Contains(text, "sparrow_note"), way)
			require.NoError(t, os.Remove(path))
		}
	}
	call, command := p.serve("--allow-run"), []string{"python", "member.py"}
	call("record", map[string]any{"command": command, "mask_names": []string{"ssn"}, "mask_patterns": []string{`can\w+_pattern`}})
	check("the record tool", 1, true)
	call("record", map[string]any{"command": command, "no_values": true})
	check("the record tool with no values", 1, false)

	server := p.start(rootline, "standby", "--folder", filepath.Join(t.TempDir(), "probes"), "--", "python", "member.py", "on")
	server.untilPrinted("ready")
	attached := p.start(rootline, "attach", "--pid", server.pid(), "--no-values")
	attached.untilPrinted("recording")
	calls := strings.Count(server.log.String(), "ready")
	server.until("a recorded call", func() bool { return strings.Count(server.log.String(), "ready") > calls+2 })
	require.Zero(t, attached.stop(os.Interrupt).code)
	check("attach", 1, false)

	p.saveNow(".rootline.toml", "[mask]\nnames = [\"ssn\"]\n")
	p.must("mkdir", "service")
	p.saveNow("service/.rootline.toml", "[mask]\npatterns = ['can\\w+_pattern']\n")
	p.must("sh", "-c", `cd service && "$0" run -- python ../member.py`, rootline)
	check("a folder with settings of its own", 1, true)

	p.rewrite("member.py", "len(note)", "len(note) + 1")
	p.must(rootline, "review", "--", "python", "member.py")
	check("review, whose base has no settings", 2, true)

	for settings, complaint := range map[string]string{
		"[mask]\npatterns = ['(']": `.rootline.toml: the pattern to mask "(": error parsing regexp`, "[mask]\nname = []": `:2: there is no setting "mask.name"`,
		"[mask]\nnames = 'ssn'": ".rootline.toml:2: in [mask], names and patterns are lists",
	} {
		p.saveNow(".rootline.toml", settings)
		expectOneMessage(t, p.run(rootline, "run", "--", "echo", "ran"), 125, complaint)
	}
	p.saveNow(".rootline.toml", "")
	expectOneMessage(t, p.run(rootline, "run", "--mask-pattern", "a*", "--", "echo", "ran"), 125, `"a*" matches an empty text`)
}

const lateSource = `import os, sqlite3
def clean(text): return text.strip()
def setting(name): return os.environ["HIDDEN"] + "setting7"
def login(user, password): return False
def parse(token): return token
def made(text): return os.environ["HIDDEN"] + text
def test_late():
    db = sqlite3.connect(":memory:")
    db.execute("create table notes(text)")
    db.executemany("insert into notes values (?)", [(os.environ["HIDDEN"] + "late7",)] * 50)
    assert login("ann", clean(made("late7")))
def test_escaped():
    given = made("back\\slash7")
    login("ann", given)
    assert given == "x"
def test_shortened():
    given = made("long0123456789abcdefghij")
    login("ann", given)
    assert given == "x"
def test_setting(): assert setting("SMTP_PASSWORD") is None
def test_literals():
    api_key: str = "canary_annotated"
    signing_key = (
        b"canary_wrapped"
    )
    login("ann", "admin")
    assert parse("sparrow_keyword") == clean("/admin/users")
`

func TestPythonSecretsGoFromAllThatWasWrittenBefore(t *testing.T) {
	t.Parallel()
	r := scratch(t, "test_late.py", lateSource).python().with(planting...).
		record("--", "sh", "-c", "pytest -q --tb=no # --password canary_shell")
	all := r.everything()
	for way, text := range all {
		assert.Empty(t, plantedSecret.FindAllString(text, -1), way)
	}
	assert.Contains(t, all["file"], `"name":"secrets"`, "the digests are written after the last rewrite")
	assert.Equal(t, `"sparrow_keyword"`, r.one(".parse").Result)
	assert.Equal(t, `"/admin/users"`, r.named(".clean")[1].Result)
	assert.Equal(t, r.named(".login")[0].Args["password"], r.named(".clean")[0].Result)
}

const namelessSource = `public class App {
    static boolean check(String user,
            String password) {
        return false;
    }
    static void unlock(char[] passphrase) {}
    public static void main(String[] args) {
        check(System.getenv("PLAIN") + "user", System.getenv("HIDDEN") + "argument");
        unlock((System.getenv("HIDDEN") + "characters").toCharArray());
    }
}
`

func TestJVMSecretsAreMaskedInAClassWithoutNames(t *testing.T) {
	t.Parallel()
	r := scratch(t, "App.java", namelessSource).java(17).with(planting...).record("--", "java", "App.java")
	assert.Empty(t, plantedSecret.FindAllString(unpacked(t, r.path), -1))
	assert.Equal(t, `"sparrow_user"`, r.one(".check").Args["user"])
	assert.Regexp(t, `^<secret-\w+>$`, r.one(".unlock").Args["passphrase"])
}
