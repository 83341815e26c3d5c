package diagnose

import (
	"fmt"
	"slices"

	"github.com/rootline/rootline/trace"
)

// stopCodes are the exit codes of a process that SIGHUP, SIGINT or SIGTERM ended. Those signals ask it to stop, and tell of no crash.
var stopCodes = []int{129, 130, 143}

// wasStoppedIdle reports whether the subject is a process that failed only in that it was told to stop, while none of its recorded code
// ran. That is how a service ends. A call that was still running may be a hang, and a user's symptom may be about any call.
func (c *analysis) wasStoppedIdle() bool {
	exit := c.recording.Exit
	if c.Subject.Kind != trace.Program || c.engine.Symptom != "" || exit == nil || !slices.Contains(stopCodes, exit.Code) {
		return false
	}
	isRunning := func(n trace.Node) bool { return n.Ending() == trace.Running }
	return c.Failure.Span == 0 && c.Failure.Message == fmt.Sprintf("exit status %d", exit.Code) && !trace.Find(c.Tree.All(), isRunning).Valid()
}
