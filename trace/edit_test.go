package trace

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type replacingEditor struct {
	sync.Mutex
	old, new string
}

func (e *replacingEditor) Text(text string) string { return strings.ReplaceAll(text, e.old, e.new) }
func (e *replacingEditor) Code(code string) string { return e.Text(code) }
func (e *replacingEditor) Scalar(v *Value)         { v.Text = e.Text(v.Text) }

// recordingOf has a word in every place that can hold what the program computed.
func recordingOf(t *testing.T, word string) []byte {
	var file bytes.Buffer
	w := newTestWriter(&file, Run{Command: []string{"run", word}})
	tree := Value{Kind: Map, Type: "dict", More: 2, Identity: 7, Items: []Field{{word, Value{Kind: String, Text: "a " + word, More: 3}}, {"n", Int(1)}}}
	fields := []Field{{"plain", Text("other")}, {"tree", tree}, {"error", Value{Kind: ErrorValue, Text: word, Items: tree.Items}}}
	err := Error{Type: "E", Message: word, Stack: []Frame{{"f", Location{"a.go", 3}}}, Cause: &Error{Message: "cause " + word}}
	for _, entry := range []Entry{
		{Process: &Process{ID: 1, Program: word}}, {Function: &Function{ID: 1, Name: "f"}}, {Note: &Note{Text: word}},
		{Source: &Source{Function: 1, Lines: []string{"x", word}}}, {Section: &Section{Name: "s", Data: json.RawMessage(`{"k":["\"","` + word + `"]}`)}},
		{Scenario: &Scenario{ID: 1, Name: word, Selector: []string{word}, Failures: []Failure{{Message: word, Error: &err, Actual: tree, Expected: Text(word)}}}},
	} {
		w.Add(entry)
	}
	span := Span{
		ID: 2, Parent: 1, Scenario: 1, Process: 1, Thread: 4, Kind: SQL, Function: 1, Name: word, CallLine: 5, Start: 6, End: 900, Ending: Threw,
		Args: fields, Result: tree, Error: &err, Caught: []Error{err, err}, Changed: fields, Attributes: fields, Payload: fields,
		Path: []Edge{{1, 2, 3}}, Steps: []Step{{Line: 1, Locals: fields}}, Folded: []Fold{{1, 2}}, Links: []SpanID{1},
	}
	for field, value := range reflect.ValueOf(span).Fields() {
		require.False(t, value.IsZero(), "the test must cover Span.%s", field.Name)
	}
	w.Span(&span)
	require.NoError(t, w.Flush())
	w.Span(&Span{ID: 3, Scenario: 2, Kind: Call, Function: 1, Args: fields[:1]})
	w.Coverage(2, &Coverage{Function: 1, Calls: 1})
	require.NoError(t, w.Flush())
	span.ID, span.Kind = 4, Call
	w.Span(&span)
	w.Span(&Span{ID: 3, Scenario: 2, Result: Text(word)})
	require.NoError(t, w.Flush())
	w.Add(Entry{Exit: &Exit{}})
	require.NoError(t, w.Flush())
	return file.Bytes()
}

func TestEditGivesWhatWouldHaveBeenWritten(t *testing.T) {
	edit := func(old, new string) (copied *bytes.Buffer) {
		file := recordingOf(t, "before")
		require.NoError(t, Edit(bytes.NewReader(file), int64(len(file)), &replacingEditor{old: old, new: new}, func() (io.Writer, error) {
			copied = &bytes.Buffer{}
			return copied, nil
		}))
		return copied
	}
	for _, word := range []string{"x", strings.Repeat("after", 100)} {
		want, got := read(t, recordingOf(t, word)), read(t, edit("before", word).Bytes())
		assert.Equal(t, []any{want.Run, want.Processes, want.Notes, want.Sections, want.Scenarios, want.Source(1)},
			[]any{got.Run, got.Processes, got.Notes, got.Sections, got.Scenarios, got.Source(1)})
		assert.Equal(t, spansOf(t, want, 1, 2), spansOf(t, got, 1, 2))
	}
	assert.Nil(t, edit("absent", "x"), "no copy is made without a change")
}
