package inside

import (
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/batch"
)

// exitInterval is how often, at most, a quiet process is asked whether it still runs.
const exitInterval = 20 * time.Millisecond

// A stream reads the bytes of one process's region in order. It uses BPF's copy of a batch where it has one.
type stream struct {
	file   *os.File
	region batch.Region
	// position is that of the next byte to yield, and limit where this round stops.
	position, limit uint64
	// copies has BPF's copies of batches by their positions, and spare the buffers of copies that have been read.
	copies map[uint64][]byte
	spare  [][]byte
	buffer []byte
	// ended says that nothing will come after the limit.
	ended bool
	// asked is when the process was last checked for having ended.
	asked time.Duration
}

// newSpool makes a private folder, in memory if possible, because the events in it are not yet masked.
func newSpool() (string, error) {
	if folder, err := os.MkdirTemp("/dev/shm", "rootline-"); err == nil {
		return folder, nil
	}
	return os.MkdirTemp("", "rootline-")
}

// openOffered opens a region by the descriptor that a process holds it open under.
func openOffered(pid int, descriptor uint64) *stream {
	if descriptor > math.MaxInt32 {
		return nil
	}
	path := fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor)
	if name, _ := os.Readlink(path); name != "/memfd:rootline"+target.Deleted {
		return nil
	}
	return openStream(path)
}

// openStream maps the region in a file. It returns nil if the region is not ready, or is being read already.
func openStream(path string) *stream {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	f := &stream{file: file, copies: map[uint64][]byte{}}
	if info, err := file.Stat(); err == nil && info.Size() == batch.RegionSize {
		f.region, _ = unix.Mmap(int(file.Fd()), 0, batch.RegionSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if !f.region.Ready() || f.region.State() != batch.Unopened {
		f.close()
		return nil
	}
	return f
}

func (f *stream) close() {
	if f.region != nil {
		// It fails only for memory that is not mapped.
		_ = unix.Munmap(f.region)
	}
	f.file.Close()
}

// storeCopy keeps BPF's copy of the batch at a position, unless that batch has been read or too many copies are waiting.
func (f *stream) storeCopy(position uint64, data []byte) {
	if len(data) != batch.Size || position+batch.Size <= f.position || len(f.copies) >= batch.Batches {
		return
	}
	var room []byte
	if n := len(f.spare); n > 0 {
		room, f.spare = f.spare[n-1], f.spare[:n-1]
	}
	f.copies[position] = append(room[:0], data...)
}

// advanceLimit moves the limit up to what the probe has written, and returns how many bytes that adds. It also checks whether a quiet
// process has ended, and in the last round turns the probe off.
func (f *stream) advanceLimit(now time.Duration, last bool) uint64 {
	if last {
		f.stop()
	} else if f.region.Written() == f.limit && now-f.asked >= exitInterval {
		f.asked, f.ended = now, f.ended || f.isAbandoned()
	}
	before := f.limit
	// Whatever the process has written there, no more than a region can be waiting.
	f.limit = min(max(f.region.Written(), before), f.position+batch.Batches*batch.Size)
	return f.limit - before
}

// isAbandoned reports whether the process has ended or runs another program. Either releases the lock that the probe's mapping
// holds.
func (f *stream) isAbandoned() bool {
	return unix.Flock(int(f.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// stop turns the probe off.
func (f *stream) stop() {
	f.region.SetState(batch.Off)
	f.ended = true
}

// next returns a copy of the next whole records below the limit, or nil, and whether BPF carried them. The copy is valid until the next
// call. Batches that have been read go back to the probe.
func (f *stream) next() (records []byte, fromRing bool) {
	if f.position >= f.limit {
		return nil, false
	}
	offset := f.position % batch.Size
	start, size := f.position-offset, min(f.limit-f.position, batch.Size-offset)
	if records, fromRing = f.copies[start]; fromRing {
		// The copy stays until its batch has been read to the end.
		if offset+size == batch.Size {
			delete(f.copies, start)
			f.spare = append(f.spare, records)
		}
		records = records[offset:]
	} else {
		records = f.region.From(f.position)
	}
	f.buffer = append(slices.Grow(f.buffer[:0], int(size)), records[:size]...)
	f.position += size
	f.region.Take(f.position)
	return f.buffer, fromRing
}
