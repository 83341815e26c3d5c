package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

// A comparison is what diff and review print with --json.
type comparison struct {
	Held        bool
	Scenarios   struct{ Paired, Held int }
	Outcomes    []struct{ Scenario, Old, New string }
	Effects     []struct{ Kind, Change, Name string }
	Divergences []struct{ Function string } `json:"partings"`
	Findings    []struct{ Rule string }
	Edited      []struct{ Function string }
	NotRun      []struct{ Function string } `json:"not_run"`
	Limits      []string

	printed string
}

func (p place) compare(args ...string) (c comparison) {
	p.t.Helper()
	out := p.plain(slices.Concat([]string{rootline, args[0], "--json"}, args[1:])...)
	require.NoError(p.t, json.Unmarshal([]byte(out.stdout), &c), out.stderr)
	require.Equal(p.t, map[bool]int{true: 0, false: 1}[c.Held], out.code)
	c.printed = out.stdout
	return c
}

func (c comparison) assertNoChange(t testing.TB) {
	t.Helper()
	assert.True(t, c.Held, c.printed)
	assert.Equal(t, c.Scenarios.Paired, c.Scenarios.Held, c.printed)
	assert.Zero(t, len(c.Outcomes)+len(c.Effects)+len(c.Divergences)+len(c.Findings), c.printed)
}

type plantedBug struct {
	ID, Failing string
	Command     []string
	Answer      []struct{ Function string }
}

// TestServicesCompared tries one bug of each service. With ROOTLINE_TEST_WHOLE set, it tries all, and twenty repeats.
func TestServicesCompared(t *testing.T) {
	t.Parallel()
	for _, service := range []struct {
		language, bug string
		repeats       int
		equip         func(place) place
	}{
		{"python", "python-charged-twice", 1, place.python},
		{"go", "go-empty-order", 1, func(p place) place { return p }},
		// Maven is slow, and the refactor shows all that a repeat would.
		{"java", "java-no-trace-of-bounce", 0, func(p place) place { return p.java(17) }},
	} {
		t.Run(service.language, func(t *testing.T) {
			needProgram(t, "git")
			if service.language == "java" && os.Getenv("ROOTLINE_TEST_WHOLE") == "" {
				testenv.Slow(t, "it starts Spring Boot several times")
			}
			if os.Getenv("ROOTLINE_TEST_WHOLE") != "" {
				service.bug, service.repeats = "*", 20
			}
			source, kept := in(t, "services/"+service.language).folder, t.ArtifactDir()
			cases, err := filepath.Glob(filepath.Join(source, "cases", service.bug, "case.json"))
			require.NoError(t, err)
			bugs := make([]plantedBug, len(cases))
			for i, path := range cases {
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, json.Unmarshal(data, &bugs[i]))
			}
			p := service.equip(scratch(t))
			require.NoError(t, os.CopyFS(p.folder, os.DirFS(filepath.Join(source, "app"))))
			record := func(name, patch string, code int) string {
				if patch != "" {
					p.must("git", "apply", filepath.Join(source, patch))
					defer p.must("git", "apply", "--reverse", filepath.Join(source, patch))
				}
				path := filepath.Join(kept, name+".rootline")
				out := p.run(slices.Concat([]string{rootline, "run", "--transport", "spool", "--out", path, "--"}, bugs[0].Command)...)
				require.Equal(t, code, out.code, "%s: %s%s", name, out.stdout, out.stderr)
				return path
			}

			base := record("base", "", 0)
			for i := range service.repeats {
				repeat := p.compare("diff", base, record(fmt.Sprint("repeat-", i), "", 0))
				repeat.assertNoChange(t)
				assert.Empty(t, repeat.Edited)
			}
			refactor := p.compare("diff", base, record("refactor", "refactor.patch", 0))
			refactor.assertNoChange(t)
			assert.Greater(t, refactor.Scenarios.Held, 20)
			assert.NotEmpty(t, refactor.Edited)
			for _, bug := range bugs {
				c := p.compare("diff", base, record(bug.ID, filepath.Join("cases", bug.ID, "bug.patch"), 1))
				assert.False(t, c.Held, bug.ID)
				// A later scenario may diverge too, as where a database's message has the number of a row that one lost write has shifted.
				assert.Equal(t, bug.Answer, c.Divergences[:min(len(c.Divergences), len(bug.Answer))], c.printed)
				assert.NotEmpty(t, c.Effects, c.printed)
				assert.True(t, slices.ContainsFunc(c.Outcomes, func(o struct{ Scenario, Old, New string }) bool {
					return strings.Contains(o.Scenario, bug.Failing) && o.Old == "passed" && o.New == "failed"
				}), c.printed)
			}
		})
	}
}
