package agents

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rootline/rootline/internal/workflow/runtimes"
	"github.com/rootline/rootline/probes"
)

// A commandLine is what the hook needs to know of a shell command.
type commandLine struct {
	// recorded is its last `rootline run`, or nil.
	recorded *recordedRun
	// tests is the whole line with its test runner put under Rootline, or "" if it has none. testsLast says that nothing runs after that.
	tests     string
	testsLast bool
}

// A recordedRun is a `rootline run` in a shell command. out is the value of its --out flag.
type recordedRun struct {
	out string
	// command is nil if only the shell knows its words.
	command []string
}

// matchesCommand reports whether a recording's command may be the one that this run started. A masked secret matches any text, and a run
// whose words are unknown matches any command.
func (r *recordedRun) matchesCommand(recorded []string) bool {
	return r.command == nil || slices.EqualFunc(r.command, recorded, func(typed, kept string) bool {
		return typed == kept || secretLabel.MatchString(kept) && containsMasked(typed, kept)
	})
}

var (
	// wrapper matches what may stand before a program and leave it the same program.
	wrapper = regexp.MustCompile(`^(env|time|nice|sudo|exec|command|timeout|-\S*|\d+[smh]?|\w+=.*)$`)
	// runner matches a command line that runs tests.
	runner = regexp.MustCompile(`^(` + anyRunner(func(t probes.TestRunners) string { return t.Launcher }) + `)?(` +
		anyRunner(func(t probes.TestRunners) string { return t.Command }, `make (\S+ )*(tests?|check)`) + `)( |$)`)
)

// anyRunner returns a regular expression that matches one part of any runtime's test runners, or one of some more patterns.
func anyRunner(part func(probes.TestRunners) string, patterns ...string) string {
	for _, language := range runtimes.All.Languages() {
		if pattern := part(language.Tests); pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return strings.Join(patterns, "|")
}

// readCommandLine parses a shell command, and finds the recorder or a test runner in it.
func readCommandLine(text string) (line commandLine) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return line
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		line.testsLast = false
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = literalValue(word)
		}
		at := slices.IndexFunc(words, func(word string) bool { return !wrapper.MatchString(word) })
		// That only asks where a program is.
		if at < 0 || words[0] == "command" && slices.ContainsFunc(words[:at], func(word string) bool { return strings.EqualFold(word, "-v") }) {
			return true
		}
		program, args := path.Base(words[at]), words[at+1:]
		if program == "rootline" && len(args) > 0 && args[0] == "run" {
			line.recorded = parseRunArguments(args[1:])
		} else if runner.MatchString(program + " " + strings.Join(args, " ")) {
			before, after := text[:call.Args[at].Pos().Offset()], text[call.Args[at].Pos().Offset():]
			// A long script is not worth repeating.
			if len(text) > 2*nameChars || strings.Contains(text, "\n") {
				before, after = "", shorten(text[call.Args[at].Pos().Offset():call.End().Offset()], 2*nameChars)
			}
			line.tests, line.testsLast = before+"rootline run -- "+after, true
		}
		return false
	})
	return line
}

// unknown stands for a word that the shell expands.
const unknown = "\x00"

// literalValue returns a shell word's value, or a text that starts with unknown if the value depends on an expansion.
func literalValue(word *syntax.Word) string {
	plain := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
		return plain
	})
	if !plain {
		// A program in a folder such as $HOME/bin still has a name.
		if last, isLiteral := word.Parts[len(word.Parts)-1].(*syntax.Lit); isLiteral {
			return unknown + last.Value
		}
		return unknown
	}
	fields, err := expand.Fields(nil, word)
	if err != nil || len(fields) != 1 {
		return unknown
	}
	return fields[0]
}

// parseRunArguments extracts the --out flag and the recorded command from the arguments that follow `rootline run`.
func parseRunArguments(args []string) *recordedRun {
	run := new(recordedRun)
	flags := args
	if at := slices.Index(args, "--"); at >= 0 {
		flags, run.command = args[:at], args[at+1:]
	}
	if slices.ContainsFunc(run.command, func(word string) bool { return strings.ContainsAny(word, unknown+"*?[~") }) {
		run.command = nil
	}
	for i, flag := range flags {
		if value, found := strings.CutPrefix(flag, "--out="); found {
			run.out = value
		} else if flag == "--out" && i+1 < len(flags) {
			run.out = flags[i+1]
		}
	}
	return run
}
