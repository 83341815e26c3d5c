package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rootline/rootline/internal/workflow/destination"
	"github.com/rootline/rootline/render/export"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

var (
	pageKind  = destination.FileKind{Name: "a page of Rootline's", Matches: page.Recognize}
	mergeKind = destination.FileKind{Name: "an earlier merge", Matches: func(file *io.SectionReader) bool {
		earlier, err := trace.Read(file, file.Size())
		return err == nil && slices.ContainsFunc(earlier.Sections, func(s trace.Section) bool { return s.Name == trace.ShardsSection })
	}}
)

// exportKind returns the kind of file that an export in a format writes, and so may replace.
func exportKind(format string) destination.FileKind {
	if format == "html" {
		return pageKind
	}
	return destination.FileKind{
		Name:    fmt.Sprintf("an earlier %s export", format),
		Matches: func(file *io.SectionReader) bool { return export.Recognize(file) == format },
	}
}

// checkOutFlag rejects "-" as the path of --out. Other programs mean standard output by it, and a file of that name is never wanted.
func checkOutFlag(path string) error {
	if path == "-" {
		return errors.New("--out takes a file, not -; `rootline export` writes to standard output when it has no --out")
	}
	return nil
}

func sameFile(a, b string) bool { return destination.SameFile(a, b) }

// writeOut has write fill the file or stream that the user has named. It replaces an existing file only if that is empty or of the same
// kind.
func writeOut(path string, kind destination.FileKind, write func(io.Writer) error) error {
	to, err := destination.Find(path)
	if err != nil {
		return err
	}
	return to.Write(kind, func(w io.Writer) error { return write(escapeControls(w)) })
}
