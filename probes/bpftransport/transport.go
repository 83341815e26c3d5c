// Package bpftransport implements [probes.BPFTransport] with package bpf, which decides where a probe may be placed.
package bpftransport

import (
	"errors"
	"os"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/symbolize/usdt"
)

// Transport is the [probes.BPFTransport] of Linux on amd64.
type Transport struct{}

// Supported implements [probes.BPFTransport].
func (Transport) Supported() error { return bpf.Supported() }

// IsOldKernel implements [probes.BPFTransport].
func (Transport) IsOldKernel(err error) bool { return errors.Is(err, bpf.ErrOldKernel) }

// WriteLibrary implements [probes.BPFTransport].
func (Transport) WriteLibrary(folder *os.Root, name string, contents []byte) (probes.PrivateLibrary, error) {
	library, err := bpf.NewPrivateFile(folder, name, contents)
	if err != nil {
		return nil, err
	}
	return library, nil
}

// Load implements [probes.BPFTransport].
func (Transport) Load() (probes.BatchRing, error) {
	loaded, err := bpf.NewBatchRing()
	if err != nil {
		return nil, err
	}
	return ring{loaded}, nil
}

// A ring implements [probes.BatchRing].
type ring struct{ *bpf.BatchRing }

func (r ring) ProbeLibrary(library probes.PrivateLibrary, announce, batch usdt.Site) error {
	private, isPrivate := library.(*bpf.PrivateFile)
	if !isPrivate {
		return errors.New("refusing to probe a file that is not private to the run")
	}
	return r.Listen(private, bpf.StaticSite(announce), bpf.StaticSite(batch))
}

func (r ring) ProbeProcess(executable *os.File, pid int, announce, batch usdt.Site) (detach func(), err error) {
	return r.Watch(executable, pid, bpf.StaticSite(announce), bpf.StaticSite(batch))
}

func (r ring) Read(wait time.Duration) (probes.Hit, bool, error) {
	hit, err := r.BatchRing.Read(wait)
	if errors.Is(err, bpf.ErrIdle) {
		return probes.Hit{}, false, nil
	}
	return probes.Hit{KernelPID: hit.Process, First: hit.First, Second: hit.Second, Batch: hit.Data}, err == nil, err
}
