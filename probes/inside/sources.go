package inside

import (
	"archive/zip"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rootline/rootline/probes"
)

// maxSourceFiles bounds the files that are kept in memory.
const maxSourceFiles = 512

// sources holds the lines of a process's files, by path.
type sources struct {
	*probes.Files
	read map[string]*sourceFile
}

// A sourceFile has a file's lines. extents is nil until it is first needed.
type sourceFile struct {
	lines   []string
	extents Extents
}

// file returns a source file's lines from the cache, and reads the file if it is not there.
func (s *sources) file(path string) *sourceFile {
	if s.read[path] == nil {
		if s.read == nil || len(s.read) >= maxSourceFiles {
			s.read = map[string]*sourceFile{}
		}
		s.read[path] = &sourceFile{lines: decodeLines(s.contents(path))}
	}
	return s.read[path]
}

// extents returns the extents of the functions in a file, which it reads only once.
func (s *sources) extents(path string, read func(path string, lines []string) Extents) Extents {
	file := s.file(path)
	if file.extents == nil {
		file.extents = read(path, file.lines)
	}
	return file.extents
}

// lines returns a copy of some lines of a text, or if that is empty, of a file.
func (s *sources) lines(path, text string, first, last int) []string {
	var all []string
	if text == "" {
		all = s.file(path).lines
	} else {
		all = splitLines(text)
	}
	if first < 1 || first > last || first > len(all) {
		return nil
	}
	return slices.Clone(all[first-1 : min(last, len(all))])
}

// declaration is how editors and Python have a file name its encoding, in its first two lines.
var declaration = regexp.MustCompile(`^(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)`)

// inArchive separates the path of a jar from the path of a file in it.
const inArchive = "!/"

// contents reads a source file, which may be an entry of a jar. It returns nil if the file cannot be read.
func (s *sources) contents(path string) []byte {
	jar, entry, archived := strings.Cut(path, inArchive)
	file, err := s.Open(jar)
	if !archived || err != nil {
		return probes.ReadSource(file, err)
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil
	}
	return probes.ReadSource(archive.Open(entry))
}

// decodeLines converts a source file to UTF-8 and splits it into lines.
func decodeLines(raw []byte) []string {
	if raw == nil {
		return nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(declaredEncoding(raw).NewDecoder()), raw)
	if err != nil {
		return nil
	}
	return splitLines(string(text))
}

// declaredEncoding returns the encoding that a source file declares, or else UTF-8.
func declaredEncoding(raw []byte) encoding.Encoding {
	if match := declaration.FindSubmatch(raw); match != nil {
		// Python takes "latin-1" and "iso_8859_15" as well.
		name := strings.NewReplacer("latin-", "latin", "latin_", "latin", "_", "-").Replace(strings.ToLower(string(match[1])))
		if known, err := htmlindex.Get(name); err == nil {
			return known
		}
	}
	return unicode.UTF8
}

func splitLines(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}
