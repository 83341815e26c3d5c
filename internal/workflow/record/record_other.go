//go:build !linux || !amd64

package record

import (
	"fmt"
	"runtime"

	"github.com/rootline/rootline/collector"
)

// ErrPlatform is the error of every command that needs to record.
var ErrPlatform = fmt.Errorf("recording needs linux/amd64, and this is %s/%s: record there, and read the recording here",
	runtime.GOOS, runtime.GOARCH)

// Run fails with [ErrPlatform].
func Run(Options) (*Result, error) { return nil, ErrPlatform }

// Environment fails with [ErrPlatform].
func Environment(Options) (string, error) { return "", ErrPlatform }

// Follow fails with [ErrPlatform].
func Follow(Options) (*Result, error) { return nil, ErrPlatform }

// Tool fails with [ErrPlatform].
func Tool([]string) error { return ErrPlatform }

// Doctor reports [ErrPlatform] as its only finding.
func Doctor() ([]Check, bool) { return []Check{{Subject: "platform", Problem: ErrPlatform}}, false }

// digester returns a digester with a key of its own, since the user's key is not kept on this platform.
func (*Options) digester() *collector.Digester { return collector.NewDigester(nil) }
