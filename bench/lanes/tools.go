package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// shellChars is how much of a command's output an agent sees.
const shellChars = 16_000

// A toolServer is an agent's only way to a project: an MCP server that counts and limits the calls of its tools.
type toolServer struct {
	*mcp.Server
	limit int

	// mu is held for the whole of a call, so calls that are sent together count one by one.
	mu      sync.Mutex
	calls   []toolCall
	refused int
	answer  answer
}

// A toolCall is one call that an agent made, as the transcript keeps it.
type toolCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    string          `json:"result"`
}

// An answer is the diagnosis that an agent hands in through the answer tool.
type answer struct {
	Function    string `json:"function" jsonschema:"Just the faulty function's name, with its package or class, as in shop.Cart.total."`
	File        string `json:"file" jsonschema:"That function's file."`
	Explanation string `json:"explanation" jsonschema:"What is wrong there and what it should do, for someone who will fix it."`
}

const answerTool = "answer"

// newToolServer returns a server with one tool, a shell in the project, that allows limit calls. Zero is no limit.
func newToolServer(project shell, limit int) *toolServer {
	d := &toolServer{Server: mcp.NewServer(&mcp.Implementation{Name: "lanes"}, nil), limit: limit}
	d.AddReceivingMiddleware(d.count)
	type input struct {
		Command string `json:"command"`
	}
	mcp.AddTool(d.Server, &mcp.Tool{Name: "shell", Description: "Runs a shell command in the project's folder, and returns its output."},
		func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			output, code := project.run(ctx, "", "sh", "-c", in.Command)
			return textResult(fmt.Sprintf("%s\n[exit code %d]", elideMiddle(output, shellChars), code)), nil, nil
		})
	return d
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func textOf(result *mcp.CallToolResult) (text string) {
	for _, content := range result.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text += part.Text + "\n"
		}
	}
	return text
}

// count is MCP middleware that logs each tool call, tells the agent how many are left, and refuses those over the limit. Calls of the
// answer tool are free.
func (d *toolServer) count(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		if !isCall {
			return next(ctx, method, request)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if call.Params.Name == answerTool {
			return next(ctx, method, request)
		}
		if d.limit > 0 && len(d.calls) == d.limit {
			d.refused++
			refusal := textResult("No tool calls are left.")
			refusal.IsError = true
			return refusal, nil
		}
		result, err := next(ctx, method, request)
		if answered, ok := result.(*mcp.CallToolResult); ok && err == nil {
			d.calls = append(d.calls, toolCall{call.Params.Name, call.Params.Arguments, textOf(answered)})
			if d.limit > 0 {
				answered.Content = append(answered.Content, &mcp.TextContent{Text: fmt.Sprintf("[tool calls left: %d]", d.limit-len(d.calls))})
			}
		}
		return result, err
	}
}

// addAnswerTool registers the tool through which an agent hands in its diagnosis.
func (d *toolServer) addAnswerTool() {
	mcp.AddTool(d.Server, &mcp.Tool{Name: answerTool, Description: "Hands in the diagnosis. It is free, and the last one counts."},
		func(_ context.Context, _ *mcp.CallToolRequest, in answer) (*mcp.CallToolResult, any, error) {
			d.answer = in
			return textResult("Noted."), nil, nil
		})
}

// connect opens an MCP client session over a transport.
func connect(ctx context.Context, transport mcp.Transport) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "lanes"}, nil).Connect(ctx, transport, nil)
}

// offerRootline starts `rootline mcp` for a project, and registers a proxy for each of its tools. Closing the result stops that process.
func (d *toolServer) offerRootline(ctx context.Context, rootline, project string) (io.Closer, error) {
	session, err := connect(ctx, &mcp.CommandTransport{Command: exec.Command(rootline, "mcp", "--project", project)})
	if err != nil {
		return nil, err
	}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, errors.Join(err, session.Close())
		}
		d.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return session.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: call.Params.Arguments})
		})
	}
	return session, nil
}

// call is the subcommand "call", for an agent that does not speak MCP. It calls one tool of the server at $LANES_URL and prints the result,
// or with no arguments lists the tools.
func call(ctx context.Context, args []string, out io.Writer) error {
	session, err := connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Getenv("LANES_URL"), DisableStandaloneSSE: true})
	if err != nil {
		return err
	}
	defer session.Close()
	if len(args) == 0 {
		listed, err := session.ListTools(ctx, nil)
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(listed.Tools)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(append(args, "{}")[1])})
	if err != nil {
		return err
	}
	if result.IsError {
		return errors.New(textOf(result))
	}
	_, err = io.WriteString(out, textOf(result))
	return err
}
