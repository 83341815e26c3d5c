package render_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/render/export"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

// contents is all that a recording holds, in a form that can be changed and written again.
type contents struct {
	Run               trace.Run
	Entries           []trace.Entry
	Spans             []trace.Span
	Coverage          map[trace.ScenarioID][]trace.Coverage
	ExperimentResults []*trace.ExperimentResult
	Changes           trace.Changes
}

func contentsOf(t testing.TB, r *trace.Recording) *contents {
	c := &contents{Run: r.Run, Coverage: map[trace.ScenarioID][]trace.Coverage{}, ExperimentResults: r.ExperimentResults(), Changes: r.Changes()}
	c.Entries = []trace.Entry{{Exit: r.Exit}, {Dropped: &r.Dropped}, {Note: &trace.Note{Kind: trace.Gap, Until: 1}}, {Note: &trace.Note{Kind: trace.Muted}}}
	for _, p := range r.Processes {
		c.Entries = append(c.Entries, trace.Entry{Process: p})
	}
	for _, f := range r.Functions() {
		c.Entries = append(c.Entries, trace.Entry{Function: f}, trace.Entry{Source: r.Source(f.ID)})
	}
	for _, s := range r.Scenarios {
		c.Entries = append(c.Entries, trace.Entry{Scenario: s})
		tree, err := r.Tree(s.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			c.Spans = append(c.Spans, *n.Span())
		}
		c.Coverage[s.ID], err = r.Coverage(s.ID)
		require.NoError(t, err)
	}
	return c
}

func (c *contents) written(t *testing.T) *trace.Recording {
	var file bytes.Buffer
	w := trace.NewWriter(&file, c.Run)
	section := func(name string, of any) {
		data, err := json.Marshal(of)
		require.NoError(t, err)
		w.Add(trace.Entry{Section: &trace.Section{Name: name, Data: data}})
	}
	section(trace.ChangesSection, c.Changes)
	for _, result := range c.ExperimentResults {
		section(trace.ExperimentsSection, result)
	}
	for _, entry := range c.Entries {
		w.Add(entry)
	}
	spans := w.NewSpanWriter()
	for i := range c.Spans {
		spans.Span(&c.Spans[i])
	}
	spans.Flush()
	for scenario, coverage := range c.Coverage {
		for _, record := range coverage {
			w.Coverage(scenario, &record)
		}
	}
	require.NoError(t, w.Flush())
	r, err := trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	return r
}

// places holds all that can be changed, by the name of its field, so that a rare field is changed as often as a common one.
type places map[string][]reflect.Value

func (p places) find(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				p.find(v.Type().Name()+"."+field.Name, value)
			}
		}
		return
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int {
			if a.CanUint() {
				return int(a.Uint()) - int(b.Uint())
			}
			return strings.Compare(a.String(), b.String())
		})
		for _, key := range keys {
			p.find(name, v.MapIndex(key))
		}
		return
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		p.find(name, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			p.find(name+"[]", v.Index(i))
		}
	}
	if v.CanSet() && !strings.HasPrefix(name, "contents.") {
		p[name] = append(p[name], v)
	}
}

// change gives a place nothing, an extreme, or what another of its kind has.
func change(place, other reflect.Value, how int) {
	near := int64(how / 8)
	switch {
	case how%8 == 0:
		place.SetZero()
	case how%8 < 3 && place.Kind() != reflect.Slice && place.Kind() != reflect.Pointer:
		place.Set(other)
	case place.CanInt():
		place.SetInt([]int64{-1, near, place.Int() + near - 16, math.MaxInt64 >> (64 - place.Type().Bits()), math.MinInt64 >> (64 - place.Type().Bits())}[how%5])
	case place.CanUint():
		place.SetUint([]uint64{uint64(near), place.Uint() + uint64(near%3), math.MaxUint64}[how%3])
	case place.Kind() == reflect.Bool:
		place.SetBool(!place.Bool())
	case place.Kind() == reflect.String:
		text := place.String()
		place.SetString([]string{text[:int(near)%(len(text)+1)], text + "\x1b[2J\n\xff", "\x1b", " ", "."}[how%5])
	case place.Kind() == reflect.Slice:
		place.SetLen(int(near) % (place.Len() + 1))
	}
}

// Checksums would keep a fuzzer from changing a file. So each five bytes here choose a place in a real recording, and what
// becomes of it. Every reader may refuse the result, and none may crash, hang or let an escape through.
func FuzzRecording(f *testing.F) {
	testenv.AddRandom(f, 15, 5*30)
	testenv.AddRandom(f, 15, 5*400)
	f.Fuzz(func(t *testing.T, edits []byte) {
		c, all := contentsOf(t, openKept(t, trace.FormatVersion)), places{}
		all.find("", reflect.ValueOf(c).Elem())
		names := slices.Sorted(maps.Keys(all))
		for ; len(edits) >= 5; edits = edits[5:] {
			alike := all[names[int(edits[0])%len(names)]]
			at := int(binary.LittleEndian.Uint16(edits[1:]))
			change(alike[at%len(alike)], alike[(at+int(edits[3]))%len(alike)], int(edits[4]))
		}
		require.NotPanics(t, func() { readEveryWay(t, c.written(t), openKept(t, trace.FormatVersion)) })
	})
}

func readEveryWay(t *testing.T, r, other *trace.Recording) {
	o := render.Options{MaxChars: render.DefaultChars}
	shows := func(d render.Document, _ error) { require.NotContains(t, d.String(), "\x1b") }
	shows(render.List(r))
	shows(render.Report(r, nil, o))
	shows(render.Report(r, nil, render.Options{Question: diagnose.Question{
		Symptom: "order 42 was charged twice", Baselines: slices.Values([]*trace.Recording{other}),
	}}))
	shows(render.Report(other, nil, render.Options{Question: diagnose.Question{Baselines: slices.Values([]*trace.Recording{r})}}))
	shows(render.Tree(r, r.Scenarios, "", o))
	shows(render.Tree(r, nil, "charge", o))
	shows(render.Find(r, nil, []diagnose.SearchTerm{{Text: "42"}}, o))
	shows(render.Show(r, nil, "charge", o))
	shows(render.Show(r, nil, "#3", o))
	_ = render.ShowJSON(io.Discard, r, nil, "#3")
	shows(render.Why(r, nil, "42-2", o))
	for _, pair := range [][2]*trace.Recording{{other, r}, {r, other}} {
		text, _, err := render.Difference(pair[0], pair[1], o)
		shows(text, err)
	}
	_ = render.DiagnosesJSON(io.Discard, r, nil, o)
	_ = page.Write(io.Discard, r, o)
	for _, write := range []func(io.Writer, *trace.Recording, export.Options) error{export.JSONL, export.AppMap, export.Perfetto, export.Pprof, export.OTLP} {
		_ = write(io.Discard, r, export.Options{})
	}
	_ = trace.Merge(io.Discard, []trace.Shard{{Recording: r}, {Recording: other}}, nil)
	_ = r.Copy(io.Discard, func(id trace.ScenarioID) trace.Fate { return trace.Fate(id % 4) }, 100)
}
