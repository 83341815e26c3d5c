package render

import (
	"strings"

	"github.com/rootline/rootline/trace"
)

// A Printer turns a text into the bytes that one kind of reader gets. [Text.String], [Colour] and [Markdown] are printers, and
// package agents has the printer for MCP clients. A nil Printer stands for [Text.String].
type Printer func(Text) string

// String prints plain text for the user of a shell.
func (t Text) String() string {
	var out strings.Builder
	out.Grow(Printer(nil).size(t))
	for _, f := range t {
		if f.Audience != ToolUsers {
			out.WriteString(f.Text)
		}
	}
	return out.String()
}

// colours has the SGR parameters of each role that is coloured. They are among the terminal's own eight colours, which its theme
// keeps readable on light and on dark.
var colours = map[Role]string{
	RoleHeading: "1", RoleArrow: "1", RoleMarkedLine: "1",
	RoleOmission: "2", RoleLineNumber: "2",
	RolePassed: "32", RoleAddedLine: "32",
	RoleError: "31", RoleRemovedLine: "31", RoleFailed: "1;31",
	RoleWarning: "33", RoleSuspect: "1;33", RoleLineMarker: "1;33",
	RoleLocation: "34", RoleOperation: "35",
	RoleSpanID: "36", RoleNextStep: "36", RoleCommandName: "36", RoleShellCommand: "36",
}

// Colour prints the plain text with a terminal's escape sequences, which take no room on the screen and do not count towards
// [Options.MaxChars]. A control character in a fragment is spelled out, so every escape sequence is the printer's own.
func Colour(text Text) string {
	var out strings.Builder
	for _, f := range text {
		switch colour := colours[f.Role]; {
		case f.Audience == ToolUsers:
		case f.Role == RoleLineBreak:
			out.WriteByte('\n')
		case colour == "":
			out.WriteString(trace.Printable(f.Text))
		default:
			out.WriteString("\x1b[" + colour + "m" + trace.Printable(f.Text) + "\x1b[0m")
		}
	}
	return out.String()
}

// Markdown prints the plain text with each run of literal fragments in a code span, where it links, mentions and embeds nothing.
func Markdown(text Text) string {
	var out strings.Builder
	for len(text) > 0 {
		end := 1
		for end < len(text) && text[end].Literal == text[0].Literal {
			end++
		}
		if text[0].Literal {
			out.WriteString(codeSpan(text[:end].String()))
		} else {
			out.WriteString(text[:end].String())
		}
		text = text[end:]
	}
	return out.String()
}

// codeSpan puts one line between more backticks than it has in a row.
func codeSpan(line string) string {
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if fence != "`" || line == "" {
		line = " " + line + " "
	}
	return fence + line + fence
}
