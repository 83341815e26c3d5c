package mask

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

// No statement leaves the masker unable to read the next.
func FuzzStatement(f *testing.F) {
	for _, text := range []string{
		"CREATE TABLE users (name TEXT, password TEXT)", "INSERT INTO t (a, token) VALUES (?, 'abcdefgh1'), (%s, %(token)s)",
		")) values (password, ", "select '' where secret = '''", "password in (:a, @b, $1::text) " + strings.Repeat("/* ", 10_000),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := New(nil)
		masked := m.Statement(text, []trace.Field{{Name: "1", Value: trace.Text("first-value")}})
		assert.True(t, masked == text || label.MatchString(masked), "only a label changes a statement: %q", masked)
		binds := []trace.Field{{Name: "1", Value: trace.Text("hunter2hunter2")}}
		m.Statement("UPDATE users SET password = ?", binds)
		assert.Equal(t, trace.Secret, binds[0].Value.Kind)
	})
}

// No text crashes the masker, and source keeps its lines.
func FuzzText(f *testing.F) {
	for _, all := range sources {
		for _, code := range all {
			f.Add(code)
		}
	}
	for _, text := range []string{
		"db://a:b@c --password ", "curl -u a:b mysql -p", "<password>a</password>", "Authorization: Basic YTpi", "4242 4242 4242 4242",
		`k7%2FQw\x00...Lp9 expected:<[a]> but was`, "-----BEGIN PRIVATE KEY-----\\n", "/reset/a/b a:b@tcp( the password is x",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := New([]string{"DB_PASSWORD=k7/Qw2xLp9"})
		m.Text(text)
		m.Value("", &trace.Value{Kind: trace.String, Text: text, More: 1})
		m.Command(strings.Split(text, " "))
		for file := range sources {
			assert.Equal(t, strings.Count(text, "\n"), strings.Count(maskedSource(m, file, text), "\n"))
		}
		m.Value("password", new(trace.Text(text)))
		m.Text(text[len(text)/3:] + "..." + text)
	})
}
