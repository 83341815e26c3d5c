package golang

import (
	"sync"
	"time"

	"github.com/rootline/rootline/bpf"
)

// A taskQueue runs tasks on the goroutine that reads the ring. A task runs once the reader has handled every event from before the task
// was added.
type taskQueue struct {
	mu    sync.Mutex
	tasks []task
	// closed tells the reader to stop. Only the reader uses it.
	closed bool
}

// A task is a function in a taskQueue, with the time at which it was added.
type task struct {
	added time.Duration
	run   func()
}

func (a *taskQueue) add(run func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tasks = append(a.tasks, task{bpf.Now(), run})
}

// runBefore runs the tasks that were added before a time which the reader has reached.
func (a *taskQueue) runBefore(reached time.Duration) {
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
