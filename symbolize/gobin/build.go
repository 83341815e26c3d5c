package gobin

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// maxSectionNames bounds the table of sections' names times the count of sections. debug/elf copies a name for each,
// and all may be as long as the table.
const maxSectionNames = 256 << 20

// ReadBuild says how a Go executable was built. It takes any file that a command may run.
func ReadBuild(file io.ReaderAt) (_ *buildinfo.BuildInfo, err error) {
	// debug/elf is not proof against every file.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it cannot be read: %v", cause)
		}
	}()
	if err := checkSectionNames(file); err != nil {
		return nil, err
	}
	return buildinfo.Read(file)
}

// checkSectionNames refuses a file that is no little-endian ELF, or whose section names could make debug/elf take too much memory.
func checkSectionNames(file io.ReaderAt) error {
	var ident [elf.EI_NIDENT]byte
	if _, err := file.ReadAt(ident[:], 0); err != nil || string(ident[:len(elf.ELFMAG)]) != elf.ELFMAG ||
		elf.Data(ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return errors.New("it is no little-endian ELF file")
	}
	// What is cut short stays zero here, and debug/elf reports it.
	read := func(offset uint64, into any) {
		_ = binary.Read(io.NewSectionReader(file, int64(offset), int64(binary.Size(into))), binary.LittleEndian, into)
	}
	var header elf.Header64
	var names elf.Section64
	if elf.Class(ident[elf.EI_CLASS]) == elf.ELFCLASS32 {
		var h elf.Header32
		var s elf.Section32
		read(0, &h)
		read(uint64(h.Shoff)+uint64(h.Shstrndx)*uint64(h.Shentsize), &s)
		header, names = elf.Header64{Shoff: uint64(h.Shoff), Shnum: h.Shnum}, elf.Section64{Flags: uint64(s.Flags), Size: uint64(s.Size)}
	} else {
		read(0, &header)
		read(header.Shoff+uint64(header.Shstrndx)*uint64(header.Shentsize), &names)
	}
	// A count of zero stands for one that is too large for the header.
	if header.Shoff != 0 && (header.Shnum == 0 || elf.SectionFlag(names.Flags)&elf.SHF_COMPRESSED != 0 ||
		names.Size > maxSectionNames/uint64(header.Shnum)) {
		return errors.New("the names of its sections are too many, or are compressed")
	}
	return nil
}
