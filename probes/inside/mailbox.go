package inside

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/batch"
)

// The offsets of the fields that the collector reads and writes singly.
const (
	atPending = int64(unsafe.Offsetof(batch.Mailbox{}.Pending))
	atOffered = int64(unsafe.Offsetof(batch.Mailbox{}.Offered))
	atFolder  = int64(unsafe.Offsetof(batch.Mailbox{}.Folder))
)

// A mailbox is the attach mailbox of one process: a page through which the collector asks an idle probe to start, and the probe
// offers its region. The collector reaches it through /proc/PID/mem. Its address is zero until the probe has mapped it.
type mailbox struct {
	target.Process
	memory  *os.File
	address int64
	batch.Mailbox
}

// openMailbox opens the memory of a process, and reads its mailbox if it has one yet. The caller closes the memory.
func openMailbox(found target.Process) (b *mailbox, err error) {
	b = &mailbox{Process: found}
	if b.memory, err = found.Memory(); err != nil {
		return nil, err
	}
	if b.find() {
		err = b.read()
	}
	if err != nil {
		return nil, errors.Join(err, b.memory.Close())
	}
	return b, nil
}

// find looks for the mailbox among the process's mappings, and reports whether its address is known.
func (b *mailbox) find() bool {
	if b.address != 0 {
		return true
	}
	for _, mapping := range b.Mappings() {
		if mapping.Pathname == batch.MailboxName+target.Deleted {
			b.address = int64(mapping.StartAddr)
		}
	}
	return b.address != 0
}

// read copies the whole mailbox from the process.
func (b *mailbox) read() error {
	return binary.Read(io.NewSectionReader(b.memory, b.address, batch.MailboxSize), binary.NativeEndian, &b.Mailbox)
}

// readProcessWord reads the 64-bit word at an address in the process's memory.
func (b *mailbox) readProcessWord(address int64) (value uint64, err error) {
	err = binary.Read(io.NewSectionReader(b.memory, address, 8), binary.NativeEndian, &value)
	return value, err
}

// writeProcessWord writes a 64-bit word at an address in the process's memory.
func (b *mailbox) writeProcessWord(address int64, value uint64) error {
	return binary.Write(io.NewOffsetWriter(b.memory, address), binary.NativeEndian, value)
}

// folder returns the folder of settings that a collector last named, as of the last read.
func (b *mailbox) folder() string { return unix.ByteSliceToString(b.Folder[:]) }

// notify asks the probe to read the settings in a folder, or for "" to check whether its collector is still there.
//
// An idle Python probe runs no code, so notify also writes the address of the probe's trap function where the interpreter keeps its
// frame evaluator. The next call on any thread runs the trap, which puts the old value back. A polling thread would make fork warn,
// and a signal would end signal.pause.
func (b *mailbox) notify(folder string) error {
	if _, err := b.memory.WriteAt([]byte(folder+"\x00"), b.address+atFolder); err != nil {
		return err
	}
	if err := b.writeProcessWord(b.address+atPending, 1); err != nil || b.Hook == 0 {
		return err
	}
	// Any other value there is the probe's own hook, which checks the mailbox anyway, or the hook of another tool.
	if now, err := b.readProcessWord(int64(b.Hook)); err != nil || now != b.Idle {
		return err
	}
	return b.writeProcessWord(int64(b.Hook), b.Trap)
}

// isTaken reports whether a running collector is recording the process, by trying the liveness lock on its settings.
func (b *mailbox) isTaken() bool {
	root, err := target.RootOf(b.PID)
	if err != nil || !strings.HasPrefix(b.folder(), "/") {
		return false
	}
	defer root.Close()
	settings, err := root.Open(filepath.Join(b.folder(), settingsName))
	if err != nil {
		return false
	}
	defer settings.Close()
	return errors.Is(unix.Flock(int(settings.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// StandsBy reports whether a process has an idle probe that checks its mailbox. An error says why it cannot be attached to.
func StandsBy(found target.Process) (bool, error) {
	b, err := openMailbox(found)
	if err != nil {
		return false, err
	}
	defer b.memory.Close()
	switch {
	case b.Magic == 0:
		return false, nil
	case b.Magic != batch.MailboxMagic:
		return false, errors.New("it has the probe of another version of Rootline; restart it")
	case b.isTaken():
		return false, probes.ErrTaken
	}
	return b.Trap != 0, nil
}
