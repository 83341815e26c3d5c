package setup

import (
	"slices"
	"strings"
)

// A jsonServer is the [editor] of Rootline's MCP server entry in the JSON settings of Claude Code or Cursor.
type jsonServer struct {
	program  string
	args     []string
	allowRun bool
}

// serverIn returns Rootline's entry under mcpServers, or nil.
func serverIn(root *node) *node { return root.member("mcpServers").member(serverName) }

// add inserts the server's entry. An entry that is there already is kept, and gains only --allow-run if that was asked for.
func (s jsonServer) add(text string) (string, error) {
	// What does not parse has no entry, and put says why.
	root, _ := parseJSON(text)
	entry := serverIn(root)
	if entry == nil {
		if s.allowRun {
			s.args = append(slices.Clone(s.args), allowRun)
		}
		return insertAtPath(text, struct {
			Type    string   `json:"type"`
			Command string   `json:"command"`
			Args    []string `json:"args"`
		}{"stdio", s.program, s.args}, "mcpServers", serverName)
	}
	has := func(arg string) bool {
		return slices.ContainsFunc(entry.member("args").items(), func(n *node) bool { return n.string() == arg })
	}
	switch {
	case !has("mcp"):
		return text, leftAlone(`it has a server named "rootline" of its own`)
	case s.allowRun && !has(allowRun):
		return insertAtPath(text, allowRun, "mcpServers", serverName, "args", "")
	}
	return text, nil
}

// remove deletes the server's entry, unless its arguments show that it is another server of the same name.
func (jsonServer) remove(text string) (string, error) {
	return removeAll(text, func(root *node) *node {
		if entry := serverIn(root); slices.ContainsFunc(entry.member("args").items(), func(n *node) bool { return n.string() == "mcp" }) {
			return entry
		}
		return nil
	})
}

// hookEnding keeps the hook quiet for someone who shares the settings and has no Rootline.
const hookEnding = " hook claude 2>/dev/null || true"

// hookEvents has success too, since a pipe hides a failure.
var hookEvents = []string{"PostToolUse", "PostToolUseFailure"}

// claudeHooks is the [editor] of Rootline's hook entries in Claude Code's settings.
type claudeHooks struct{ command string }

// hookIn finds Rootline's handler among the hooks of an event. It returns the matcher group around the handler, and the handler, or nils.
func hookIn(root *node, event string) (group, handler *node) {
	for _, group := range root.member("hooks").member(event).items() {
		for _, handler := range group.member("hooks").items() {
			if command := handler.member("command").string(); strings.HasSuffix(command, hookEnding) ||
				strings.Contains(command, "rootline hook claude") {
				return group, handler
			}
		}
	}
	return nil, nil
}

// add registers the hook for each of hookEvents that lacks it.
func (h claudeHooks) add(text string) (_ string, err error) {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Seconds int    `json:"timeout"`
	}
	group := struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}{"Bash", []handler{{"command", h.command, 30}}}
	for _, event := range hookEvents {
		root, _ := parseJSON(text)
		if found, _ := hookIn(root, event); found == nil && err == nil {
			text, err = insertAtPath(text, group, "hooks", event, "")
		}
	}
	return text, err
}

// remove deletes Rootline's handlers, and each matcher group that has no other handler.
func (claudeHooks) remove(text string) (string, error) {
	return removeAll(text, func(root *node) *node {
		for _, event := range hookEvents {
			if group, handler := hookIn(root, event); group != nil && len(handler.up.items()) == 1 {
				return group
			} else if group != nil {
				return handler
			}
		}
		return nil
	})
}
