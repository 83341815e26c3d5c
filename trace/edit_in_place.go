package trace

import (
	"errors"
	"io"
)

// An Overwritable is a recording's file that [EditInPlace] can change. An [os.File] is one.
type Overwritable interface {
	io.ReaderAt
	io.WriterAt
}

// EditInPlace is like [Edit], but overwrites the file, and so needs no room for a copy. Nothing else may use the file meanwhile. A last
// chunk that was cut short is left out.
//
// It returns the length of the edited recording, to which the caller must truncate the file. After an error, that is the length of the
// start that it could edit.
func EditInPlace(file Overwritable, size int64, editor Editor) (edited int64, _ error) {
	if size < int64(signatureSize) {
		return size, nil
	}
	out := overwriter{file: file, written: int64(signatureSize)}
	chunks := chunkWriter{file: &out}
	for at := out.written; at < size; {
		l, c, err := readLabel(file, at)
		if errors.Is(err, io.EOF) || err == nil && c.end() > size {
			break
		}
		var data []byte
		if err == nil {
			data, err = editChunk(file, &l, c, editor)
		}
		switch {
		case err != nil:
		case data != nil:
			chunks.write(l, data)
			err = chunks.err
		case out.written == at && len(out.waiting) == 0:
			out.written = c.end()
		default:
			_, err = io.Copy(&out, io.NewSectionReader(file, at, c.end()-at))
		}
		if err == nil {
			at = c.end()
			err = out.flush(at)
		}
		if err != nil {
			return out.written, err
		}
	}
	err := out.flush(out.written + int64(len(out.waiting)))
	return out.written, err
}

// An overwriter writes over a file that is still being read. An edited chunk may be longer than the original, so what would overwrite
// unread bytes waits in memory.
type overwriter struct {
	file    io.WriterAt
	written int64
	waiting []byte
}

func (o *overwriter) Write(data []byte) (int, error) {
	o.waiting = append(o.waiting, data...)
	return len(data), nil
}

// flush writes the waiting bytes that fit before an offset.
func (o *overwriter) flush(limit int64) error {
	size := min(int64(len(o.waiting)), limit-o.written)
	if size == 0 {
		return nil
	}
	n, err := o.file.WriteAt(o.waiting[:size], o.written)
	o.written, o.waiting = o.written+int64(n), o.waiting[n:]
	return err
}
