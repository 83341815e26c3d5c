package render

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A Command is one of Rootline's commands that a document suggests. The recording's path is not among its arguments.
type Command struct {
	// Name is the subcommand, such as "tree". It is empty for [RoleOption], whose one argument is the option.
	Name      string
	Arguments []Argument
}

// An Argument is an option with its value. Option has no dashes, and is empty for a positional argument.
type Argument struct{ Option, Value string }

// NoLimit is the argument that asks for a document with nothing left out.
var NoLimit = Argument{"max-chars", "0"}

// focusOn returns a span's ID as documents show it and --focus takes it.
func focusOn(id trace.SpanID) string { return "#" + strconv.FormatUint(uint64(id), 10) }

// suggestion returns the fragment for a suggested command. Its text is the given leading words and then the command's arguments, quoted for
// a shell.
func suggestion(command Command, words ...string) Fragment {
	for _, argument := range command.Arguments {
		if argument.Option != "" {
			words = append(words, "--"+argument.Option)
		} else if strings.HasPrefix(argument.Value, "-") {
			words = append(words, "--")
		}
		words = append(words, argument.Value)
	}
	return Fragment{Role: RoleNextStep, Text: ShellWords(words), Command: &command}
}

// command suggests a command that reads the same recording.
func (o Options) command(name string, arguments ...Argument) Fragment {
	if o.Path == "" {
		return suggestion(Command{name, arguments}, "rootline", name)
	}
	return suggestion(Command{name, arguments}, "rootline", name, o.Path)
}

// treeAround suggests the tree above and beneath a span.
func (o Options) treeAround(id trace.SpanID) Fragment {
	return o.command("tree", Argument{"focus", focusOn(id)})
}

// showFunction suggests a function's source and calls. [Show] takes a short name that several functions share as that of the most suspect.
func (o Options) showFunction(f *trace.Function) Fragment {
	name := shortName(f)
	if name != cmp.Or(f.Short, f.Name) && f.File != "" {
		// The name was cut or escaped, and would not be found.
		name = f.Where()
	}
	return o.command("show", Argument{Value: name})
}

// showSpan suggests one call with its source, or all of one effect.
func (o Options) showSpan(id trace.SpanID) Fragment {
	return o.command("show", Argument{Value: focusOn(id)})
}

// nextLine returns the line that leads a reader to the next command.
func nextLine(pieces ...any) Text { return Line(Styled(RoleHeading, "Next:"), " ", Phrase(pieces...)) }

// commandName mentions a command within a sentence.
func commandName(name string) Fragment {
	return Fragment{Role: RoleCommandName, Text: "`rootline " + name + "`", Command: &Command{Name: name}}
}

// option mentions an option of the running command, with its value unless that is empty.
func option(argument Argument) Fragment {
	words := []string{"--" + argument.Option}
	if argument.Value != "" {
		words = append(words, argument.Value)
	}
	return Fragment{Role: RoleOption, Text: ShellWords(words), Command: &Command{Arguments: []Argument{argument}}}
}

// byAudience returns a text with one wording for the users of a shell and another for the users of MCP tools.
func byAudience(forShell, forTools Text) Text {
	text := Phrase(forShell, forTools)
	for i := range text {
		text[i].Audience = ShellUsers
		if i >= len(forShell) {
			text[i].Audience = ToolUsers
		}
	}
	return text
}

// askForAll returns the advice on how to lift the size limit, which follows a count of omitted items for the users of MCP tools.
func askForAll() Text { return Phrase("; add ", option(NoLimit), " for all") }

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWords returns a line that a shell reads back as the given words.
func ShellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(trace.Printable(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
