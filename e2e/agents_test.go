package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/rootline/rootline/internal/testenv"
)

const voucherSource = `def discount(code):
    api_token = "kept-out-of-the-recording-1234"
    if code == "SPRING":
        return 115
    return 0


def total(price, code):
    return price - discount(code)
`

// vouchers is a project in which one of three tests fails, with Rootline on PATH.
func vouchers(t *testing.T) place {
	p := scratch(t, ".git/HEAD", "", "till.py", voucherSource, "test_till.py", `from till import total

def test_plain():
    assert total(100, "") == 100

def test_unknown_code():
    assert total(70, "NONE") == 70

def test_voucher():
    assert total(100, "SPRING") == 85
`).python()
	return p.with("PATH=" + workshop + ":" + strings.TrimSpace(p.plain("sh", "-c", `echo "$PATH"`).stdout))
}

func (p place) saveNow(name, text string) {
	path := filepath.Join(p.folder, name)
	require.NoError(p.t, os.WriteFile(path, []byte(text), 0o644))
	// A file's clock is coarser than a recording's.
	require.NoError(p.t, os.Chtimes(path, time.Now(), time.Now()))
}

func TestTheInspectorListsAndCallsEveryTool(t *testing.T) {
	testenv.Slow(t, "it installs the MCP Inspector")
	needProgram(t, "npm")
	installed, err := environment("npm", "../testdata/inspector")
	testenv.Need(t, err)
	p := vouchers(t)
	inspect := func(args ...string) gjson.Result {
		// It looks for its own package.json above the working folder.
		inspector := p
		inspector.folder = filepath.Join(installed, "node_modules/@modelcontextprotocol/inspector-cli/build")
		return gjson.Parse(inspector.must(slices.Concat([]string{"node", "index.js", rootline, "mcp"}, args,
			[]string{"--", "--allow-run", "--project", p.folder})...))
	}
	var called []string
	call := func(tool string, args ...string) string {
		if called = append(called, tool); args != nil {
			args = append([]string{"--tool-arg"}, args...)
		}
		result := inspect(append(args, "--method", "tools/call", "--tool-name", tool)...)
		require.False(t, result.Get("isError").Bool(), result.Raw)
		return result.Get("content.0.text").String()
	}

	recorded := call("record", `command=["pytest"]`)
	require.Regexp(t, `(?s)which exited with 1\n.*\| 1 failed, 2 passed.*\nSuspects[^\n]*\n  till.discount.*Next: show \{`, recorded)
	require.Equal(t, 1, strings.Count(recorded, "\nSuspects"))
	require.Contains(t, firstSuspect(call("diagnose")), "till.discount  till.py:1")
	require.Contains(t, call("get_call_tree", "focus=discount", "scenario=voucher"), `till.discount(code="SPRING") -> 115`)
	require.Regexp(t, `(?s)Calls\n.*code="SPRING"\) -> 115.*, which passed`, call("show", "focus=discount"))
	require.Contains(t, call("find", "value=SPRING", "page=1"), "Found 3 spans in 1 scenario")
	require.Regexp(t, `-15 was made by #\d+ till.total`, call("why"))
	require.Regexp(t, `failed +test .* test_voucher`, call("list"))
	p.saveNow("till.py", strings.Replace(voucherSource, "115", "15", 1))
	require.Contains(t, call("record", `command=["pytest"]`), "3 tests passed")
	require.Regexp(t, `(?s)till.discount.*test_voucher`, call("diff"))

	var listed []string
	for _, tool := range inspect("--method", "tools/list").Get("tools").Array() {
		listed = append(listed, tool.Get("name").String())
		require.Equal(t, tool.Get("name").String() != "record", tool.Get("annotations.readOnlyHint").Bool())
	}
	require.ElementsMatch(t, slices.Compact(slices.Sorted(slices.Values(called))), listed)
}

// serve starts `rootline mcp`, and returns a function that calls its tools.
func (p place) serve(flags ...string) func(tool string, args map[string]any) string {
	transport := &mcp.CommandTransport{Command: p.command(append([]string{rootline, "mcp"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(p.t.Context(), transport, nil)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { session.Close() })
	return func(tool string, args map[string]any) string {
		result, err := session.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		require.NoError(p.t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		require.LessOrEqual(p.t, len(text), 8000)
		return text
	}
}

func TestAnAgentIsToldThatTheSourceHasMovedOn(t *testing.T) {
	p := vouchers(t)
	p.run(rootline, "run", "--transport", "spool", "--", "pytest")
	call := p.serve()
	require.NotContains(t, call("diagnose", nil), "older than the source")

	p.saveNow("till.py", "# moved down\r\n"+strings.ReplaceAll(voucherSource, "\n", "\r\n"))
	require.Contains(t, call("list", nil), "This recording is older than the source. Saved since: till.py. Record again")
	p.saveNow("till.py", strings.Replace(voucherSource, "return 0", "return 0.5", 1))
	require.Contains(t, call("why", nil), "Edited since: till.py (till.discount).")
	require.NoError(t, os.Remove(filepath.Join(p.folder, "till.py")))
	require.Contains(t, call("diagnose", nil), "Gone: till.py.")
}

func TestTheRecordToolKeepsACommandApartFromTheProtocol(t *testing.T) {
	p := vouchers(t)
	call := p.serve("--allow-run")
	answer := call("record", map[string]any{"command": []string{"sh", "-c", `cat; seq 200000; printf '\033[2Jlast\n' >&2; exit 3`}})
	require.Contains(t, answer, "which exited with 3")
	require.Contains(t, answer, "| 200000\n  | \\x1b[2Jlast\n")
	require.Contains(t, call("record", map[string]any{"command": []string{"no-such-program"}}), "cannot run no-such-program")
}

func TestTheRecordToolLeavesNothingRunning(t *testing.T) {
	p := vouchers(t)
	server := p.command(rootline, "mcp", "--allow-run")
	// A server that was killed for being slow would leave its recorder writing into a folder that is being removed.
	transport := &mcp.CommandTransport{Command: server, TerminateDuration: 2 * time.Minute}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	go func() {
		command := []string{"sh", "-c", "sleep 600 & echo $! >pid; wait"}
		_, _ = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "record", Arguments: map[string]any{"command": command}})
	}()
	var pid int
	require.Eventually(t, func() bool {
		written, _ := os.ReadFile(filepath.Join(p.folder, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(written)))
		return pid != 0
	}, 2*time.Minute, 20*time.Millisecond)
	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(status), ") Z ")
	}, 2*time.Minute, 20*time.Millisecond)
	session.Close()
}

// hook runs the command that init registered for an event, as Claude Code does, and returns the context that it adds.
func (p place) hook(event, command string, fields map[string]any) string {
	p.t.Helper()
	payload := map[string]any{
		"session_id": "abc123", "transcript_path": "/nowhere/abc123.jsonl", "cwd": p.folder, "permission_mode": "default",
		"hook_event_name": event, "tool_name": "Bash", "tool_use_id": "toolu_01",
		"tool_input": map[string]any{"command": command, "description": "Run the tests"},
		// As long as a slow machine may take to get here.
		"duration_ms": 600_000,
	}
	for name, value := range fields {
		payload[name] = value
	}
	data, err := json.Marshal(payload)
	require.NoError(p.t, err)
	settings, err := os.ReadFile(filepath.Join(p.folder, ".claude/settings.json"))
	require.NoError(p.t, err)
	cmd := p.command("sh", "-c", gjson.GetBytes(settings, "hooks."+event+`.#(matcher=="Bash").hooks.0.command`).String())
	cmd.Stdin = strings.NewReader(string(data))
	out := finish(p.t, cmd)
	require.Zero(p.t, out.code)
	if out.stdout == "" {
		return ""
	}
	require.Equal(p.t, event, gjson.Get(out.stdout, "hookSpecificOutput.hookEventName").String())
	context := gjson.Get(out.stdout, "hookSpecificOutput.additionalContext").String()
	require.LessOrEqual(p.t, len(context), 8000)
	return context
}

// bash runs a command as Claude Code's tool of that name does, and returns what the hook adds.
func (p place) bash(command string) string {
	p.t.Helper()
	out := p.run("sh", "-c", "exec 2>&1; "+command)
	if out.code == 0 {
		return p.hook("PostToolUse", command, map[string]any{"tool_response": map[string]any{"stdout": out.stdout, "stderr": "", "interrupted": false}})
	}
	// It keeps the start of a long output, and then cuts out the middle of that.
	text := fmt.Sprintf("Exit code %d\n%s", out.code, out.stdout[:min(len(out.stdout), 30_000)])
	if len(text) > 10_000 {
		text = text[:5000] + "\n\n... [characters truncated] ...\n\n" + text[len(text)-5000:]
	}
	return p.hook("PostToolUseFailure", command, map[string]any{"error": text, "is_interrupt": false})
}

func TestTheHookHandsOverTheDiagnosis(t *testing.T) {
	p := vouchers(t)
	require.Contains(t, p.must(rootline, "init", "claude", "--dry-run"), "+++ .claude/settings.json")
	require.NoFileExists(t, filepath.Join(p.folder, ".mcp.json"))
	p.must(rootline, "init", "claude")
	const run, suspect, chain = "rootline run --transport spool ", "\n  till.discount  ", "Cause chain"

	require.Contains(t, p.bash("pytest"), "`rootline run -- pytest`")
	require.Contains(t, p.bash("pytest | tail -3"), "`rootline run -- pytest | tail -3`")
	require.Empty(t, p.bash("pytest -k plain && false"))

	whole := p.bash(run + "-- pytest")
	require.Contains(t, whole, suspect)
	require.NotContains(t, whole, chain, "the agent has just read it")
	for _, hidden := range []string{"-- sh -c 'seq 100000; pytest'", "-- pytest 2>&1 | tail -1", "--out a.rootline -- pytest >/dev/null 2>&1"} {
		context := p.bash(run + hidden)
		require.Contains(t, context, suspect, hidden)
		require.Contains(t, context, chain, hidden)
	}
	bare := map[string]any{"error": "Command exited with non-zero status code 1"}
	require.Contains(t, p.hook("PostToolUseFailure", run+"-- pytest", bare), chain)

	remark := map[string]any{"error": "Exit code 1\nrootline: testing the suspects\n\nFAILED test_vou"}
	require.Contains(t, p.hook("PostToolUseFailure", run+"--confirm -- pytest", remark), chain)

	// None of these may get the diagnosis of an earlier run.
	require.Empty(t, p.bash(run+"--budget -1 -- pytest"))
	require.Empty(t, p.bash(run+"--budget -1 -- pytest 2>&1 | tail"))
	require.Empty(t, p.bash(run+"-- pytest -k plain"))
	require.Empty(t, p.hook("PostToolUseFailure", run+"-- pytest -k other", bare))
	require.Empty(t, p.hook("PostToolUseFailure", "npm test", bare))
	require.Empty(t, p.hook("PostToolUseFailure", run+"-- pytest", map[string]any{"error": "Interrupted", "is_interrupt": true}))
	require.Empty(t, p.hook("PostToolUseFailure", "pytest", map[string]any{"error": "Exit code 127\npytest: not found"}))
	p.must("sh", "-c", "touch -d yesterday .rootline/*")
	require.Empty(t, p.hook("PostToolUseFailure", run+"-- pytest", bare))
	require.Empty(t, p.with("PATH=/nowhere").hook("PostToolUseFailure", "pytest", bare))
}

func TestTheHookNeverFails(t *testing.T) {
	p := scratch(t, ".git/HEAD", "", ".rootline/broken.rootline", "not a recording")
	const start = `{"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", `
	for _, payload := range []string{
		"", "[]", "null", "\xff\x00", start, start + `"tool_input": 7}`, start + `"tool_input": {"command": "(("}}`,
		start + `"tool_input": {"command": "rootline run -- x"}, "cwd": "/nowhere"}`,
		start + `"tool_input": {"command": "rootline run"}}`,
		`{"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_response": "done"}`,
	} {
		cmd := p.command(rootline, "hook", "claude", "--of-a-later-version")
		cmd.Stdin = strings.NewReader(payload)
		require.Equal(t, output{}, finish(t, cmd), payload)
	}
}

func TestTheReportComesLastAfterANoisyCommand(t *testing.T) {
	p := scratch(t, ".git/HEAD", "", "till.py", voucherSource, "test_noise.py", `import atexit, sys, pytest
from till import total

atexit.register(lambda: print("no end of line" * 1000, end=""))

@pytest.mark.parametrize("price", range(60))
def test_price(price):
    for i in range(90):
        print("out", "x" * 400, total(i, f"code {i} " * 30))
        print("err", "y" * 400, file=sys.stderr)
    assert total(price, "SPRING" if price % 2 else "") >= 0, "z" * 5000

def test_of_another_cause():
    for i in range(90):
        total(i, str(i) * 100)
    total(None, "")
`).python()
	out := p.run("sh", "-c", rootline+" run --transport spool -- pytest -s 2>&1")
	require.Equal(t, 1, out.code)
	require.Greater(t, len(out.stdout), 4_000_000)
	const shownAtTheEnd = 5000
	require.Greater(t, len(out.stdout)-strings.LastIndex(out.stdout, "no end of line"), shownAtTheEnd/2, "a short report would prove little")
	last := out.stdout[len(out.stdout)-shownAtTheEnd:]
	require.Regexp(t, `(?s)\nFAILED test_price.*\nCause chain\n.*\nSuspects[^\n]*\n  till.discount.*\nRecording: [^\n]+\n$`, last)
}
