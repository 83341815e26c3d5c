package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlServer is the [editor] of Rootline's MCP server table in Codex's TOML settings.
type tomlServer struct {
	program  string
	allowRun bool
	// variables are the names of those that Codex is to pass to a server that runs commands.
	variables []string
}

const (
	plainArgs = `args = ["mcp"]`
	// Codex waits for a tool for one minute, and a recorded command may take ten.
	runningArgs = `args = ["mcp", "` + allowRun + `"]` + "\ntool_timeout_sec = 660"
)

// mostDots bounds the nesting of keys. The parser bounds only that of values.
const mostDots = 10_000

// tomlEntry returns the server's entry in some settings, or nil. It is empty if the entry is not a table.
func tomlEntry(text string) (map[string]any, error) {
	for line := range strings.Lines(text) {
		if strings.Count(line, ".") > mostDots {
			return nil, fmt.Errorf("it has more than the limit of %d dots in one line", mostDots)
		}
	}
	var settings map[string]any
	if err := toml.Unmarshal([]byte(text), &settings); err != nil {
		var place string
		if problem, placed := errors.AsType[*toml.DecodeError](err); placed {
			line, column := problem.Position()
			place = fmt.Sprintf("line %d, column %d: ", line, column)
		}
		return nil, fmt.Errorf("it is not valid TOML: %s%s", place, strings.TrimPrefix(err.Error(), "toml: "))
	}
	servers, _ := settings["mcp_servers"].(map[string]any)
	server, isTable := servers[serverName].(map[string]any)
	if !isTable && servers[serverName] != nil {
		return map[string]any{}, nil
	}
	return server, nil
}

// tomlArgs returns the arguments of the server that some settings have, if they have one.
func tomlArgs(text string) (args []any, found bool, err error) {
	server, err := tomlEntry(text)
	args, _ = server["args"].([]any)
	return args, server != nil, err
}

// add registers the server and, if the server may run commands, lists the environment variables to pass to it.
func (s tomlServer) add(text string) (string, error) {
	text, err := s.register(text)
	if args, _, _ := tomlArgs(text); err != nil || !slices.Contains(args, allowRun) {
		return text, err
	}
	return addVariables(text, s.variables)
}

// register appends the server's table. To a table that is there already it adds only --allow-run, if that was asked for.
func (s tomlServer) register(text string) (string, error) {
	eol := newline(text)
	running := strings.ReplaceAll(runningArgs, "\n", eol)
	args, found, err := tomlArgs(text)
	switch {
	case err != nil:
		return "", err
	case found && !slices.Contains(args, "mcp"):
		return text, leftAlone(`it has a server named "rootline" of its own`)
	case found && (!s.allowRun || slices.Contains(args, allowRun)):
		return text, nil
	case found:
		for _, table := range serverTables(text) {
			edited := text[:table[0]] + strings.Replace(text[table[0]:table[1]], plainArgs, running, 1) + text[table[1]:]
			if args, _, _ := tomlArgs(edited); slices.Contains(args, allowRun) {
				return edited, nil
			}
		}
		return "", errors.New("its entry for Rootline has been edited, so add " + allowRun + " to the args there yourself")
	}
	if text != "" {
		text += eol
		if !strings.HasSuffix(text, eol+eol) {
			text += eol
		}
	}
	// JSON's strings are among TOML's.
	program, _ := json.Marshal(s.program)
	text += "[mcp_servers." + serverName + "]" + eol + "command = " + string(program) + eol
	if s.allowRun {
		text += running + eol
	} else {
		text += plainArgs + eol
	}
	if _, found, _ := tomlArgs(text); !found {
		return "", fmt.Errorf(`its mcp_servers is not a table that can be added to, so put %s = { command = %s, %s } into it yourself`,
			serverName, program, plainArgs)
	}
	return text, nil
}

// remove deletes the server's table and its subtables, unless they describe another server of the same name.
func (tomlServer) remove(text string) (string, error) {
	if args, _, err := tomlArgs(text); !slices.Contains(args, "mcp") {
		return text, err
	}
	for _, table := range slices.Backward(serverTables(text)) {
		before := text[:table[0]]
		if eol := newline(text); strings.HasSuffix(before, eol+eol) {
			before = strings.TrimSuffix(before, eol)
		}
		text = before + text[table[1]:]
	}
	if _, found, err := tomlArgs(text); found || err != nil {
		return "", errors.New("its entry for Rootline is not a table of its own, so remove it yourself")
	}
	return text, nil
}

// serverTables returns the byte ranges of the server's table and of its subtables. Each covers whole lines, up to the table's last value.
func serverTables(text string) (tables [][2]int) {
	lineEnd := func(r unstable.Range) int {
		_, rest, _ := strings.Cut(text[r.Offset+r.Length:], "\n")
		return len(text) - len(rest)
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for within := false; parser.NextExpression(); {
		switch e := parser.Expression(); {
		case e.Kind == unstable.Table || e.Kind == unstable.ArrayTable:
			var keys []string
			var last unstable.Range
			for key := e.Key(); key.Next(); {
				keys, last = append(keys, string(key.Node().Data)), key.Node().Raw
			}
			if within = len(keys) > 1 && keys[0] == "mcp_servers" && keys[1] == serverName; within {
				tables = append(tables, [2]int{strings.LastIndexByte(text[:last.Offset], '\n') + 1, lineEnd(last)})
			}
		case e.Kind == unstable.KeyValue && within:
			tables[len(tables)-1][1] = lineEnd(e.Raw)
		}
	}
	return tables
}
