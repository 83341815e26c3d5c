package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestPythonRedis(t *testing.T) {
	t.Parallel()
	socket := redis(t)
	_, silent := listener(t)
	p := in(t, "python/store").python()
	p.must("redis-cli", "-s", socket, "-n", "1", "SET", "mail:password", "stored canary")
	r := p.record("--", "python", "commands.py", socket, silent[strings.LastIndexByte(silent, ':')+1:])
	require.Zero(t, r.code, r.stderr)

	runs := r.named("__main__.run")
	require.Len(t, runs, 2)
	commands := r.ofKind("store", "")
	want := []string{
		"write FLUSHDB True", "write SET cart:1 True", `read GET cart:1 "pears"`, "read GET cart:2 nil", "write RPUSH queue 100",
		`write MULTI "OK"`, "write INCRBY visits 1", `read GET visits "1"`, "write EXEC 2", "write INCRBY cart:1 ResponseError", "write DEL cart:1 1",
	}
	require.Len(t, commands, 2*len(want)+6)
	for i := range runs {
		sent := commands[i*len(want):][:len(want)]
		assert.Equal(t, want, column(sent, func(s span) string {
			failure, _, _ := strings.Cut(s.Error, ":")
			return fmt.Sprintf("%s %s %s%s", strings.Trim(s.Attributes["access"], `"`), s.Name, s.Result, failure)
		}))
		assert.Len(t, r.node(sent[4]).Content(trace.ArgumentsPart).Value.Items[0].Value.Items, 100)
	}

	r.hidden()
	hash := r.node(r.one("HSET user:1")).Content(trace.ArgumentsPart).Value.Items[0].Value
	assert.Equal(t, trace.Secret, hash.At("82").Kind)
	assert.Contains(t, r.must(rootline, "tree", r.path, "--max-chars", "0"), `SET cart:1 ["pears", "EX", 60] -> True`)
	assert.Contains(t, r.must(rootline, "export", r.path, "--format", "otlp"), `"db.operation.name"`)

	var unrecorded []string
	for _, note := range r.Notes {
		if note.Kind == trace.Unrecorded {
			unrecorded = append(unrecorded, note.Package)
		}
	}
	assert.Equal(t, []string{"smtplib"}, unrecorded)
}

// Each edit leaves every test passing, and changes something that a report does not show or that looks like noise.
func TestPythonReviewComparesWholePayloads(t *testing.T) {
	t.Parallel()
	needProgram(t, "git")
	p := scratch(t).python().with("REDIS=unix://" + redis(t))
	require.NoError(t, os.CopyFS(p.folder, os.DirFS(in(t, "python/reviewed").folder)))
	p.git("init", "--quiet", "--initial-branch", "main")
	p.git("add", ".")
	p.git("commit", "--quiet", "-m", "Open the shop")
	p.rewrite("shop.py", "(name, 500)", "(name, 0)", "i < 99", "i < 8", "hashlib.sha256(raw.encode()).hexdigest()", "raw", `"viewer"`, `"admin"`,
		"(order,)", "(order + 1,)", "owe 100", "owe 900", `{"Authorization": "Bearer fake123456"}`, "{}", "{buyer}", "9002",
		`"ada", ex=3600`, `"ada"`, `"/home"`, `"/admin"`, ", httponly=True", "")

	c := p.compare("review", "--transport", "spool", "--", "pytest")
	var report struct {
		Uncompared []any
		Effects    []struct {
			Scenarios   []string
			Differences []struct{ Path, Old, New string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(c.printed), &report))
	assert.False(t, c.Held)
	assert.Empty(t, report.Uncompared)
	assert.Equal(t, 2, c.Scenarios.Held, "only test_login and the process")
	changes := map[string]string{}
	for _, effect := range report.Effects {
		for _, scenario := range effect.Scenarios {
			changes[scenario] += fmt.Sprint(effect.Differences)
		}
	}
	for scenario, patterns := range map[string][]string{
		"test_pay": {"500 0"}, "test_price": {"500 0"}, "test_register": {"password"}, "test_role": {`role "viewer"`}, "test_cancel": {"4711 4712"},
		"test_mail": {"owe 100.*owe 900"}, "test_refund": {"4711.*9002", "authorization"}, "test_session": {"3600", "/home.*/admin", "(?i)httponly"},
	} {
		for _, pattern := range patterns {
			assert.Regexp(t, pattern, changes[scenario], scenario)
		}
	}
}
