//go:build suites

package e2e

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// Each is a package, and what its tests need beside pytest.
var packages = []string{"click==8.5.1", "marshmallow==4.4.0 simplejson tzdata", "flask==3.1.3 asgiref greenlet python-dotenv"}

// junit returns the outcome of each test in pytest's report, in the order in which they ran.
func junit(t *testing.T, path string) (outcomes []trace.Outcome) {
	var report struct {
		Cases []struct {
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &report))
	for _, c := range report.Cases {
		outcome := trace.Passed
		if c.Failure != nil || c.Error != nil {
			outcome = trace.Failed
		} else if c.Skipped != nil {
			outcome = trace.Skipped
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func TestPythonPublicSuitesGiveTheSameResultsRecorded(t *testing.T) {
	if chosen := os.Getenv("ROOTLINE_TEST_PACKAGES"); chosen != "" {
		packages = strings.Split(chosen, ",")
	}
	for _, needs := range packages {
		name := strings.Fields(needs)[0]
		t.Run(name, func(t *testing.T) {
			tools, p := scratch(t), scratch(t)
			tools.must(interpreter(), "-m", "venv", ".")
			p = p.pythonIn(tools.folder).with("PYTHONDONTWRITEBYTECODE=")
			const install = `pip download -q --no-deps --no-binary "${1%%=*}" "$1"; tar xf *.tar.gz --strip-components 1
				shift; pip install -q -e . "pytest<9" "$@"`
			p.must(append([]string{"sh", "-ec", install, "sh"}, strings.Fields(needs)...)...)

			report, path := filepath.Join(tools.folder, "report.xml"), filepath.Join(tools.folder, "run.rootline")
			timed := func(prefix ...string) (output, time.Duration) {
				start := time.Now()
				return p.plain(append(prefix, "pytest", "--junit-xml", report)...), time.Since(start)
			}
			// The first run compiles the modules.
			timed()
			plain, plainTime := timed()
			want := junit(t, report)
			recorded, recordedTime := timed(rootline, "run", "--out", path, "--")
			got := junit(t, report)
			require.NotEmpty(t, want, plain.stdout)
			assert.Equal(t, plain.code, recorded.code)
			assert.Equal(t, want, got)

			r, err := trace.Open(path)
			require.NoError(t, err)
			defer r.Close()
			var seen []trace.Outcome
			for _, s := range r.Scenarios {
				if s.Kind == trace.Test {
					seen = append(seen, s.Outcome)
				}
			}
			assert.Equal(t, want, seen, "the recording's outcomes")
			for _, note := range r.Notes {
				assert.Equal(t, trace.Outside, note.Kind, note.Text)
			}
			info, err := os.Stat(path)
			require.NoError(t, err)
			t.Logf("%d tests, exit %d; %.1f s plain, %.1f s recorded; %d functions, %d KiB\n%s",
				len(seen), plain.code, plainTime.Seconds(), recordedTime.Seconds(), len(r.Functions()), info.Size()>>10, recorded.stderr)
		})
	}
}
