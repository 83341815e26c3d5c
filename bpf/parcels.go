package bpf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
)

// labelSize is that of what comes before a parcel's data.
const labelSize = 24

// StaticSite is a USDT site and its semaphore, as offsets in a file.
type StaticSite struct{ Instruction, Semaphore uint64 }

// Parcel is one hit of a probe that runs inside a process.
type Parcel struct {
	// Process is the kernel's own ID for it, outside any PID namespace.
	Process int
	// First and Second are the site's arguments.
	First, Second uint64
	// Data is a copy of the batch that First points to. It is empty for an announcement.
	Data []byte
}

// Parcels carries the hits at the two sites of one file, in any process that runs it.
type Parcels struct {
	reader  *ringbuf.Reader
	record  ringbuf.Record
	closers []io.Closer
}

// Listen writes a new file and probes its sites. These probes have no PID filter, which is why the
// file is made here: it must be one that only this run's processes are told of.
func Listen(path string, contents []byte, announce, batch StaticSite) (*Parcels, error) {
	spec, err := loadBatch()
	if err == nil {
		err = checkObject(spec)
	}
	for _, site := range []StaticSite{announce, batch} {
		if site.Instruction >= uint64(len(contents)) || isLongNop(contents[site.Instruction:]) {
			err = fmt.Errorf("refusing to probe the site at offset %#x", site.Instruction)
		}
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(contents)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}

	objects := new(batchObjects)
	if err := spec.LoadAndAssign(objects, nil); err != nil {
		return nil, fmt.Errorf("load the BPF program: %w", err)
	}
	p := &Parcels{closers: []io.Closer{objects}}
	if p.reader, err = ringbuf.NewReader(objects.Parcels); err == nil {
		p.closers = append(p.closers, p.reader)
		err = errors.Join(p.attach(path, objects.OnAnnounce, announce), p.attach(path, objects.OnBatch, batch))
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Parcels) attach(path string, program *ebpf.Program, site StaticSite) error {
	executable, err := link.OpenExecutable(path)
	if err != nil {
		return err
	}
	attached, err := executable.UprobeMulti(nil, program,
		&link.UprobeMultiOptions{Addresses: []uint64{site.Instruction}, RefCtrOffsets: []uint64{site.Semaphore}})
	if err != nil {
		return fmt.Errorf("attach to a USDT site: %w", err)
	}
	p.closers = append(p.closers, attached)
	return nil
}

// Read returns the next parcel, whose data is valid until the next call, or [ErrIdle] if none
// comes within some time.
func (p *Parcels) Read(wait time.Duration) (Parcel, error) {
	if wait == 0 && p.reader.AvailableBytes() == 0 {
		return Parcel{}, ErrIdle
	}
	p.reader.SetDeadline(time.Now().Add(wait))
	err := p.reader.ReadInto(&p.record)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Parcel{}, ErrIdle
	}
	raw := p.record.RawSample
	if err != nil || len(raw) < labelSize {
		return Parcel{}, fmt.Errorf("read the ring buffer: %w", err)
	}
	word := binary.NativeEndian.Uint64
	return Parcel{Process: int(word(raw)), First: word(raw[8:]), Second: word(raw[16:]), Data: raw[labelSize:]}, nil
}

// Close takes the probes off.
func (p *Parcels) Close() error {
	// The kernel takes some milliseconds over each link, which can pass side by side.
	errs := make(chan error)
	for _, closer := range p.closers {
		go func() { errs <- closer.Close() }()
	}
	var all error
	for range p.closers {
		all = errors.Join(all, <-errs)
	}
	return all
}
