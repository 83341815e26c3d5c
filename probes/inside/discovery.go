package inside

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/trace"
)

// isForeign reports whether a process is another user's, and no part of the run. Anyone can read the run's library, since
// the command may change its user, and loading that is all it takes to be announced.
func (r *Receiver) isForeign(pid int) bool {
	if user, _, err := (target.Process{PID: pid}).Owner(); err == nil && (user == os.Geteuid() || user == 0) {
		return false
	}
	// A daemon is no longer a descendant of Rootline, but it announced itself before it changed its user.
	for up := pid; up > 0; up = target.ParentOf(up) {
		if up == os.Getpid() || r.Heard(up) {
			return false
		}
	}
	return r.session.Containers.Of(pid) == nil
}

// openAnnounced opens the region that a process has announced. Which of its two IDs means something here depends on the PID namespaces.
func (r *Receiver) openAnnounced(kernelID, ownID int, descriptor uint64) {
	for _, pid := range []int{kernelID, ownID} {
		if r.isForeign(pid) {
			continue
		}
		if stream := openOffered(pid, descriptor); stream != nil {
			r.announced[kernelID] = r.admit(stream, "usdt", pid, r.session.Containers.Of(pid))
			return
		}
	}
	// If there is a spool, the process falls back on that.
	if r.spool == "" {
		r.Tell(trace.Note{Kind: trace.Missed, Text: "a process went unrecorded: it ended or gave up waiting before Rootline could answer"})
	}
}

// spooled lists the regions that have not been opened. The names begin with the time, so a parent comes before its child.
func (r *Receiver) spooled() []os.DirEntry {
	if r.spool == "" {
		return nil
	}
	entries, _ := os.ReadDir(r.spool)
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == target.ClaimName })
}

// tellUnspooled notes the processes whose files in the spool stayed empty. A probe allocates its whole region at once, or records
// nothing.
func (r *Receiver) tellUnspooled() {
	empty := 0
	for _, entry := range r.spooled() {
		if info, err := entry.Info(); err == nil && info.Size() < batch.RegionSize {
			empty++
		}
	}
	if empty > 0 {
		r.Tell(trace.Note{
			Kind: trace.Missed,
			Text: fmt.Sprintf("%d of the processes went unrecorded: each needs 1.1 MB in %s, which may be full", empty, filepath.Dir(r.spool)),
		})
	}
}

// searchSpool begins to read each region in the spool that is ready.
func (r *Receiver) searchSpool() {
	for _, entry := range r.spooled() {
		path := filepath.Join(r.spool, entry.Name())
		if stream := openStream(path); stream != nil {
			r.admit(stream, "spool", stream.region.PID(), nil)
			os.Remove(path)
		}
	}
}
