package page

import (
	"bytes"
	"io"
)

// Recognize reports whether a file is a page that Rootline wrote.
func Recognize(file *io.SectionReader) bool {
	const mark, within = `<meta name="generator" content="Rootline">`, 200
	// What cannot be read has no mark.
	start, _ := io.ReadAll(io.LimitReader(file, within))
	return bytes.Contains(start, []byte(mark))
}
