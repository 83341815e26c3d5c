//go:build !linux || !amd64

package workflow

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/rootline/rootline/collector"
)

var errPlatform = fmt.Errorf("recording needs linux/amd64, and this is %s/%s: record there, and read the recording here",
	runtime.GOOS, runtime.GOARCH)

// Run fails, since nothing can be recorded on this platform.
func Run(RunOptions) (*Ran, error) { return nil, errPlatform }

// Environment does too.
func Environment(RunOptions) (string, error) { return "", errPlatform }

// Follow does too.
func Follow(RunOptions) (*Ran, error) { return nil, errPlatform }

// Attach does too.
func Attach(AttachOptions) (*Ran, error) { return nil, errPlatform }

// Standby does too.
func Standby(StandbyOptions) (Exit, error) { return Exit{}, errPlatform }

// StandbyVariables does too.
func StandbyVariables(string) ([]string, error) { return nil, errPlatform }

// Survey does too.
func Survey() ([]Listed, []string, error) { return nil, nil, errPlatform }

// MeasureOverhead does too.
func MeasureOverhead(OverheadOptions) (*Overhead, error) { return nil, errPlatform }

// WriteAccount does too.
func WriteAccount(string, *Ran) error { return errPlatform }

// Tool does too.
func Tool([]string) error { return errPlatform }

// Settle has nothing to do.
func Settle(Need) error { return nil }

// Lend has nothing to lend.
func Lend(*exec.Cmd) {}

// Die returns, and leaves it to the caller to exit.
func Die(syscall.Signal) {}

type overlay struct{}

func newOverlay([]string, map[string][]byte, string) overlay { return overlay{} }

func (overlay) Check() error { return errPlatform }

func (overlay) Wrap(*exec.Cmd) error { return errPlatform }

func (*RunOptions) digester() *collector.Digester { return collector.NewDigester(nil) }

// Doctor says the same.
func Doctor() ([]Check, bool) { return []Check{{Subject: "platform", Problem: errPlatform}}, false }
