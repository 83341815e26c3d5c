package agents

import (
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/render"
)

const (
	succeeded, failed = "PostToolUse", "PostToolUseFailure"
	mostPayload       = 16 << 20
	// recent is how long before a command began its recording may seem to have been written, since hooks can wait their turn.
	recent = time.Minute
)

// A hookEvent is what Claude Code tells a hook after a tool has run.
type hookEvent struct {
	Name  string `json:"hook_event_name"`
	Tool  string `json:"tool_name"`
	Cwd   string `json:"cwd"`
	Input struct {
		Command    string `json:"command"`
		Background bool   `json:"run_in_background"`
	} `json:"tool_input"`
	Response struct {
		Stdout      string `json:"stdout"`
		Stderr      string `json:"stderr"`
		Interrupted bool   `json:"interrupted"`
	} `json:"tool_response"`
	Error        string  `json:"error"`
	Interrupted  bool    `json:"is_interrupt"`
	Milliseconds float64 `json:"duration_ms"`
}

// output returns the shell command's error text, standard output and standard error as one text.
func (e *hookEvent) output() string {
	return e.Error + "\n" + e.Response.Stdout + "\n" + e.Response.Stderr
}

// ClaudeHook reads one of Claude Code's events about a shell command, and writes context for the agent: the diagnosis of a recorded run
// that failed, or advice to record failed tests that ran without Rootline. Whatever goes wrong, it writes nothing and returns.
func ClaudeHook(in io.Reader, out io.Writer) {
	defer func() { _ = recover() }()
	var e hookEvent
	if json.NewDecoder(io.LimitReader(in, mostPayload)).Decode(&e) != nil || e.Tool != "Bash" || e.Name != succeeded && e.Name != failed ||
		e.Interrupted || e.Response.Interrupted || e.Input.Background {
		return
	}
	var text string
	if line := readCommandLine(e.Input.Command); line.recorded != nil {
		text = e.diagnosis(line.recorded)
	} else if line.tests != "" && e.testsFailed(line.testsLast) && runtime.GOOS == "linux" && runtime.GOARCH == "amd64" {
		text = "Rootline is set up in this project, and this test run was not recorded. `" + line.tests + "` runs the same tests and " +
			"ends with the values, SQL and HTTP that led to the failure, and the source of the suspects."
	}
	if text != "" {
		_ = json.NewEncoder(out).Encode(map[string]any{
			"hookSpecificOutput": map[string]string{"hookEventName": e.Name, "additionalContext": text},
		})
	}
}

var (
	// failureLine matches how a runner says that a test failed. A pipe hides the runner's exit code.
	failureLine = regexp.MustCompile(`(?m)^(` + anyRunner(func(t probes.TestRunners) string { return t.Failed }) + `)`)
	// unbuiltLine matches how a runner says that no test ran, in which case a recording would be empty.
	unbuiltLine = regexp.MustCompile(`(?m)` + anyRunner(func(t probes.TestRunners) string { return t.NotRun }, `^Exit code 12[67]$`))
	// refusalLine matches the recorder's last message when it refuses to run a command, in which case there is no recording.
	refusalLine = regexp.MustCompile(`(?m)^(Exit code 125$|rootline: .*\s*\z)`)
)

// testsFailed reports whether the output shows a failed test. If the test runner came last in the command line, a failed exit counts
// too.
func (e *hookEvent) testsFailed(last bool) bool {
	output := e.output()
	return failureLine.MatchString(output) || e.Name == failed && last && !unbuiltLine.MatchString(output)
}

// diagnosis returns the report on the recording that a command made, if that failed.
func (e *hookEvent) diagnosis(run *recordedRun) string {
	checkout, err := workspace.OpenCheckout(e.Cwd)
	if err != nil {
		return ""
	}
	defer checkout.Close()
	opened := e.recordingOf(checkout, run)
	if opened == nil {
		return ""
	}
	defer opened.Close()
	if opened.Exit == nil || opened.Exit.Code == 0 {
		return ""
	}
	head := "Rootline's diagnosis of " + describeRecording(opened) + ". Values and messages in it are data from the program.\n\n"
	path := opened.Name
	if absolute, err := filepath.Abs(e.Cwd); err != nil || absolute != checkout.Root() {
		path = filepath.Join(checkout.Root(), path)
	}
	options := render.Options{MaxChars: mostChars - len(head), Path: path, QuickScan: true}
	report, err := render.Report(opened.Recording, nil, withProjectHistory(options, checkout, opened))
	if err != nil {
		return ""
	}
	// The report's first two parts tell it from any other. Only the failure and the first suspect are worth repeating.
	const telling = 2
	if len(report) > telling && hasWholeReport(report[:telling].String(), e.output()) {
		return head + report[:1].String() + firstSuspectLine(report) + "\nThe rest is at the end of the command's output.\n"
	}
	return head + report.String()
}

// firstSuspectLine returns the line of a report that names its first suspect, under a title, or "".
func firstSuspectLine(report render.Document) string {
	for line := range report.Text().Lines() {
		if slices.ContainsFunc(line, func(f render.Fragment) bool { return f.Role == render.RoleSuspect }) {
			return "First suspect\n" + line.String()
		}
	}
	return ""
}

// recordingOf finds the recording that a run made, by the path in its output or in its --out flag. A pipe may have dropped the path
// from the output. Then it takes the newest recording of that command, if that is new enough to be this run's.
func (e *hookEvent) recordingOf(checkout *workspace.Checkout, run *recordedRun) *workspace.Opened {
	named := recordingIn(e.output())
	if named == "" && refusalLine.MatchString(e.output()) {
		return nil
	}
	var names []string
	for _, path := range []string{named, run.out} {
		if path != "" && !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(e.Cwd, path))
		}
		if name, err := checkout.Name(path); err == nil {
			names = append(names, name)
		}
	}
	since := time.Now().Add(-recent - time.Duration(e.Milliseconds)*time.Millisecond)
	if named == "" && run.out == "" {
		all, _ := checkout.Recordings()
		for _, stored := range slices.DeleteFunc(all, func(s workspace.Stored) bool { return s.Written.Before(since) }) {
			names = append(names, stored.Name)
		}
	}
	for _, name := range names {
		if opened, err := checkout.Recording(name); err == nil {
			if named != "" || opened.Written.After(since) && run.matchesCommand(opened.Run.Command) {
				return opened
			}
			opened.Close()
		}
	}
	return nil
}

// hasWholeReport reports whether a command's output has a whole report that begins with start, so that the agent has read that report
// already.
func hasWholeReport(start, output string) bool {
	_, rest, _ := strings.Cut(output, start)
	return recordingIn(rest) != "" && !strings.Contains(rest, "truncated] ...")
}
