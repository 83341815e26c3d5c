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

const (
	atRung    = int64(unsafe.Offsetof(batch.Mailbox{}.Pending))
	atOffered = int64(unsafe.Offsetof(batch.Mailbox{}.Offered))
	atFolder  = int64(unsafe.Offsetof(batch.Mailbox{}.Folder))
)

// A bell is that of one process. Its address is zero until the process has hung it.
type bell struct {
	target.Process
	memory  *os.File
	address int64
	batch.Mailbox
}

func openBell(found target.Process) (b *bell, err error) {
	b = &bell{Process: found}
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

func (b *bell) find() bool {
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

func (b *bell) read() error {
	return binary.Read(io.NewSectionReader(b.memory, b.address, batch.MailboxSize), binary.NativeEndian, &b.Mailbox)
}

func (b *bell) word(address int64) (value uint64, err error) {
	err = binary.Read(io.NewSectionReader(b.memory, address, 8), binary.NativeEndian, &value)
	return value, err
}

func (b *bell) setWord(address int64, value uint64) error {
	return binary.Write(io.NewOffsetWriter(b.memory, address), binary.NativeEndian, value)
}

func (b *bell) folder() string { return unix.ByteSliceToString(b.Folder[:]) }

// ring has the probe look at a folder.
func (b *bell) ring(folder string) error {
	if _, err := b.memory.WriteAt([]byte(folder+"\x00"), b.address+atFolder); err != nil {
		return err
	}
	if err := b.setWord(b.address+atRung, 1); err != nil || b.Hook == 0 {
		return err
	}
	// Anything else there is the probe's own, which hears the bell, or another tool's.
	if now, err := b.word(int64(b.Hook)); err != nil || now != b.Idle {
		return err
	}
	return b.setWord(int64(b.Hook), b.Trap)
}

// isTaken reports whether a collector that still lives has the process.
func (b *bell) isTaken() bool {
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

// StandsBy reports whether a process has a probe that hears its bell. The error says why no collector can have it.
func StandsBy(found target.Process) (bool, error) {
	b, err := openBell(found)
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
