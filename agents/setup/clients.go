package setup

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Clients are the agents that can be set up.
var Clients = []string{"claude", "codex", "cursor"}

const serverName, allowRun = "rootline", "--allow-run"

// A file is one of a client's settings files: its path from the project's root, and the editor that adds or removes Rootline there.
type file struct {
	name string
	editor
}

// filesOf returns the settings files to edit for the chosen client, and a sentence on what the user must then do in that client.
func filesOf(o Options) (files []file, next string, err error) {
	server := jsonServer{program: o.Program, args: []string{"mcp"}, allowRun: o.AllowRun}
	switch o.Client {
	case "claude":
		program, err := syntax.Quote(o.Program, syntax.LangBash)
		return []file{
			{".mcp.json", server},
			{".claude/settings.json", claudeHooks{program + hookEnding}},
			{".claude/skills/rootline/SKILL.md", skill{}},
		}, "Start Claude Code in the project's root, and approve the server when it asks.", err
	case "codex":
		next = "Start Codex anew. It reads .codex/config.toml only in a project that you have told it to trust."
		if o.AllowRun {
			next += "\nThe record tool gets the variables that are named in env_vars there. When your tests need a new one, run this again."
		}
		return []file{
			{".codex/config.toml", tomlServer{o.Program, o.AllowRun, variablesToPass(o.Environment)}},
			{".agents/skills/rootline/SKILL.md", skill{}},
		}, next, nil
	case "cursor":
		// Cursor does not say in which folder it starts a server.
		server.args = append(server.args, "--project", "${workspaceFolder}")
		return []file{
			{".cursor/mcp.json", server},
			{".cursor/skills/rootline/SKILL.md", skill{}},
		}, "Open the project's root in Cursor, and turn the server on in its MCP settings.", nil
	}
	return nil, "", fmt.Errorf("there is no agent %q to set up; they are %s", o.Client, strings.Join(Clients, ", "))
}
