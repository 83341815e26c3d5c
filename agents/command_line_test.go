package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTestRunsAreRecognised(t *testing.T) {
	for typed, want := range map[string]string{
		"pytest -q":                           "rootline run -- pytest -q",
		"cd api && TZ=UTC go test ./... | wc": "cd api && TZ=UTC rootline run -- go test ./... | wc",
		"timeout 60 .venv/bin/pytest":         "timeout 60 rootline run -- .venv/bin/pytest",
		"python3.12 -u -m unittest":           "rootline run -- python3.12 -u -m unittest",
		`"$HOME"/bin/tox`:                     `rootline run -- "$HOME"/bin/tox`,
		"uv run pytest -k 'a or b'":           "rootline run -- uv run pytest -k 'a or b'",
		"coverage run --source a -m pytest":   "rootline run -- coverage run --source a -m pytest",
		"python -m coverage run -m unittest":  "rootline run -- python -m coverage run -m unittest",
		"python manage.py test":               "rootline run -- python manage.py test",
		"./mvnw -q clean verify":              "rootline run -- ./mvnw -q clean verify",
		"./gradlew :api:test":                 "rootline run -- ./gradlew :api:test",
		"make -j2 test":                       "rootline run -- make -j2 test",
		"echo a\npytest -x\necho b":           "rootline run -- pytest -x",

		"coverage run app.py":            "",
		"npm test":                       "",
		"go build ./...":                 "",
		"grep pytest setup.cfg":          "",
		"command -v pytest":              "",
		"pip install pytest":             "",
		"git commit -m 'fix go test'":    "",
		"cat <<EOF\npytest\nEOF":         "",
		"mvn compile":                    "",
		"pytest 'unclosed":               "",
		"rootline run -- pytest":         "",
		"rootline run --zoom f pytest x": "",
	} {
		assert.Equal(t, want, readCommandLine(typed).tests, typed)
	}
	assert.True(t, readCommandLine("cd a && pytest").testsLast)
	assert.False(t, readCommandLine("pytest && git push").testsLast)
}

func TestRecordedRunsAreRecognised(t *testing.T) {
	for typed, want := range map[string]*recordedRun{
		`sudo -E ./bin/rootline run -- pytest -k "a b" 2>&1 | tail`: {command: []string{"pytest", "-k", "a b"}},
		"rootline run --out a.rootline -- prog --out b":             {out: "a.rootline", command: []string{"prog", "--out", "b"}},
		"rootline run --out=a.rootline -- pytest tests/*.py":        {out: "a.rootline"},
		"rootline run -- pytest $(ls)":                              {},
		"rootline diagnose":                                         nil,
		"echo rootline run -- pytest":                               nil,
	} {
		assert.Equal(t, want, readCommandLine(typed).recorded, typed)
	}
	run := recordedRun{command: []string{"prog", "--token=hunter2hunter2"}}
	assert.True(t, run.matchesCommand([]string{"prog", "--token=<secret-1a2b>"}))
	assert.False(t, run.matchesCommand([]string{"prog", "--token"}))
}
