package golang

import (
	"sync"
	"time"

	"github.com/rootline/rootline/bpf"
)

// An agenda runs tasks on the goroutine that reads the ring, each once the reader has caught up
// with the moment at which it was added.
type agenda struct {
	mu    sync.Mutex
	tasks []task
	// over belongs to the reader.
	over bool
}

type task struct {
	added time.Duration
	run   func()
}

func (a *agenda) add(run func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tasks = append(a.tasks, task{bpf.Now(), run})
}

// runBefore runs the tasks that were added before a time which the reader has reached.
func (a *agenda) runBefore(reached time.Duration) {
	a.mu.Lock()
	n := 0
	for n < len(a.tasks) && a.tasks[n].added < reached {
		n++
	}
	due := a.tasks[:n]
	a.tasks = a.tasks[n:]
	a.mu.Unlock()
	for _, t := range due {
		t.run()
	}
}
