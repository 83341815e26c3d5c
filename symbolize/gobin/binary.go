// Package gobin reads the functions and the code of a Go executable, stripped or not.
// Addresses are the linked ones: subtract the load bias first.
package gobin

import (
	"bytes"
	"debug/buildinfo"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"go/version"
	"io"
	"strconv"
	"strings"
)

// The minor versions of Go whose tables and runtime this package knows.
const (
	OldestMinor = 22
	NewestMinor = 27
)

const (
	// maxImage bounds the bytes of one executable that are held in memory.
	maxImage    = 2 << 30
	maxSegments = 32
	// maxUnpacking is how many times its packed size a section of debug information may be.
	maxUnpacking = 256
)

// Binary is a Go executable. It is safe for concurrent use.
type Binary struct {
	Build *buildinfo.BuildInfo
	// Minor is 26 for Go 1.26.
	Minor int
	// Funcs are in the order of their addresses.
	Funcs []Func
	// TypesStart and TypesEnd bound the runtime's type descriptors.
	TypesStart, TypesEnd uint64

	file     io.ReaderAt
	elf      *elf.File
	segments []segment
	tables   tables
	byName   map[string]*Func
}

// A segment is a copy of one loadable ELF segment, with its linked address and its offset in the file.
type segment struct {
	address, offset uint64
	flags           elf.ProgFlag
	data            []byte
}

// Open reads an executable. The error says what to do about one that is unsupported.
func Open(file io.ReaderAt) (*Binary, error) {
	build, err := ReadBuild(file)
	if err != nil {
		return nil, err
	}
	image, err := elf.NewFile(file)
	if err != nil {
		return nil, err
	}
	switch {
	case image.Class != elf.ELFCLASS64:
		return nil, errors.New("it is a 32-bit program; build it with GOARCH=amd64")
	case image.Machine != elf.EM_X86_64:
		return nil, fmt.Errorf("it is built for %s; build it with GOARCH=amd64", image.Machine)
	}
	b := &Binary{Build: build, Minor: Minor(build.GoVersion), file: file, elf: image}
	if b.Minor < OldestMinor || b.Minor > NewestMinor {
		return nil, fmt.Errorf("it is built with %s; build it with Go 1.%d to 1.%d", build.GoVersion, OldestMinor, NewestMinor)
	}
	if err := b.load(); err != nil {
		return nil, err
	}
	return b, b.readTables()
}

// Minor returns the minor number of a version such as "go1.26.8", "go1.25.1 X:jsonv2" or "devel go1.27-abc", or 0.
func Minor(goVersion string) int {
	for word := range strings.FieldsSeq(goVersion) {
		if rest, ok := strings.CutPrefix(version.Lang(word), "go1."); ok {
			n, _ := strconv.Atoi(rest)
			return n
		}
	}
	return 0
}

// Setting returns one of the build's settings, such as "-gcflags", or "".
func (b *Binary) Setting(key string) string {
	for _, setting := range b.Build.Settings {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// load copies the segments, since the file may be rewritten while its events are still
// being decoded, and fills in the pointers that the dynamic loader would.
func (b *Binary) load() error {
	var total uint64
	for _, p := range b.elf.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		total += min(p.Filesz, maxImage+1)
		if total > maxImage {
			return fmt.Errorf("it is larger than the limit of %d MiB", maxImage>>20)
		}
		if len(b.segments) == maxSegments {
			return fmt.Errorf("it has more than the limit of %d segments", maxSegments)
		}
		// No memory is taken for what the file only claims to hold.
		if p.Filesz > 0 && !hasAtLeast(p, p.Filesz) {
			return errors.New("it is cut short")
		}
		data := make([]byte, p.Filesz)
		if _, err := io.ReadFull(p.Open(), data); err != nil {
			return fmt.Errorf("read a segment: %w", err)
		}
		b.segments = append(b.segments, segment{p.Vaddr, p.Off, p.Flags, data})
	}
	for _, section := range b.elf.Sections {
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		entries := b.Bytes(section.Addr)
		for entries = entries[:min(uint64(len(entries)), section.Size)]; len(entries) >= 24; entries = entries[24:] {
			target := b.Bytes(Uint64(entries, 0))
			if elf.R_X86_64(Uint32(entries, 8)) == elf.R_X86_64_RELATIVE && len(target) >= 8 {
				copy(target, entries[16:24])
			}
		}
	}
	return nil
}

// hasAtLeast reports whether a file has at least size bytes.
func hasAtLeast(file io.ReaderAt, size uint64) bool {
	n, _ := file.ReadAt(make([]byte, 1), int64(size-1))
	return n == 1
}

// segment returns the segment that an address lies in, or nil.
func (b *Binary) segment(address uint64) *segment {
	for i := range b.segments {
		if s := &b.segments[i]; address-s.address < uint64(len(s.data)) {
			return s
		}
	}
	return nil
}

// Bytes returns the image from an address to the end of its segment, or nil.
func (b *Binary) Bytes(address uint64) []byte {
	s := b.segment(address)
	if s == nil {
		return nil
	}
	return s.data[address-s.address:]
}

// Offset returns the position in the file of an address that [Binary.Code] returned.
func (b *Binary) Offset(address uint64) uint64 {
	s := b.segment(address)
	return address - s.address + s.offset
}

// FindVariable returns the position in the file of some bytes that the program may write, or 0.
func (b *Binary) FindVariable(start string) uint64 {
	for _, s := range b.segments {
		if s.flags&elf.PF_W == 0 {
			continue
		}
		if i := bytes.Index(s.data, []byte(start)); i >= 0 {
			return s.offset + uint64(i)
		}
	}
	return 0
}

// ErrStripped is returned for an executable without debug information.
var ErrStripped = errors.New("no debug information")

// DWARF reads the debug information, without the tables of lines and locations. The file that was
// given to [Open] must still be open.
func (b *Binary) DWARF() (*dwarf.Data, error) {
	sections := map[string][]byte{}
	later := []string{".debug_addr", ".debug_rnglists", ".debug_str_offsets", ".debug_line_str"}
	for _, name := range append([]string{".debug_info", ".debug_abbrev", ".debug_ranges", ".debug_str"}, later...) {
		if section := b.elf.Section(name); section != nil && section.Size <= maxImage {
			if packed := section.Size / maxUnpacking; packed > 0 && (packed > section.FileSize || !hasAtLeast(b.file, section.Offset+packed)) {
				return nil, fmt.Errorf("%s claims more than %d times its size", name, maxUnpacking)
			}
			data, err := section.Data()
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", name, err)
			}
			sections[name] = data
		}
	}
	if sections[".debug_info"] == nil {
		return nil, ErrStripped
	}
	data, err := dwarf.New(sections[".debug_abbrev"], nil, nil, sections[".debug_info"], nil, nil,
		sections[".debug_ranges"], sections[".debug_str"])
	if err != nil {
		return nil, err
	}
	for _, name := range later {
		if err := data.AddSection(name, sections[name]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Uint64 reads a word at an offset, or zero if that is out of range. No offset in an
// executable can be trusted.
func Uint64(data []byte, offset int) uint64 {
	if offset < 0 || offset > len(data)-8 {
		return 0
	}
	return binary.LittleEndian.Uint64(data[offset:])
}

// Uint32 is like [Uint64], for four bytes.
func Uint32(data []byte, offset int) uint32 {
	if offset < 0 || offset > len(data)-4 {
		return 0
	}
	return binary.LittleEndian.Uint32(data[offset:])
}

// bytesFrom returns the data from an offset on, which is empty if the offset is out of range.
func bytesFrom(data []byte, offset uint32) []byte {
	return data[min(int(offset), len(data)):]
}
