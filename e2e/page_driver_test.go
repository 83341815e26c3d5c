package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

// browserPrograms has the names under which each browser may be on PATH.
var browserPrograms = map[string][]string{"chromium": {"chromium"}, "firefox": {"firefox-esr", "firefox"}}

// A browser is Chromium, or the browser that ROOTLINE_TEST_BROWSER names, behind testdata/browser/driver.cjs.
type browser struct {
	commands *json.Encoder
	answers  *json.Decoder
}

// startBrowser starts a browser with a new profile, which is closed when the test ends.
func startBrowser(t testing.TB) *browser {
	t.Helper()
	kind := cmp.Or(os.Getenv("ROOTLINE_TEST_BROWSER"), "chromium")
	require.Contains(t, browserPrograms, kind, "ROOTLINE_TEST_BROWSER")
	program, err := findProgram(browserPrograms[kind])
	testenv.Need(t, err)
	needProgram(t, "npm")
	installed, err := environment("npm", "../testdata/browser")
	testenv.Need(t, err)

	driver := exec.Command("node", "../testdata/browser/driver.cjs", kind, program)
	driver.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(installed, "node_modules"))
	var problems strings.Builder
	driver.Stderr = &problems
	commands, err := driver.StdinPipe()
	require.NoError(t, err)
	answers, err := driver.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, driver.Start())
	t.Cleanup(func() {
		err := errors.Join(commands.Close(), driver.Wait())
		assert.NoError(t, err, problems.String())
	})
	return &browser{json.NewEncoder(commands), json.NewDecoder(answers)}
}

// findProgram returns the path of the first of some programs that is on PATH.
func findProgram(names []string) (path string, err error) {
	for _, name := range names {
		path, err = exec.LookPath(name)
		if err == nil {
			break
		}
	}
	return path, err
}

// ask runs one of the driver's commands, given as its name and its arguments, and decodes the command's result.
func (in *browser) ask(result any, command ...any) error {
	if err := in.commands.Encode(command); err != nil {
		return fmt.Errorf("cannot reach the browser's driver: %w", err)
	}
	answer := struct {
		Result any
		Error  string
	}{Result: result}
	if err := in.answers.Decode(&answer); err != nil {
		return fmt.Errorf("cannot read the answer to %v: %w", command[0], err)
	}
	if answer.Error != "" {
		return fmt.Errorf("%v: %s", command[0], answer.Error)
	}
	return nil
}
