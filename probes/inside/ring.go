package inside

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/symbolize/usdt"
)

// A carrier loads BPF once a process needs it. Most runs have just one runtime, and the kernel takes
// a tenth of a second to let go of a probe.
type carrier struct {
	transport probes.BPFTransport
	// load loads the ring at its first call, and ring is set once that has succeeded.
	load func() (probes.BatchRing, error)
	ring atomic.Pointer[probes.BatchRing]
	// lazy says that a library can be probed as it is first opened, and that the spool stands in if that fails.
	lazy bool
	// closing is closed as the run ends, and guards counts the gates before libraries.
	closing chan struct{}
	guards  sync.WaitGroup
}

// newCarrier returns one that tells a channel when it has loaded.
func newCarrier(session probes.Session, loaded chan<- struct{}) (*carrier, error) {
	c := &carrier{transport: session.BPF, closing: make(chan struct{})}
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

// loaded returns nil if no parcel can have come. The carrier may be nil, as for wake and close.
func (c *carrier) loaded() probes.BatchRing {
	if c == nil {
		return nil
	}
	if ring := c.ring.Load(); ring != nil {
		return *ring
	}
	return nil
}

func (c *carrier) wake() error {
	if ring := c.loaded(); ring != nil {
		return ring.Wake()
	}
	return nil
}

func (c *carrier) close() error {
	if c == nil {
		return nil
	}
	close(c.closing)
	c.guards.Wait()
	if ring := c.loaded(); ring != nil {
		return ring.Close()
	}
	return nil
}

func (c *carrier) lay(folder *target.Folder, name string, library []byte, lazily bool) error {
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
	if lazily && c.guard(private, listen) == nil {
		return nil
	}
	return errors.Join(listen(), private.File().Close())
}

// guard holds whoever first opens a file, by whatever name or mount, until its probes are on.
func (c *carrier) guard(private probes.PrivateLibrary, listen func() error) error {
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
	c.guards.Go(func() {
		select {
		case <-probed:
		case <-c.closing:
		}
		gate.Close()
		private.File().Close()
	})
	return nil
}

// Lay writes a copy of a probe's library that is private to the run, and has its two sites probed if it can.
func (r *Receiver) Lay(folder *target.Folder, name string, library []byte) error {
	if r.carrier == nil {
		return folder.Put(name, library)
	}
	return r.carrier.lay(folder, name, library, r.carrier.lazy && r.session.Containers == nil)
}

// Watch probes the two sites of a process that is held at its start, until that ends. Without BPF it does nothing.
func (r *Receiver) Watch(found target.Process, announce, batch usdt.Site) error {
	if r.carrier == nil {
		return nil
	}
	ring, err := r.carrier.load()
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

// TryBPF says why BPF would not carry the events of a library, which it writes to a folder.
func TryBPF(transport probes.BPFTransport, folder *target.Folder, library []byte) error {
	if err := checkBPF(transport); err != nil {
		return err
	}
	c, err := newCarrier(probes.Session{Transport: probes.BPF, BPF: transport}, nil)
	if err != nil {
		return err
	}
	return errors.Join(c.lay(folder, "check.so", library, false), c.close())
}

// checkBPF returns why a transport cannot be used, or nil. The transport may be nil.
func checkBPF(transport probes.BPFTransport) error {
	if transport == nil {
		return errors.New("this build of Rootline has no BPF transport")
	}
	return transport.Supported()
}
