package python

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
)

// debugOffsets is how Python 3.14 begins its runtime's state, to say where things are (PEP 768).
type debugOffsets struct {
	Cookie                   [8]byte
	Version, FreeThreaded    uint64
	_                        uint64
	Finalizing, Interpreters int64
	_                        uint64
	ID, Next                 int64
	_                        uint64
	MainThread               int64
	_                        [78]uint64
	Breaker, Support         int64
	Enabled, Pending         int64
	Script, ScriptSize       int64
}

const (
	cookie = "xdebugpy"
	// pleaseStop is the bit that has a thread look up from its work.
	pleaseStop = 1 << 5
	// mostData bounds the part of an interpreter's file that is searched.
	mostData = 64 << 20
)

// A remote reads and writes the memory of a running Python 3.14, to have its main thread run a script (PEP 768). No other thread's state
// is sure to stay where it is.
type remote struct {
	memory *os.File
	debugOffsets
	thread int64
	// err is the first that reading or writing met.
	err error
}

// read fills a value from an address in the process's memory. It keeps the first error in err, and does nothing after that.
func (r *remote) read(address int64, into any) {
	if r.err == nil {
		r.err = binary.Read(io.NewSectionReader(r.memory, address, mostData), binary.NativeEndian, into)
	}
}

// write stores a value at an address in the process's memory. It keeps the first error in err, and does nothing after that.
func (r *remote) write(address int64, value any) {
	if r.err == nil {
		r.err = binary.Write(io.NewOffsetWriter(r.memory, address), binary.NativeEndian, value)
	}
}

func (r *remote) readProcessWord(address int64) (value int64) {
	r.read(address, &value)
	return value
}

// findRuntime returns the address of the interpreter's debugOffsets, or 0. It searches the mapped data of the interpreter's own files,
// since the files may have been deleted or lie in a container.
func (r *remote) findRuntime(found target.Process) int64 {
	for _, m := range found.Mappings() {
		if !m.Perms.Write || !versioned.MatchString(filepath.Base(strings.TrimSuffix(m.Pathname, target.Deleted))) && m.Pathname != found.Path {
			continue
		}
		data := make([]byte, min(m.EndAddr-m.StartAddr, mostData))
		n, _ := r.memory.ReadAt(data, int64(m.StartAddr))
		if at := bytes.Index(data[:n], []byte(cookie)); at >= 0 {
			return int64(m.StartAddr) + int64(at)
		}
	}
	return 0
}

// openRemote opens the memory of a running interpreter, and finds its main thread. The caller must close the memory.
func openRemote(found target.Process) (_ *remote, err error) {
	r := new(remote)
	if r.memory, err = found.Memory(); err != nil {
		return nil, err
	}
	if err := r.findMainThread(r.findRuntime(found)); err != nil {
		return nil, errors.Join(err, r.memory.Close())
	}
	return r, nil
}

// findMainThread reads the offsets at the runtime's address, and stores the address of the main thread's state. An error says why the
// interpreter cannot be asked to run a script.
func (r *remote) findMainThread(runtime int64) error {
	const wanted, final = 0x030e, 0xf
	if r.read(runtime, &r.debugOffsets); r.err != nil || r.readProcessWord(runtime+r.Finalizing) != 0 {
		return probes.ErrStarting
	}
	if r.Version>>16 != wanted || r.Version>>4&0xf != final || r.FreeThreaded != 0 {
		return errors.New("it is not an ordinary release of Python 3.14")
	}
	// The main interpreter is the last in the list.
	interpreter := r.readProcessWord(runtime + r.Interpreters)
	for seen := []int64{}; r.readProcessWord(interpreter+r.ID) != 0 && !slices.Contains(seen, interpreter); {
		seen, interpreter = append(seen, interpreter), r.readProcessWord(interpreter+r.Next)
	}
	var enabled int32
	if r.thread = r.readProcessWord(interpreter + r.MainThread); r.err != nil || r.thread == 0 {
		return probes.ErrStarting
	}
	if r.read(interpreter+r.Enabled, &enabled); enabled != 1 {
		return errors.New("its remote debugging is turned off; " + probes.StandbyFix)
	}
	return r.err
}

// run asks the thread to run a file when it next can.
func (r *remote) run(script string) error {
	if int64(len(script)) >= r.ScriptSize {
		return errors.New("the probe's path is too long for Python")
	}
	r.write(r.thread+r.Support+r.Script, []byte(script+"\x00"))
	r.write(r.thread+r.Support+r.Pending, int32(1))
	// The interpreter changes this word too, so no more of it is written than the byte with the bit.
	var breaker byte
	r.read(r.thread+r.Breaker, &breaker)
	r.write(r.thread+r.Breaker, breaker|pleaseStop)
	return r.err
}

// withdraw cancels the request to run a script if the thread has not begun it, since the file is about to be deleted.
func (r *remote) withdraw(script string) {
	asked := make([]byte, len(script))
	if r.read(r.thread+r.Support+r.Script, asked); string(asked) == script {
		r.write(r.thread+r.Support+r.Pending, int32(0))
	}
}
