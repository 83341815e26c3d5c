package agents

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A toolPrinter prints a document for an MCP client: a suggested command becomes a call of a tool, and an option becomes an argument.
type toolPrinter struct {
	// recording is the recording as the agent named it, or empty if the agent took the default.
	recording string
}

// toolNames has the tools that are not named after their commands.
var toolNames = map[string]string{"tree": "get_call_tree"}

// positionalNames has the tools' names for the arguments that commands take without a flag.
var positionalNames = map[string]string{"why": "value", "show": "focus"}

// toolFor returns the name of the MCP tool that does what a Rootline command does.
func toolFor(command string) string { return cmp.Or(toolNames[command], command) }

// print renders text for an MCP client, with commands rewritten as tool calls and advice for shell users left out. It is a
// [render.Printer].
func (p toolPrinter) print(text render.Text) string {
	var out strings.Builder
	for _, f := range text {
		switch {
		case f.Audience == render.ShellUsers:
		case f.Role == render.RoleNextStep:
			out.WriteString(p.formatToolCall(*f.Command))
		case f.Role == render.RoleCommandName:
			out.WriteString("the " + toolFor(f.Command.Name) + " tool")
		case f.Role == render.RoleOption && f.Command.Arguments[0].Value == "":
			out.WriteString(jsonString(f.Command.Arguments[0].Option))
		case f.Role == render.RoleOption:
			out.WriteString(toolArgument(f.Command.Arguments[0]))
		default:
			out.WriteString(f.Text)
		}
	}
	return out.String()
}

// formatToolCall returns the name and the JSON arguments of the tool call that does what a command does.
func (p toolPrinter) formatToolCall(command render.Command) string {
	var members []string
	for _, argument := range command.Arguments {
		argument.Option = cmp.Or(argument.Option, positionalNames[command.Name])
		members = append(members, toolArgument(argument))
	}
	if p.recording != "" {
		members = append(members, `"recording": `+jsonString(p.recording))
	}
	return toolFor(command.Name) + " {" + strings.Join(members, ", ") + "}"
}

// toolArgument returns a command's argument as a member of a JSON object. An answer's size is fixed, so lifting the limit means paging.
func toolArgument(argument render.Argument) string {
	if argument == render.NoLimit {
		return `"page": 1`
	}
	return jsonString(argument.Option) + ": " + jsonString(trace.Printable(argument.Value))
}

// jsonString quotes a text as a JSON string, without escaping HTML.
func jsonString(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// A string always encodes.
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}
