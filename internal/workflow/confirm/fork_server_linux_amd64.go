package confirm

import (
	"bufio"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/rootline/rootline/internal/experiment"
	"github.com/rootline/rootline/internal/target/sandbox"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// startsToWait is how many times as long as a rerun a fork server may take to start.
const startsToWait = 10

// A forkServer is a test runner that stays alive and tries one mutation after another, as [probes.ForkServer] describes. It is
// started when first needed, and again after a mutation has damaged its state or its files.
type forkServer struct {
	*runner
	tests []*trace.Scenario
	// start is how long a rerun takes.
	start time.Duration

	// box is nil unless the server is running. writes is what the server had written when it became ready.
	box               *sandbox.Box
	writes            map[string]string
	requests, answers *os.File
	reader            *bufio.Reader
}

// UseForkServer implements [experiment.Runner]. With no tests it only stops the current server.
func (r *runner) UseForkServer(tests []*trace.Scenario, start time.Duration) {
	if r.server != nil {
		r.server.stop()
	}
	r.server = nil
	if tests != nil {
		r.server = &forkServer{runner: r, tests: tests, start: start}
	}
}

// Screen implements [experiment.Runner].
func (r *runner) Screen(ctx context.Context, request experiment.Request) map[*trace.Scenario]bool {
	s := r.server
	if s == nil {
		return nil
	}
	// The server may have exited since its last answer. The second attempt starts a new one.
	answer, err := s.ask(ctx, request)
	if errors.Is(err, errServerEnded) {
		answer, err = s.ask(ctx, request)
	}
	if errors.Is(err, errNoForkServer) {
		r.server = nil
	}
	if r.server == nil || answer["unreached"] != nil {
		return nil
	}
	passed := map[*trace.Scenario]bool{}
	for _, test := range request.Tests {
		passed[test] = slices.Contains(answer["passed"], probes.TestKey(r.unmasked(test)[0]))
	}
	return passed
}

var (
	errNoForkServer = errors.New("no fork server can be started")
	errServerEnded  = errors.New("the fork server has ended")
)

// ask has the server try one mutation, and returns its answer, which is empty if the mutation ends or hangs the server. It starts the
// server if need be, and stops it after a failure or a change to its files.
func (s *forkServer) ask(ctx context.Context, request experiment.Request) (answer map[string][]string, err error) {
	if s.box == nil && s.launch(ctx) != nil {
		s.stop()
		return nil, errNoForkServer
	}
	// The server says that it is ready once it has checked its own state.
	ready, err := s.read(ctx, startsToWait*s.start)
	if err != nil {
		s.stop()
		return nil, errServerEnded
	}
	text := inside.Settings{}.With("force", request.Change.Order()).With("function", request.Function)
	text = text.WithTests(s.unmasked(request.Tests...))
	text = text.With("limit", strconv.FormatInt(request.Limit.Milliseconds(), 10))
	if _, err = s.requests.Write(append(text, 0)); err == nil {
		answer, err = s.read(ctx, 2*request.Limit+s.start)
	}
	// A server that checks its state will notice any change that matters in the files that its tests write anyway, such as a log.
	checks := slices.Contains(ready["ready"], "checked")
	if err != nil || !maps.EqualFunc(s.box.Writes(), s.writes, func(now, then string) bool { return checks || now == then }) {
		s.stop()
	}
	return answer, err
}

// launch starts the server in a sandbox, and waits for its first message.
func (s *forkServer) launch(ctx context.Context) error {
	launch := s.launches[s.Launch(s.tests[0])]
	runtime, canFork := launch.runtime.(probes.ForkServer)
	if !canFork {
		return errNoForkServer
	}
	folder, err := s.folder.Sub("fork-server")
	if err != nil {
		return err
	}
	defer folder.Close()
	command, err := runtime.ForkServer(launch.Launch, s.unmasked(s.tests...), folder)
	if err != nil {
		return err
	}
	var requests, answers *os.File
	if requests, s.requests, err = os.Pipe(); err != nil {
		return err
	}
	defer requests.Close()
	if s.answers, answers, err = os.Pipe(); err != nil {
		return err
	}
	s.reader = bufio.NewReader(s.answers)
	s.box, err = sandbox.Start(command, s.mutatedPlan(), requests, answers)
	answers.Close()
	if err != nil {
		return err
	}
	_, err = s.read(ctx, startsToWait*s.start)
	s.writes = s.box.Writes()
	return err
}

// read returns the next message of the server, or an error if none comes within the limit.
func (s *forkServer) read(ctx context.Context, limit time.Duration) (map[string][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answers := s.answers
	defer context.AfterFunc(ctx, func() { answers.Close() })()
	for text := ""; ; {
		word, err := s.reader.ReadString(0)
		if err != nil || word == "\x00" {
			return probes.Pairs(text), err
		}
		text += word
	}
}

// stop kills the server and waits for it to end. The next request starts another.
func (s *forkServer) stop() {
	s.requests.Close()
	s.answers.Close()
	if s.box != nil {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		// How the server ended does not matter.
		_, _ = s.box.Wait(ended)
	}
	s.box = nil
}
