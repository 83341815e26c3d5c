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

// startsToWait is how many times as long as a rerun a host may take to start.
const startsToWait = 10

// A host is a process that tries one change after another, as [probes.ForkServer] has it. It is started when it is needed,
// and again after a change has spoiled it or its files.
type host struct {
	*lab
	tests []*trace.Scenario
	// start is how long a rerun takes.
	start time.Duration

	// box is nil unless it runs. writes is what it had written when it was ready.
	box             *sandbox.Box
	writes          map[string]string
	orders, answers *os.File
	reader          *bufio.Reader
}

func (l *lab) Host(tests []*trace.Scenario, start time.Duration) {
	if l.host != nil {
		l.host.stop()
	}
	if l.host = nil; tests != nil {
		l.host = &host{lab: l, tests: tests, start: start}
	}
}

func (l *lab) Try(ctx context.Context, order experiment.Order) map[*trace.Scenario]bool {
	h := l.host
	if h == nil {
		return nil
	}
	// One that has been at work may have ended of its own accord since its last answer.
	answer, err := h.ask(ctx, order)
	if errors.Is(err, errWasOver) {
		answer, err = h.ask(ctx, order)
	}
	if errors.Is(err, errNoHost) {
		l.host = nil
	}
	if l.host == nil || answer["unreached"] != nil {
		return nil
	}
	passed := map[*trace.Scenario]bool{}
	for _, test := range order.Tests {
		passed[test] = slices.Contains(answer["passed"], probes.TestKey(l.unmasked(test)[0]))
	}
	return passed
}

var errNoHost, errWasOver = errors.New("there is no host"), errors.New("the host had ended")

// ask returns no answer for a change that ends the host or hangs it.
func (h *host) ask(ctx context.Context, order experiment.Order) (answer map[string][]string, err error) {
	if h.box == nil && h.launch(ctx) != nil {
		h.stop()
		return nil, errNoHost
	}
	// It is ready once it has made sure of itself.
	ready, err := h.read(ctx, startsToWait*h.start)
	if err != nil {
		h.stop()
		return nil, errWasOver
	}
	text := inside.Settings{}.With("force", order.Change.Order()).With("function", order.Function).WithTests(h.unmasked(order.Tests...))
	if _, err = h.orders.Write(append(text.With("limit", strconv.FormatInt(order.Limit.Milliseconds(), 10)), 0)); err == nil {
		answer, err = h.read(ctx, 2*order.Limit+h.start)
	}
	// One that checks itself will notice what matters of the files that its tests write anyway, such as a log.
	checks := slices.Contains(ready["ready"], "checked")
	if err != nil || !maps.EqualFunc(h.box.Writes(), h.writes, func(now, then string) bool { return checks || now == then }) {
		h.stop()
	}
	return answer, err
}

func (h *host) launch(ctx context.Context) error {
	launch := h.launches[h.Launch(h.tests[0])]
	runtime, hosts := launch.runtime.(probes.ForkServer)
	if !hosts {
		return errNoHost
	}
	folder, err := h.folder.Sub("host")
	if err != nil {
		return err
	}
	defer folder.Close()
	command, err := runtime.ForkServer(launch.Launch, h.unmasked(h.tests...), folder)
	if err != nil {
		return err
	}
	var orders, answers *os.File
	if orders, h.orders, err = os.Pipe(); err != nil {
		return err
	}
	defer orders.Close()
	if h.answers, answers, err = os.Pipe(); err != nil {
		return err
	}
	h.reader = bufio.NewReader(h.answers)
	h.box, err = sandbox.Start(command, h.changedPlan(), orders, answers)
	if answers.Close(); err != nil {
		return err
	}
	_, err = h.read(ctx, startsToWait*h.start)
	h.writes = h.box.Writes()
	return err
}

// read returns the names and values up to an empty name.
func (h *host) read(ctx context.Context, limit time.Duration) (map[string][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answers := h.answers
	defer context.AfterFunc(ctx, func() { answers.Close() })()
	for text := ""; ; {
		word, err := h.reader.ReadString(0)
		if err != nil || word == "\x00" {
			return probes.Pairs(text), err
		}
		text += word
	}
}

func (h *host) stop() {
	h.orders.Close()
	h.answers.Close()
	if h.box != nil {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		// Nothing hangs on how it ended.
		_, _ = h.box.Wait(ended)
	}
	h.box = nil
}
