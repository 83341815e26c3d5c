package bpf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
)

// hitHeaderSize is the size of the fields that come before a hit's data in the ring buffer.
const hitHeaderSize = 24

// StaticSite is a USDT site and its semaphore, as offsets in a file.
type StaticSite struct{ Instruction, Semaphore uint64 }

// BatchHit is one hit of a USDT site in a probe that runs inside a process.
type BatchHit struct {
	// Process is the process's ID outside any PID namespace.
	Process int
	// First and Second are the site's arguments.
	First, Second uint64
	// Data is a copy of the batch that First points to. It is empty for an announcement.
	Data []byte
}

// BatchRing is the BPF ring buffer that carries hits at the two USDT sites of a probe inside a process: the announcement of the process,
// and each full batch.
type BatchRing struct {
	objects batchObjects
	reader  *ringbuf.Reader
	record  ringbuf.Record

	// mu guards links.
	mu    sync.Mutex
	links map[link.Link]bool
}

// NewBatchRing loads the programs, and probes nothing yet.
func NewBatchRing() (*BatchRing, error) {
	spec, err := loadBatch()
	if err == nil {
		err = checkObject(spec)
	}
	if err != nil {
		return nil, err
	}
	r := &BatchRing{links: map[link.Link]bool{}}
	if err := spec.LoadAndAssign(&r.objects, nil); err != nil {
		return nil, fmt.Errorf("load the BPF program: %w", err)
	}
	if r.reader, err = ringbuf.NewReader(r.objects.Parcels); err != nil {
		return nil, errors.Join(err, r.objects.Close())
	}
	return r, nil
}

// PrivateFile is a file that only this run's processes are told of, so its probes need no PID filter. Only [NewPrivateFile] can make
// one.
type PrivateFile struct {
	file     *os.File
	contents []byte
}

// NewPrivateFile creates an executable file with the given contents, and keeps it open for reading. It fails if the name exists.
func NewPrivateFile(folder *os.Root, name string, contents []byte) (*PrivateFile, error) {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err = file.Write(contents); err == nil {
		err = file.Chmod(0o755)
	}
	if err != nil {
		return nil, err
	}
	// No program can be run from a file that is open for writing.
	kept, err := os.Open(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	if err != nil {
		return nil, err
	}
	return &PrivateFile{kept, contents}, nil
}

// File returns the file, open for reading. Closing it does not take its probes off.
func (f *PrivateFile) File() *os.File { return f.file }

// Listen probes the sites of a private file.
func (r *BatchRing) Listen(private *PrivateFile, announce, batch StaticSite) error {
	_, err := r.attach(fmt.Sprintf("/proc/self/fd/%d", private.file.Fd()), bytes.NewReader(private.contents), 0, announce, batch)
	return err
}

// Watch probes the sites of an executable in one process, and returns what takes those probes off.
func (r *BatchRing) Watch(file *os.File, pid int, announce, batch StaticSite) (func(), error) {
	if pid <= 0 {
		return nil, errors.New("refusing to probe without a PID filter")
	}
	return r.attach(fmt.Sprintf("/proc/self/fd/%d", file.Fd()), file, pid, announce, batch)
}

// attach places uprobes on the two sites of a file, and returns a function that removes them. It refuses a site that is a multi-byte nop.
// A pid of 0 means every process, and is only for a [PrivateFile].
func (r *BatchRing) attach(path string, contents io.ReaderAt, pid int, announce, batch StaticSite) (detach func(), err error) {
	executable, err := link.OpenExecutable(path)
	if err != nil {
		return nil, err
	}
	var links []link.Link
	detach = func() { r.detach(links) }
	for program, site := range map[*ebpf.Program]StaticSite{r.objects.OnAnnounce: announce, r.objects.OnBatch: batch} {
		code := make([]byte, longestInstruction)
		if n, _ := contents.ReadAt(code, int64(site.Instruction)); n == 0 || isLongNop(code[:n]) {
			detach()
			return nil, fmt.Errorf("refusing to probe the site at offset %#x", site.Instruction)
		}
		attached, err := executable.UprobeMulti(nil, program,
			&link.UprobeMultiOptions{Addresses: []uint64{site.Instruction}, RefCtrOffsets: []uint64{site.Semaphore}, PID: uint32(pid)})
		if err != nil {
			detach()
			return nil, fmt.Errorf("attach to a USDT site: %w", err)
		}
		r.mu.Lock()
		links, r.links[attached] = append(links, attached), true
		r.mu.Unlock()
	}
	return detach, nil
}

// detach closes those of some links that are open. The kernel takes milliseconds over each, which can pass side by side.
func (r *BatchRing) detach(links []link.Link) {
	var closing sync.WaitGroup
	r.mu.Lock()
	for _, attached := range links {
		if r.links[attached] {
			delete(r.links, attached)
			closing.Go(func() { attached.Close() })
		}
	}
	r.mu.Unlock()
	closing.Wait()
}

// Read returns the next hit, whose data is valid until the next call, or [ErrIdle] if none
// comes within some time.
func (r *BatchRing) Read(wait time.Duration) (BatchHit, error) {
	if wait == 0 && r.reader.AvailableBytes() == 0 {
		return BatchHit{}, ErrIdle
	}
	r.reader.SetDeadline(time.Now().Add(wait))
	err := r.reader.ReadInto(&r.record)
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, ringbuf.ErrFlushed) {
		return BatchHit{}, ErrIdle
	}
	raw := r.record.RawSample
	if err != nil {
		return BatchHit{}, fmt.Errorf("read the ring buffer: %w", err)
	} else if len(raw) < hitHeaderSize {
		return BatchHit{}, fmt.Errorf("read the ring buffer: a record has only %d bytes", len(raw))
	}
	word := binary.NativeEndian.Uint64
	return BatchHit{Process: int(word(raw)), First: word(raw[8:]), Second: word(raw[16:]), Data: raw[hitHeaderSize:]}, nil
}

// Wake ends the wait of a [BatchRing.Read] on another goroutine.
func (r *BatchRing) Wake() error { return r.reader.Flush() }

// Close takes the probes off.
func (r *BatchRing) Close() error {
	r.mu.Lock()
	links := slices.Collect(maps.Keys(r.links))
	r.mu.Unlock()
	r.detach(links)
	return errors.Join(r.reader.Close(), r.objects.Close())
}
