package inside

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/symbolize/usdt"
)

// A ringLoader loads the BPF ring once a process needs it. Most runs use one runtime, and the kernel takes a tenth of a second to
// remove a probe, so a run should not pay for the runtimes that it does not use.
type ringLoader struct {
	transport probes.BPFTransport
	// load loads the ring at its first call, and ring is set once that has succeeded.
	load func() (probes.BatchRing, error)
	ring atomic.Pointer[probes.BatchRing]
	// lazy says that a library can be probed when it is first opened. If that fails, the process uses the spool.
	lazy bool
	// closing is closed when the run ends. gates counts the goroutines that wait for a library to be opened.
	closing chan struct{}
	gates   sync.WaitGroup
}

// newRingLoader returns a loader that signals on a channel once it has loaded the ring. Unless it is lazy, it loads at once.
func newRingLoader(session probes.Session, loaded chan<- struct{}) (*ringLoader, error) {
	c := &ringLoader{transport: session.BPF, closing: make(chan struct{})}
	c.lazy = session.Transport != probes.BPF && session.Unheld == nil
	c.load = sync.OnceValues(func() (probes.BatchRing, error) {
		ring, err := c.transport.Load()
		if err == nil {
			c.ring.Store(&ring)
		}
		select {
		case loaded <- struct{}{}:
		default:
		}
		return ring, err
	})
	if !c.lazy {
		if _, err := c.load(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// loaded returns the ring, or nil if that is not loaded. Like wake and close, it accepts a nil loader.
func (c *ringLoader) loaded() probes.BatchRing {
	if c == nil {
		return nil
	}
	if ring := c.ring.Load(); ring != nil {
		return *ring
	}
	return nil
}

// wake interrupts a goroutine that waits on the ring, if the ring is loaded.
func (c *ringLoader) wake() error {
	if ring := c.loaded(); ring != nil {
		return ring.Wake()
	}
	return nil
}

// close stops waiting for libraries to be opened, and takes all BPF probes off.
func (c *ringLoader) close() error {
	if c == nil {
		return nil
	}
	close(c.closing)
	c.gates.Wait()
	if ring := c.loaded(); ring != nil {
		return ring.Close()
	}
	return nil
}

// writeLibrary writes a private copy of a library and probes its USDT sites, either now or when it is first opened.
func (c *ringLoader) writeLibrary(folder *target.Folder, name string, library []byte, lazily bool) error {
	sites, err := usdt.Sites(library)
	if err != nil {
		return err
	}
	private, err := c.transport.WriteLibrary(folder.Root, name, library)
	if err != nil {
		return err
	}
	listen := func() error {
		ring, err := c.load()
		if err != nil {
			return err
		}
		return ring.ProbeLibrary(private, sites["rootline:announce"], sites["rootline:batch"])
	}
	if lazily && c.probeOnFirstOpen(private, listen) == nil {
		return nil
	}
	return errors.Join(listen(), private.File().Close())
}

// probeOnFirstOpen holds the first process that opens a library, by any name or mount, until listen has placed the probes.
func (c *ringLoader) probeOnFirstOpen(private probes.PrivateLibrary, listen func() error) error {
	gate, err := target.OpenGate()
	if err == nil {
		err = gate.GuardLibrary(private.File())
	}
	if err != nil {
		gate.Close()
		return err
	}
	probed := make(chan struct{})
	once := sync.OnceFunc(func() {
		// A process that finds no probe on its sites takes the spool.
		_ = listen()
		close(probed)
	})
	gate.Serve(func(target.Process) { once() })
	c.gates.Go(func() {
		select {
		case <-probed:
		case <-c.closing:
		}
		gate.Close()
		private.File().Close()
	})
	return nil
}

// WriteLibrary writes a copy of a probe's library that is private to the run. Where BPF is used, it has the two sites probed.
func (r *Receiver) WriteLibrary(folder *target.Folder, name string, library []byte) error {
	if r.ringLoader == nil {
		return folder.Put(name, library)
	}
	return r.ringLoader.writeLibrary(folder, name, library, r.ringLoader.lazy && r.session.Containers == nil)
}

// Watch probes the two sites of a process that is held at its start, until the process ends. Without BPF it does nothing.
func (r *Receiver) Watch(found target.Process, announce, batch usdt.Site) error {
	if r.ringLoader == nil {
		return nil
	}
	ring, err := r.ringLoader.load()
	if err != nil {
		return err
	}
	unwatch, err := ring.ProbeProcess(found.Program, found.PID, announce, batch)
	if err == nil {
		// If its end cannot be seen, the probes come off with the run's.
		_, _ = target.WatchExit(found.PID, unwatch)
	}
	return err
}

// TryBPF writes a library to a folder and probes it. It returns why BPF could not carry the library's events, or nil.
func TryBPF(transport probes.BPFTransport, folder *target.Folder, library []byte) error {
	if err := checkBPF(transport); err != nil {
		return err
	}
	c, err := newRingLoader(probes.Session{Transport: probes.BPF, BPF: transport}, nil)
	if err != nil {
		return err
	}
	return errors.Join(c.writeLibrary(folder, "check.so", library, false), c.close())
}

// checkBPF returns why a transport cannot be used, or nil. The transport may be nil.
func checkBPF(transport probes.BPFTransport) error {
	if transport == nil {
		return errors.New("this build of Rootline has no BPF transport")
	}
	return transport.Supported()
}
