package python

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/rootline/rootline/trace"
)

// syntaxErrorArguments matches the message of a SyntaxError, which is its arguments: a text, and then a tuple with the file and the line.
var syntaxErrorArguments = regexp.MustCompile(`^\(("(?:[^"\\]|\\.)*"), [(\[]("(?:[^"\\]|\\.)*"), (\d+)`)

// placeSyntaxError gives a SyntaxError its plain message, and an innermost frame at the faulty line, as a traceback prints it.
func placeSyntaxError(err *trace.Error, relative func(file string) string) {
	if !slices.Contains([]string{"SyntaxError", "IndentationError", "TabError"}, err.Type) {
		return
	}
	match := syntaxErrorArguments.FindStringSubmatch(err.Message)
	if match == nil {
		return
	}
	message, badMessage := strconv.Unquote(match[1])
	file, badFile := strconv.Unquote(match[2])
	line, badLine := strconv.Atoi(match[3])
	// Code that was compiled from a string has a name such as "<string>".
	if badMessage != nil || badFile != nil || badLine != nil || file == "" || file[0] == '<' {
		return
	}
	err.Message = message
	err.Stack = slices.Insert(err.Stack, 0, trace.Frame{Function: "<module>", Location: trace.Location{File: relative(file), Line: line}})
}
