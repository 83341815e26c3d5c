package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A stage holds what one agent spent in a cell, on the diagnosis or on the fix, and how the agent exited.
type stage struct {
	Calls   int `json:"calls"`
	Refused int `json:"refused"`
	// Bytes counts the prompt and what the tools returned.
	Bytes   int     `json:"bytes"`
	Seconds float64 `json:"seconds"`
	// Cost is what the agent said that it spent, or nil.
	Cost *float64 `json:"cost"`
	// Exit is the agent's code, or -1 if it ran out of time.
	Exit int `json:"exit"`
}

// runAgent runs an agent with a prompt and a tool server. The agent starts in an empty folder, so any tools of its own do not find the
// project. The prompt, the calls and the output are kept in files whose names share a prefix.
func (c *comparison) runAgent(ctx context.Context, agent, prompt string, d *toolServer, kept string) (s stage, err error) {
	folder, err := os.MkdirTemp("", "lanes-agent-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(folder)
	self, err := os.Executable()
	if err != nil {
		return s, err
	}
	// The tool server has a shell, and every user of the machine can reach its port.
	secret, mux := "/"+rand.Text(), http.NewServeMux()
	mux.Handle(secret, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return d.Server }, nil))
	server := httptest.NewServer(mux)
	defer server.Close()
	config, cost := filepath.Join(folder, "mcp.json"), filepath.Join(folder, "cost")
	if err := writeJSON(config, map[string]any{"mcpServers": map[string]any{
		"lanes": map[string]string{"type": "http", "url": server.URL + secret},
	}}); err != nil {
		return s, err
	}

	began := time.Now()
	output, code := shell{folder: folder, patience: c.patience}.withEnv(
		"LANES_URL="+server.URL+secret, "LANES_CONFIG="+config, "LANES_COST="+cost, "LANES="+self,
	).run(ctx, prompt, "sh", "-c", agent)
	s.Exit, s.Seconds = code, time.Since(began).Seconds()
	server.CloseClientConnections()

	d.mu.Lock()
	defer d.mu.Unlock()
	s.Calls, s.Refused, s.Bytes = len(d.calls), d.refused, len(prompt)
	for _, call := range d.calls {
		s.Bytes += len(call.Result)
	}
	if written, err := os.ReadFile(cost); err == nil {
		// Anything but a number is no report, and the table says that the cost is unknown.
		if spent, err := strconv.ParseFloat(strings.TrimSpace(string(written)), 64); err == nil && spent >= 0 && !math.IsInf(spent, 0) {
			s.Cost = &spent
		}
	}
	if code == 126 || code == 127 {
		return s, fmt.Errorf("the agent could not be started: %s", elideMiddle(output, 2000))
	}
	return s, errors.Join(ctx.Err(), writeJSON(kept+".json", map[string]any{"prompt": prompt, "calls": d.calls, "output": output}))
}
