package trace

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A boundedFile is a file in memory that cannot be written beyond an offset.
type boundedFile struct {
	data []byte
	room int
}

func (f *boundedFile) ReadAt(to []byte, at int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(to, at)
}

func (f *boundedFile) WriteAt(data []byte, at int64) (int, error) {
	n := max(min(len(data), f.room-int(at)), 0)
	f.data = append(f.data, make([]byte, max(int(at)+n-len(f.data), 0))...)
	if copy(f.data[at:], data[:n]); n < len(data) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

// A textSwap is an [Editor] that replaces one text with another.
type textSwap struct {
	sync.Mutex
	old, new string
}

func (s *textSwap) Text(text string) string { return strings.ReplaceAll(text, s.old, s.new) }
func (s *textSwap) Code(text string) string { return s.Text(text) }
func (s *textSwap) Scalar(v *Value)         { v.Text = s.Text(v.Text) }

func TestEditingInPlaceGivesWhatACopyHasOrItsStart(t *testing.T) {
	var long strings.Builder
	for i := range 300 {
		fmt.Fprint(&long, i*i)
	}
	for _, swap := range []*textSwap{{old: "short", new: long.String()}, {old: long.String(), new: "short"}} {
		var original, copied bytes.Buffer
		w := NewWriter(&original, Run{})
		for _, text := range []string{"first", swap.old, "a", "b", swap.old, "last"} {
			w.Add(Entry{Note: &Note{Text: text}})
			require.NoError(t, w.Flush())
		}
		size := int64(original.Len())
		require.NoError(t, Edit(bytes.NewReader(original.Bytes()), size, swap, func() (io.Writer, error) { return &copied, nil }))

		for _, room := range []int{1 << 20, copied.Len() - 10, copied.Len() / 2, 0} {
			file := &boundedFile{bytes.Clone(original.Bytes()), room}
			edited, err := EditInPlace(file, size, swap)
			assert.Equal(t, room < copied.Len(), err != nil)
			assert.Equal(t, copied.Bytes()[:edited], file.data[:edited])
			assert.GreaterOrEqual(t, int(edited), min(room, copied.Len()))
			r, err := Read(bytes.NewReader(file.data[:edited]), edited)
			require.NoError(t, err)
			assert.NoError(t, r.Damage)
			assert.Equal(t, "first", r.Notes[0].Text, "what needs no edit is kept")
		}
	}
}
