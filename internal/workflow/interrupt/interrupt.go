// Package interrupt turns Ctrl-C and other signals into the end of a context, and lets Rootline end by the same signal.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// Error is returned by a command that must end by a signal. A shell stops its script after Ctrl-C only if the program died of the
// signal, and not if it exited with 130.
type Error struct {
	Signal syscall.Signal
	// Err is nil if there is nothing to tell the user.
	Err error
}

func (s *Error) Error() string {
	if s.Err != nil {
		return s.Err.Error()
	}
	return "signal: " + s.Signal.String()
}

// Watch returns a context that ends at SIGINT, SIGTERM, SIGHUP or one of the given signals. Any of those three that is ignored stays
// ignored, such as SIGHUP under nohup and SIGINT in a script's background job.
func Watch(more ...os.Signal) (_ context.Context, stop func()) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			more = append(more, s)
		}
	}
	signal.Notify(signals, more...)
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		select {
		case s := <-signals:
			cancel(&Error{Signal: s.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// Signal returns the signal that has ended a context of [Watch], or zero.
func Signal(ctx context.Context) syscall.Signal {
	if signaled, ok := errors.AsType[*Error](context.Cause(ctx)); ok {
		return signaled.Signal
	}
	return 0
}
