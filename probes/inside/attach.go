package inside

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

const (
	// attachPollInterval is the longest wait between rounds during attachPollFor after an attach, while the probe may be waiting.
	attachPollInterval = 3 * time.Millisecond
	attachPollFor      = 3 * time.Second
	// longPause is half of the time for which a probe waits for its region to be opened.
	longPause = time.Second
)

// An attachedProcess is a process that was running before the collector. It has no library that is private to the run, and a probe
// by PID would miss its forks, so it offers its region through its mailbox and uses no BPF.
type attachedProcess struct {
	*mailbox
	since time.Time
	// result receives nil once the process writes events, or the reason why it never will.
	result chan error
	// pendingFolder holds the settings until there is a result. It is nil for a process that inherited its parent's probe.
	pendingFolder *target.Folder
	// mayHaveTimedOut says that the receiver has paused since it notified the probe, so the probe may have given up waiting.
	mayHaveTimedOut bool
	// process is nil until the region has been opened, and heard says that it has begun to write.
	process *process
	heard   bool
	// cancelLoad takes back a request to load the probe, or is nil.
	cancelLoad func()
}

// AttachMethod is how a runtime gets its probe into a running process.
type AttachMethod struct {
	Settings Settings
	// Install writes the probe's files, and Load has the process load them. Neither is called for a process on standby. Load may return
	// a function that cancels its request.
	Install func(*target.Folder) error
	Load    func(*target.Folder) (cancelLoad func(), err error)
	// StandbyWait is how long to wait for an idle probe, and LoadWait for one that must be loaded. A later answer still counts.
	StandbyWait, LoadWait time.Duration
}

// ErrLate is returned by [Receiver.Attach] if the probe has not answered in time.
var ErrLate = errors.New("it has not answered yet")

// Adopt records a forked process that inherited the probe of a recorded parent. It returns false for any other process.
func (r *Receiver) Adopt(found target.Process) bool {
	b, err := openMailbox(found)
	if err != nil {
		return false
	}
	if !r.isOwnMailbox(b) {
		b.memory.Close()
		return false
	}
	r.track(&attachedProcess{mailbox: b})
	return true
}

// isOwnMailbox reports whether a mailbox names a folder that this receiver made.
func (r *Receiver) isOwnMailbox(b *mailbox) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.attachFolders, func(f *target.Folder) bool { return f.Path == b.folder() })
}

// Attach starts recording a running process: it publishes the settings, and wakes or loads the probe. It blocks until the probe answers,
// or returns [ErrLate]. The caller must have checked the process with [StandsBy].
func (r *Receiver) Attach(found target.Process, how AttachMethod) error {
	b, err := openMailbox(found)
	if err != nil {
		return err
	}
	g, timeout := &attachedProcess{mailbox: b}, how.StandbyWait
	folder, err := r.publishFor(found, how.Settings)
	if err == nil && b.Trap != 0 {
		err = b.notify(folder.Path)
	} else if err == nil {
		timeout = how.LoadWait
		if err = how.Install(folder); err == nil {
			g.cancelLoad, err = how.Load(folder)
		}
	}
	if err != nil {
		return errors.Join(err, b.memory.Close())
	}
	g.pendingFolder = folder
	r.track(g)
	select {
	case err := <-g.result:
		return err
	case <-r.session.Done:
	case <-time.After(timeout):
	}
	return ErrLate
}

// checkFailure looks for the reason that a probe leaves in its folder when it gives up, and passes that to [Receiver.Attach] as an
// error. A probe that may only have timed out is notified again instead.
func (g *attachedProcess) checkFailure() {
	for pid, reason := range missedIn(g.pendingFolder) {
		if g.mayHaveTimedOut && g.find() && g.read() == nil && g.Trap != 0 &&
			g.pendingFolder.Remove(filepath.Join(missedFolder, strconv.Itoa(pid))) == nil && g.notify(g.pendingFolder.Path) == nil {
			g.mayHaveTimedOut = false
		} else if reason != "" {
			g.deliverResult(errors.New(reason))
		}
		return
	}
}

// deliverResult passes the result to [Receiver.Attach]. Only the first result counts.
func (g *attachedProcess) deliverResult(err error) {
	select {
	case g.result <- err:
	default:
	}
	g.pendingFolder = nil
}

// publishFor makes a folder that a running process can see, and publishes the settings there.
func (r *Receiver) publishFor(found target.Process, settings Settings) (*target.Folder, error) {
	user, _, err := found.Owner()
	if err != nil {
		return nil, err
	}
	folder, err := target.NewFolderFor(found.PID)
	if err != nil {
		return nil, err
	}
	folder.Claim()
	r.mu.Lock()
	r.attachFolders = append(r.attachFolders, folder)
	r.mu.Unlock()
	if err := r.Publish(folder, settings); err != nil {
		return nil, err
	}
	// Without this the process cannot say why it fails, which is no reason not to try.
	_ = folder.Lchown(missedFolder, user, -1)
	return folder, nil
}

// track adds a process to those that are polled, and wakes the reading goroutine.
func (r *Receiver) track(g *attachedProcess) {
	g.since, g.result = time.Now(), make(chan error, 1)
	r.mu.Lock()
	if earlier := r.attached[g.PID]; earlier != nil {
		earlier.memory.Close()
	}
	r.attached[g.PID] = g
	r.mu.Unlock()
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

// pollAttached checks the mailbox of each attached process once. It begins to read any region on offer, gives [Receiver.Attach] its
// result when a probe has failed or begun to write, and forgets the processes that have ended. It reports whether another offer is
// expected soon.
func (r *Receiver) pollAttached() (soon bool) {
	r.mu.Lock()
	attached := slices.Collect(maps.Values(r.attached))
	r.mu.Unlock()
	lapsed := time.Since(r.lastPoll) > longPause
	r.lastPoll = time.Now()
	for _, g := range attached {
		soon = soon || !g.heard && time.Since(g.since) < attachPollFor
		g.mayHaveTimedOut = g.mayHaveTimedOut || lapsed
		if g.pendingFolder != nil {
			g.checkFailure()
		}
		if !g.find() {
			continue
		}
		offered, err := g.readProcessWord(g.address + atOffered)
		if err != nil {
			r.mu.Lock()
			g.memory.Close()
			if r.attached[g.PID] == g {
				delete(r.attached, g.PID)
			}
			r.mu.Unlock()
		} else if stream := openOffered(g.PID, offered-1); stream != nil {
			g.process = r.admit(stream, "attached", g.PID, g.Container)
		} else if g.process != nil && g.process.described.Runtime != "" && !g.heard {
			g.heard = true
			g.deliverResult(nil)
		}
	}
	return soon
}

// cancelLoads takes back the requests to load a probe that have not been served.
func (r *Receiver) cancelLoads() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, g := range r.attached {
		if g.cancelLoad != nil {
			g.cancelLoad()
		}
	}
}

// detachAll tells the probe of each attached process to turn off now, rather than at its next full batch, and closes the process's
// memory. It adds a note for a process that never loaded the probe, and deletes the folders that were made for attaching. The liveness
// locks must have been released.
func (r *Receiver) detachAll() (err error) {
	for _, g := range r.attached {
		if !g.find() && g.Age() > 0 && len(r.missed) == 0 {
			r.Tell(trace.Note{
				Kind: trace.Missed,
				Text: fmt.Sprintf("process %d never loaded the probe, as its main thread stayed asleep; %s", g.PID, probes.StandbyFix),
			})
		} else if g.find() && g.read() == nil && r.isOwnMailbox(g.mailbox) {
			// It fails only if the process has just ended.
			_ = g.notify("")
		}
		g.memory.Close()
	}
	for _, folder := range r.attachFolders {
		if problem := folder.Discard(); problem != nil {
			err = errors.Join(err, fmt.Errorf("cannot remove %s: %w", folder.Path, problem))
		}
	}
	return err
}
