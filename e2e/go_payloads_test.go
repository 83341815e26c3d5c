package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// incomplete is how partText shows a part that the probe could not read whole.
const incomplete = "<incomplete>"

// partText returns one part of a span's payload as a text, which is empty if the probe did not send the part.
func (r *recorded) partText(s span, part trace.Part) string {
	content := r.node(s).Content(part)
	switch v := content.Value; {
	case content.Incomplete:
		return incomplete
	case v.Items == nil:
		return v.Text
	default:
		return v.String()
	}
}

func (r *recorded) unrecordedPackages() (packages []string) {
	for _, note := range r.Notes {
		if note.Kind == trace.Unrecorded {
			packages = append(packages, note.Package)
		}
	}
	slices.Sort(packages)
	return packages
}

func TestGoPayloadsOfRequests(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testGoPayloadsOfRequests)
}

func testGoPayloadsOfRequests(t *testing.T, via route) {
	if goMinor < 24 {
		t.Skip("headers are read from Go 1.24 on")
	}
	r := in(t, "exchanges").by(via).record("--", "go", "test", ".")
	require.Zero(t, r.code, r.stdout+r.stderr)
	long := strings.Repeat("x", 3000) + "END"
	ifWoven := func(text string) string { return map[route]string{woven: text, uprobes: incomplete}[via] }
	only := func(test, kind string) span {
		found := r.effects(test, kind)
		require.Len(t, found, 1, "%s %s", test, kind)
		return found[0]
	}

	for _, protocol := range []string{"h1", "h2", "xnet"} {
		for _, kind := range []string{"http_out", "http_in"} {
			where := protocol + " " + kind
			all := r.effects("TestProtocols/"+protocol, kind)
			require.Equal(t, []string{"303", "200", "503", "200", "200", "200", "200"}, column(all, func(s span) string { return s.Result[:3] }), where)
			assert.Regexp(t, `"Path=/".*"HttpOnly; Secure"`, r.partText(all[0], trace.ResponseHeadersPart), where)
			assert.Contains(t, r.partText(all[0], trace.ResponseHeadersPart), `Location: "/home"`, where)
			assert.Contains(t, r.partText(all[1], trace.ResponseHeadersPart), `Cache-Control: "no-store"`, where)
			for i, echo := range all[4:] {
				sent := long
				if streamed := i > 0; streamed && kind == "http_out" {
					sent = ifWoven(long)
				}
				assert.Equal(t, sent, r.partText(echo, trace.RequestBodyPart), "%s %d", where, i)
				assert.Equal(t, long, r.partText(echo, trace.ResponseBodyPart), "%s %d", where, i)
			}
		}
	}

	assert.Equal(t, ifWoven(long), r.partText(only("TestFile", "http_in"), trace.ResponseBodyPart))
	assert.Contains(t, r.partText(only("TestManyHeaders", "http_out"), trace.RequestHeadersPart), ifWoven(`X-Number-39: "39"`))
	assert.Regexp(t, ifWoven(`END&token=<secret-\w+>&last=1$`), r.partText(only("TestLongURL", "http_out"), trace.StatementPart))
	assert.Contains(t, r.partText(only("TestDecoded", "http_out"), trace.ResponseBodyPart), ifWoven(long))
	assert.Equal(t, incomplete, r.partText(only("TestHalfRead", "http_out"), trace.ResponseBodyPart))
	for _, test := range []string{"TestHijack", "TestUnknownWriter"} {
		assert.Empty(t, only(test, "http_in").Result, "%s: the status was not seen", test)
		assert.Equal(t, incomplete, r.partText(only(test, "http_in"), trace.ResponseBodyPart), test)
	}

	if via == uprobes {
		assert.Equal(t, []string{"golang.org/x/net/http2", "net/http/httptest", "net/smtp"}, r.unrecordedPackages())
		return
	}
	assert.Equal(t, []string{"example.com/exchanges", "net/smtp"}, r.unrecordedPackages(), "the program writes to a connection that it took over")
	assert.Contains(t, r.partText(only("TestTrailer", "http_in"), trace.ResponseHeadersPart), `Checksum: "7"`)
	assert.Equal(t, `503 "down\n"`, only("TestCleartext", "http_in").Result)
	assert.Equal(t, `503 "down\n"`, only("TestCleartext", "http_out").Result)
	direct := r.effects("TestRecorder", "http_in")
	require.Equal(t, []string{"GET /login", "POST /echo"}, column(direct, nameOf))
	assert.Equal(t, "303", direct[0].Result)
	assert.Equal(t, long, r.partText(direct[1], trace.ResponseBodyPart))
}

func TestGoPayloadsOfStatements(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testGoPayloadsOfStatements)
}

func testGoPayloadsOfStatements(t *testing.T, via route) {
	needProgram(t, "gcc")
	r := in(t, "ledger", "CGO_ENABLED=1").by(via).record("--", "go", "run", "./long")
	require.Equal(t, "1\n", r.stdout, "a Valuer is asked once\n%s", r.stderr)
	all := r.where(func(s span) bool { return s.Kind == "sql" })
	require.Len(t, all, 4)
	assert.Empty(t, r.node(all[0]).Payload(), "what is shown whole is not sent again")
	assert.Contains(t, r.partText(all[1], trace.ArgumentsPart), `You owe 100.", data: "plain"}`)
	if via == woven {
		assert.Contains(t, r.partText(all[2], trace.ArgumentsPart), "39: 38, 40: 39}")
		assert.True(t, strings.HasSuffix(r.partText(all[3], trace.StatementPart), " 42"))
	} else {
		assert.Equal(t, incomplete, r.partText(all[2], trace.ArgumentsPart))
		assert.Equal(t, incomplete, r.partText(all[3], trace.StatementPart))
	}
	assert.Empty(t, r.unrecordedPackages())
}

func TestGoPayloadsOfPGX(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testGoPayloadsOfPGX)
}

func testGoPayloadsOfPGX(t *testing.T, via route) {
	if goMinor < 25 {
		t.Skip("pgx needs Go 1.25")
	}
	program := in(t, "pgledger").by(via)
	r := program.record("--", "go", "run", "./long", "host="+postgres(t)+" user=test dbname=postgres")
	require.Equal(t, "enough\n45\n", r.stdout, "each Valuer is asked once\n%s", r.stderr)
	statements := func(function string) []span { return r.beneath(r.one("main."+function), "sql") }
	binds := func(s span) string { return r.partText(s, trace.ArgumentsPart) }
	long := `[{1: "` + strings.Repeat("x", 300) + `END", 2: 2}]`

	single, batch, copied := statements("single"), statements("batched"), statements("copied")
	require.Len(t, single, 7)
	require.Len(t, batch, 40, "the server ran the statements whose results were not read")
	require.Equal(t, []string{"COPY pay (who, cents) FROM STDIN"}, column(copied, nameOf))
	assert.Equal(t, "2", copied[0].Result)
	if via == uprobes {
		assert.Equal(t, []string{"", long, incomplete, incomplete, incomplete, incomplete, ""}, column(single, binds))
		assert.Equal(t, incomplete, r.partText(single[6], trace.StatementPart))
		assert.Equal(t, incomplete, r.partText(batch[39], trace.StatementPart))
		assert.Equal(t, incomplete, binds(copied[0]))
		return
	}
	assert.Equal(t, []string{
		"", long, `[{1: "valued", 2: 300}]`, `[{1: "simple", 2: "400"}]`, `[{1: "named", 2: 500}]`, `[{1: "standard", 2: 600}]`, "",
	}, column(single, binds))
	assert.Equal(t, single[0].Name, r.partText(single[6], trace.StatementPart), "a prepared statement's name stands for its text")
	for i, s := range batch {
		assert.Equal(t, fmt.Sprintf(`[{1: "batch", 2: %d}]`, 100*i), binds(s))
	}
	assert.Equal(t, `[{who: "ann", cents: 100}, {who: NULL, cents: 2}]`, binds(copied[0]))
	assert.Equal(t, []string{"github.com/jackc/pgx/v5/pgconn"}, r.unrecordedPackages())
}
