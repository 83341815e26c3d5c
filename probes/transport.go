package probes

import (
	"os"
	"time"

	"github.com/rootline/rootline/symbolize/usdt"
)

// Transport is a way for batches to reach the collector.
type Transport string

// The transports.
const (
	// Auto is BPF where that works, and otherwise the spool.
	Auto Transport = "auto"
	BPF  Transport = "bpf"
	// Spool is shared memory as files in a private folder, which needs no privileges.
	Spool Transport = "spool"
)

// BPFTransport carries the batches of probes that run inside a process through the kernel. Package bpftransport implements it.
// It is handed to the probes in [Session], so that they and the spool build without BPF and on any processor.
type BPFTransport interface {
	// Supported returns nil if BPF can be used on this machine, or else the reason.
	Supported() error
	// IsOldKernel reports whether an error of the transport is one that privileges would not fix.
	IsOldKernel(error) bool
	// WriteLibrary writes a new copy of a probe's library into a folder that only this run's processes are told of.
	WriteLibrary(folder *os.Root, name string, contents []byte) (PrivateLibrary, error)
	// Load loads the BPF programs. It places no probes yet.
	Load() (BatchRing, error)
}

// PrivateLibrary is a file that [BPFTransport.WriteLibrary] has written. Only such a file may be probed without a PID filter.
type PrivateLibrary interface {
	// File returns the library, open for reading. The caller closes it, which leaves its probes in place.
	File() *os.File
}

// BatchRing is a ring buffer that receives the hits at the two USDT sites of a probe: the site at which a process announces
// its region, and the site at which it hands over a full batch.
type BatchRing interface {
	// ProbeLibrary probes the sites of a private library, in every process that loads it.
	ProbeLibrary(library PrivateLibrary, announce, batch usdt.Site) error
	// ProbeProcess probes the sites of an executable in one process. Calling detach takes those probes off.
	ProbeProcess(executable *os.File, pid int, announce, batch usdt.Site) (detach func(), err error)
	// Read returns the next hit, whose data is valid until the next call. It returns false if none comes within the wait.
	Read(wait time.Duration) (Hit, bool, error)
	// Wake ends the wait of a Read on another goroutine.
	Wake() error
	// Close takes all probes off.
	Close() error
}

// Hit is one passing of a USDT site by a process.
type Hit struct {
	// KernelPID is the ID of the process outside any PID namespace.
	KernelPID int
	// First and Second are the site's arguments. An announcement has the process's own ID and the descriptor of its region.
	// A batch has its address and its position in the stream.
	First, Second uint64
	// Batch is a copy of the batch. It is empty for an announcement.
	Batch []byte
}
