package target

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// CanReadAtGate reports whether [Process.Starting] can see a program's arguments. Before Linux 5.7, an execve holds the
// lock that a reader of its process's memory needs, so the reader and the process at the gate would wait for each other.
var CanReadAtGate = sync.OnceValue(func() bool {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 7
})

// Starting describes the program that a process at the gate is about to execute. Until the gate lets it go, /proc still
// shows the old program, so this reads the arguments of the waiting execve. Args and Env stay nil if they cannot be read.
func (p Process) Starting() Child {
	child := Child{PID: p.PID, Parent: ParentOf(p.PID), Path: p.Path, Folder: p.WorkingFolder()}
	if !CanReadAtGate() {
		return child
	}
	call := waitingExecve(p.PID)
	if call == nil {
		return child
	}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", p.PID))
	if err != nil {
		return child
	}
	defer memory.Close()
	reader := pageReader{memory: memory, pages: map[uint64][]byte{}}
	// The gate is also asked about a script's interpreter and the dynamic linker, which get other arguments than these.
	named, err := os.Stat(child.Resolve(reader.readString(call[0])))
	if held, _ := p.Program.Stat(); err == nil && os.SameFile(named, held) {
		child.Args, child.Env = reader.readStrings(call[1]), reader.readStrings(call[2])
	}
	return child
}

// waitingExecve returns the three arguments of the execve in which a process waits, or nil.
func waitingExecve(pid int) (arguments []uint64) {
	const tries, pause = 200, 100 * time.Microsecond
	var fields []string
	// The gate can hear of a process before that has gone to sleep.
	for range tries {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", pid))
		if fields = strings.Fields(string(text)); len(fields) != 1 {
			break
		}
		time.Sleep(pause)
	}
	if len(fields) < 4 || fields[0] != strconv.Itoa(unix.SYS_EXECVE) {
		return nil
	}
	for _, field := range fields[1:4] {
		address, _ := strconv.ParseUint(field, 0, 64)
		arguments = append(arguments, address)
	}
	return arguments
}

// A pageReader reads C strings from another process.
type pageReader struct {
	memory *os.File
	pages  map[uint64][]byte
}

// restOfPage returns the memory from an address to the end of its page, or nothing.
func (r pageReader) restOfPage(address uint64) []byte {
	const pageSize = 4096
	start := address &^ (pageSize - 1)
	page, known := r.pages[start]
	if !known {
		page = make([]byte, pageSize)
		size, _ := r.memory.ReadAt(page, int64(start))
		page = page[:size]
		r.pages[start] = page
	}
	return page[min(int(address-start), len(page)):]
}

// readString returns the zero-terminated string at an address, as far as it can be read.
func (r pageReader) readString(address uint64) string {
	// The kernel refuses a longer argument.
	const longest = 128 << 10
	var text []byte
	for len(text) < longest {
		piece, _, ended := bytes.Cut(r.restOfPage(address+uint64(len(text))), []byte{0})
		if text = append(text, piece...); ended || len(piece) == 0 {
			break
		}
	}
	return string(text)
}

// readStrings reads an array of strings that ends with a null pointer.
func (r pageReader) readStrings(address uint64) []string {
	const most, pointerSize = 1024, 8
	texts := []string{}
	for ; len(texts) < most; address += pointerSize {
		pointer := r.restOfPage(address)
		if len(pointer) < pointerSize || binary.NativeEndian.Uint64(pointer) == 0 {
			break
		}
		texts = append(texts, r.readString(binary.NativeEndian.Uint64(pointer)))
	}
	return texts
}
