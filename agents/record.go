package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rootline/rootline/internal/workflow/record"
	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const (
	defaultSeconds = 600
	// outputChars is how much of the end of a command's own output an answer has.
	outputChars = 1500
	// grace is how long a command and its recorder have to exit after they are told to stop.
	grace = 10 * time.Second
)

// recordInput holds the arguments of the record tool.
type recordInput struct {
	Command []string `json:"command" jsonschema:"The program and its arguments, such as [\"pytest\", \"-q\"]. No shell reads them."`
	Folder  string   `json:"folder,omitempty" jsonschema:"Where to run it, from the project's root."`
	Include []string `json:"include,omitempty" jsonschema:"Packages to record beside the project's own code."`
	Zoom    []string `json:"zoom,omitempty" jsonschema:"Functions to record line by line, with their locals."`
	Confirm bool     `json:"confirm,omitempty" jsonschema:"Tests the suspects, by rerunning the failed test with one change at a time."`
	Seconds int      `json:"seconds,omitempty" jsonschema:"When to stop the command and report on what it did so far. The default is 600."`

	MaskNames    []string `json:"mask_names,omitempty" jsonschema:"More names whose values are secrets."`
	MaskPatterns []string `json:"mask_patterns,omitempty" jsonschema:"Regular expressions for more secrets."`
	NoValues     bool     `json:"no_values,omitempty" jsonschema:"Records no values or messages."`
}

func (s *server) addRecordTool() {
	const title = "Record a command"
	addTool(s, &mcp.Tool{
		Name: "record", Title: title,
		Description: "Runs a command, such as the tests, records its Python, JVM and Go code, and returns the end of its output and the " +
			"diagnosis. Keep passing tests in the run: the failure is set against them.",
		Annotations: &mcp.ToolAnnotations{Title: title, DestructiveHint: new(true), OpenWorldHint: new(true)},
	}, s.record)
}

// record is the tool that runs a command under `rootline run`, and answers with the end of the command's output and the report.
func (s *server) record(ctx context.Context, checkout *workspace.Checkout, in recordInput) (string, error) {
	if len(in.Command) == 0 || in.Seconds < 0 {
		return "", errors.New(`give a command, as in {"command": ["go", "test", "./..."]}, and no negative time`)
	}
	folder, err := checkout.Name(cmp.Or(in.Folder, "."))
	if err != nil {
		return "", err
	}
	if info, err := checkout.Stat(folder); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", folder)
	}
	masking := record.Masking{Names: in.MaskNames, Patterns: in.MaskPatterns, NoValues: in.NoValues}
	args := append([]string{"run"}, record.MaskFlags(masking)...)
	for _, name := range in.Include {
		args = append(args, "--include="+name)
	}
	for _, name := range in.Zoom {
		args = append(args, "--zoom="+name)
	}
	if in.Confirm {
		args = append(args, "--confirm")
	}
	seconds := min(cmp.Or(in.Seconds, defaultSeconds), int(24*time.Hour/time.Second))
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	// The server's own input and output carry the protocol, so the command gets neither.
	var output tail
	cmd := exec.CommandContext(ctx, s.Recorder, slices.Concat(args, []string{"--"}, in.Command)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = filepath.Join(checkout.Root(), folder), &output, &output, grace
	if err := runAsGroup(ctx, cmd); cmd.ProcessState == nil {
		return "", err
	}

	path := recordingIn(string(output))
	if path == "" {
		return "", fmt.Errorf("nothing was recorded (%s): %s", cmd.ProcessState,
			checkout.MaskOutput(lastLines(string(output), outputChars), masking, nil))
	}
	name, err := checkout.Name(path)
	if err != nil {
		return "", err
	}
	opened, err := checkout.Recording(name)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	head := "Recording " + describeRecording(opened) + "\n"
	if ctx.Err() != nil {
		head += fmt.Sprintf("The command was stopped after %d seconds.\n", seconds)
	}
	return toolPrinter{}.answer(head, 0, func(o render.Options) (render.Document, error) {
		title := render.Line(render.Styled(render.RoleHeading, "The end of its output"))
		o.MaxChars, o.QuickScan = o.MaxChars-len(title.String())-outputChars-1, true
		report, err := render.Report(opened.Recording, nil, withProjectHistory(o, checkout, opened))
		if own := quoteLastLines(checkout.MaskOutput(ownOutput(string(output), report), masking, opened.Recording)); own != nil {
			report = slices.Insert(report, 0, render.Part{Kind: render.PartContext, Text: render.Line(title, own)})
		}
		return report, err
	})
}

var recordingLine = regexp.MustCompile(`(?m)^Recording: (.+)$`)

// recordingIn returns the path that `rootline run` named last in some output, or "".
func recordingIn(output string) string {
	lines := recordingLine.FindAllStringSubmatch(output, -1)
	if lines == nil {
		return ""
	}
	return strings.TrimSpace(lines[len(lines)-1][1])
}

// ownOutput returns the end of what the recorded command wrote. The recorder is another process that prints its report to the same
// pipe, so the output is cut where a line begins as the given report on the same recording does.
func ownOutput(output string, report render.Document) string {
	var first string
	for line := range report.Text().Lines() {
		first = line.String()
		break
	}
	if at := strings.LastIndex(output, "\n"+first[:min(len(first), 40)]); at >= 0 {
		output = output[:at]
	}
	// More than will be shown is kept, since long lines are shortened only once they are masked.
	return lastLines(output, 8*outputChars)
}

// quoteLastLines returns the last lines of a command's output that fit in outputChars, each after a bar.
func quoteLastLines(output string) (text render.Text) {
	const bar = "  | "
	room := outputChars
	for _, line := range slices.Backward(strings.Split(strings.ReplaceAll(output, "\t", "  "), "\n")) {
		line = shorten(trace.Printable(strings.TrimRight(line, " \r")), nameChars)
		if line == "" {
			continue
		}
		room -= len(bar) + len(line) + 1
		if room < 0 {
			break
		}
		text = render.Phrase(render.Line(bar, line), text)
	}
	return text
}

// lastLines returns the last whole lines of a text that fit in size bytes.
func lastLines(text string, size int) string {
	if len(text) > size {
		_, text, _ = strings.Cut(text[len(text)-size:], "\n")
	}
	return strings.TrimRight(text, "\n")
}

// A tail is an io.Writer that keeps only the end of what is written to it, so that a command's output takes bounded memory.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 8 * mostChars
	if *t = append(*t, data...); len(*t) > 2*kept {
		*t = slices.Clone((*t)[len(*t)-kept:])
	}
	return len(data), nil
}
