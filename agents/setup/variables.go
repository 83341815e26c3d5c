package setup

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Codex starts a server with HOME, PATH and a few more variables, and with those whose names are in its entry's env_vars. That list
// takes no patterns.
const variablesKey = "env_vars"

// usualVariables are listed even if they are not set at present, as in a shell whose virtual environment is not yet active.
var usualVariables = strings.Fields(`
	VIRTUAL_ENV CONDA_PREFIX PYENV_VERSION PYTHONHOME PYTHONPATH PYTEST_ADDOPTS DJANGO_SETTINGS_MODULE UV_PROJECT_ENVIRONMENT
	JAVA_HOME JAVA_TOOL_OPTIONS CLASSPATH MAVEN_OPTS MAVEN_ARGS GRADLE_OPTS GRADLE_USER_HOME SPRING_PROFILES_ACTIVE
	GOROOT GOPATH GOFLAGS GOCACHE GOMODCACHE GOPROXY GOPRIVATE GOTOOLCHAIN GOWORK CGO_ENABLED
	DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DATABASE_URL REDIS_URL LD_LIBRARY_PATH
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR XDG_STATE_HOME ROOTLINE_KEEP ROOTLINE_LEDGER`)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// unlisted matches the variables that Codex passes anyway, those of one shell, and those with which Codex itself signs in.
	unlisted = regexp.MustCompile(`^(HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|_|PWD|OLDPWD|SHLVL|CODEX_.*)$`)
)

// variablesToPass returns the sorted names of the environment variables that Codex should pass to the server: the usual ones, and those of
// the given environment that are not unlisted.
func variablesToPass(environment []string) []string {
	names := slices.Clone(usualVariables)
	for _, variable := range environment {
		if name, _, _ := strings.Cut(variable, "="); variableName.MatchString(name) && !unlisted.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// addVariables returns Codex's settings with the missing names added to the server's env_vars list, which it creates if need be.
func addVariables(text string, names []string) (string, error) {
	server, err := tomlEntry(text)
	if err != nil {
		return "", err
	}
	listed, hasList := server[variablesKey].([]any)
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(listed, func(item any) bool {
			// An item is a name, or a table that has one.
			table, _ := item.(map[string]any)
			return item == any(name) || table["name"] == any(name)
		})
	})
	if len(missing) == 0 {
		return text, nil
	}
	eol := newline(text)
	items := wrapItems(missing, eol)
	for _, table := range serverTables(text) {
		edited := text[:table[1]]
		if at, found := listStart(text[table[0]:table[1]]); found {
			edited = text[:table[0]+at] + items + text[table[0]+at:]
		} else if !hasList {
			edited = strings.TrimSuffix(edited, eol) + eol + variablesKey + " = [" + items + eol + "]" + eol + text[table[1]:]
		}
		// This tells the server's own table from those within it.
		server, _ := tomlEntry(edited)
		if now, _ := server[variablesKey].([]any); len(now) == len(listed)+len(missing) {
			return edited, nil
		}
	}
	return "", errors.New("its entry for Rootline has been edited, so name your tests' variables in " + variablesKey + " yourself")
}

// listStart returns the offset just after the opening bracket of env_vars in the text of a table.
func listStart(table string) (offset int, found bool) {
	var parser unstable.Parser
	parser.Reset([]byte(table))
	for parser.NextExpression() {
		if e := parser.Expression(); e.Kind == unstable.KeyValue && e.Value().Kind == unstable.Array {
			if key := e.Key(); key.Next() && string(key.Node().Data) == variablesKey {
				start := int(key.Node().Raw.Offset)
				return start + strings.IndexByte(table[start:], '[') + 1, true
			}
		}
	}
	return 0, false
}

// wrapItems formats names as the quoted items of a TOML array, wrapped into indented lines.
func wrapItems(names []string, eol string) string {
	const width = 100
	var text strings.Builder
	column := width
	for _, name := range names {
		item := ` "` + name + `",`
		if column += len(item); column > width {
			text.WriteString(eol + " ")
			column = 1 + len(item)
		}
		text.WriteString(item)
	}
	return text.String()
}
