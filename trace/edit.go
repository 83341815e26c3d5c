package trace

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// An Editor replaces texts in a recording that has been written. [Edit] holds its lock for one chunk at a time.
type Editor interface {
	sync.Locker
	// Text is given messages, the names of effects and scenarios, and the arguments of commands.
	Text(string) string
	// Code is given SQL statements, lines of source, the names of fields, and the keys of maps as source would have them.
	Code(string) string
	// Scalar is given each value that has a text and no items. It may change Kind, Text and More.
	Scalar(*Value)
}

// Edit copies the first size bytes of a recording with its texts replaced, holding one chunk in memory at a time. It calls
// create when it finds the first change, so a recording with nothing to replace is only read. Whatever followed those bytes
// in the file may follow the copy.
func Edit(file io.ReaderAt, size int64, editor Editor, create func() (io.Writer, error)) error {
	var out chunkWriter
	// copied is the offset up to which the copy is complete.
	var copied int64
	catchUp := func(to int64) error {
		_, err := io.Copy(out.file, io.NewSectionReader(file, copied, to-copied))
		return err
	}
	for at := int64(signatureSize); at < size; {
		l, c, err := readLabel(file, at)
		if err != nil {
			return err
		}
		start := at
		at = c.end()
		data, err := editChunk(file, &l, c, editor)
		if err != nil {
			return err
		}
		if data == nil {
			continue
		}
		if out.file == nil {
			if out.file, err = create(); err != nil {
				return err
			}
		}
		if err := catchUp(start); err != nil {
			return err
		}
		if out.write(l, data); out.err != nil {
			return out.err
		}
		copied = at
	}
	if out.file == nil {
		return nil
	}
	return catchUp(size)
}

// editChunk returns a chunk's new bytes and updates the sizes in its label. It returns nil if nothing changes. Rows hold no text,
// so they are never read.
func editChunk(file io.ReaderAt, l *label, c *chunk, editor Editor) ([]byte, error) {
	var edit func(string, Editor) ([]byte, error)
	switch l.kind {
	case catalogChunk:
		edit = editCatalog
	case valueChunk:
		edit = editEntries
	case spanRecordChunk:
		return nil, errors.New("only a recording of the current format can be edited")
	default:
		return nil, nil
	}
	data, err := c.read(file)
	if err != nil {
		return nil, err
	}
	editor.Lock()
	defer editor.Unlock()
	whole, start := patch{original: data}, 0
	for i, s := range l.segments {
		edited, err := edit(data[start:start+s.size], editor)
		if err != nil {
			return nil, err
		}
		if edited != nil {
			whole.replace(start, start+s.size, edited)
			l.segments[i].size = len(edited)
		}
		start += s.size
	}
	return whole.result(), nil
}

// A patch builds a copy of a text with some stretches replaced, from left to right.
type patch struct {
	original string
	edited   []byte
	// done is the end of the last stretch that was replaced.
	done int
}

func (p *patch) replace(start, end int, with []byte) {
	p.edited, p.done = append(append(p.edited, p.original[p.done:start]...), with...), end
}

// result returns the whole edited text, or nil if nothing was replaced.
func (p *patch) result() []byte {
	if p.done == 0 {
		return nil
	}
	return append(p.edited, p.original[p.done:]...)
}

// editCatalog returns lines of the catalog with their texts replaced, or nil if none changes.
func editCatalog(lines string, editor Editor) ([]byte, error) {
	whole, end := patch{original: lines}, 0
	for line := range strings.Lines(lines) {
		end += len(line)
		// Functions are many, and hold nothing that the program computed.
		if strings.HasPrefix(line, `{"function":`) {
			continue
		}
		var entry Entry
		if json.Unmarshal([]byte(line), &entry) != nil {
			return nil, ErrDamaged
		}
		if !entry.Edit(editor) {
			continue
		}
		edited, err := json.Marshal(entry)
		if err != nil {
			return nil, err
		}
		whole.replace(end-len(line), end, append(edited, '\n'))
	}
	return whole.result(), nil
}

// Edit replaces the entry's texts in place, and reports whether any changed. It does not take the editor's lock.
func (entry Entry) Edit(editor Editor) (changed bool) {
	e := entryEditor{Editor: editor}
	switch {
	case entry.Run != nil:
		e.texts(entry.Run.Command, editor.Text)
	case entry.Process != nil:
		e.text(&entry.Process.Program)
	case entry.Source != nil:
		e.texts(entry.Source.Lines, editor.Code)
	case entry.Note != nil:
		e.text(&entry.Note.Text)
	case entry.Section != nil:
		e.json(&entry.Section.Data)
	case entry.Scenario != nil:
		e.text(&entry.Scenario.Name)
		e.texts(entry.Scenario.Selector, editor.Text)
		for i := range entry.Scenario.Failures {
			e.failure(&entry.Scenario.Failures[i])
		}
	}
	return e.changed
}

// An entryEditor applies an [Editor] in place to the parts of a catalog entry, each with the method of its name, and notes whether any
// changed.
type entryEditor struct {
	Editor
	changed bool
}

func (e *entryEditor) set(text *string, edited string) {
	*text, e.changed = edited, e.changed || edited != *text
}

func (e *entryEditor) text(text *string) { e.set(text, e.Text(*text)) }

func (e *entryEditor) texts(texts []string, edit func(string) string) {
	for i := range texts {
		e.set(&texts[i], edit(texts[i]))
	}
}

func (e *entryEditor) failure(f *Failure) {
	e.text(&f.Message)
	for err := f.Error; err != nil; err = err.Cause {
		e.text(&err.Message)
	}
	e.value(&f.Actual)
	e.value(&f.Expected)
}

func (e *entryEditor) value(v *Value) {
	if len(v.Items) == 0 {
		before := v.Text
		e.Scalar(v)
		e.changed = e.changed || v.Text != before
		return
	}
	e.text(&v.Text)
	// The items may be those of a shared value.
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		e.set(&v.Items[i].Name, e.Code(v.Items[i].Name))
		e.value(&v.Items[i].Value)
	}
}

// json edits each string in a document, but for the keys of objects.
func (e *entryEditor) json(data *json.RawMessage) {
	whole := patch{original: string(*data)}
	for at := 0; ; {
		skipped := strings.IndexByte(whole.original[at:], '"')
		if skipped < 0 {
			break
		}
		start := at + skipped
		var text string
		in := json.NewDecoder(strings.NewReader(whole.original[start:]))
		if in.Decode(&text) != nil {
			break
		}
		at = start + int(in.InputOffset())
		if strings.HasPrefix(whole.original[at:], ":") {
			continue
		}
		if edited := e.Text(text); edited != text {
			// A text always encodes.
			quoted, _ := json.Marshal(edited)
			whole.replace(start, at, quoted)
		}
	}
	if edited := whole.result(); edited != nil {
		*data, e.changed = edited, true
	}
}
