package collector_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func status(code int64) event.Values {
	return func() []trace.Field { return []trace.Field{{Value: trace.Int(code)}} }
}

func TestTheEndsOfARequestJoinThoughOneIsToldLate(t *testing.T) {
	sent := event.Socket{Client: "10.0.0.1:5000", Server: "10.0.0.2:80"}
	other := event.Socket{Client: "10.0.0.9:6000", Server: "10.0.0.3:8080"}
	header := func(value string) []trace.Field {
		return []trace.Field{{Name: trace.Headers, Value: trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: "Traceparent", Value: trace.Text(value)}}}}}
	}
	for name, c := range map[string]struct {
		in    event.Effect
		at    time.Duration
		joins string
	}{
		"the first on a socket":   {event.Effect{Socket: sent}, 15, "first"},
		"the second":              {event.Effect{Socket: sent}, 35, "second"},
		"between the two":         {event.Effect{Socket: sent}, 25, ""},
		"another socket":          {event.Effect{Socket: other, Route: "GET /"}, 15, ""},
		"a traceparent":           {event.Effect{Socket: other, Args: header("second")}, 35, "second"},
		"another traceparent":     {event.Effect{Socket: other, Args: header("third")}, 35, ""},
		"a published port":        {event.Effect{Socket: other, Route: "GET /", Published: []string{sent.Server}}, 15, "first"},
		"another host's port":     {event.Effect{Socket: other, Route: "GET /", Published: []string{"10.0.0.7:80"}}, 15, ""},
		"that, but another route": {event.Effect{Socket: other, Route: "GET /x", Published: []string{sent.Server}}, 15, ""},
	} {
		run := scripted.Start(t, 0)
		test := run.Process.Root().Test(event.Test{Name: "Test"})
		for i, name := range []string{"first", "second"} {
			start := time.Duration(10 + 20*i)
			out := test.Top().Effect(event.Effect{Begin: event.Begin{Time: start}, Kind: trace.HTTPOut, Name: name, Route: "GET /", Args: header(name)})
			out.Connect(sent)
			out.End(event.End{Time: start + 10, Ending: trace.Returned})
		}
		c.in.Kind, c.in.Name, c.in.Time = trace.HTTPIn, "in", c.at
		run.Collector.Process(trace.Process{Program: "server"}).Root().Effect(c.in)

		recording := run.Finish(0)
		tree, err := recording.Tree(recording.Scenarios[1].ID)
		require.NoError(t, err)
		parent := ""
		if i := slices.IndexFunc(slices.Collect(tree.All()), func(n trace.Node) bool { return n.Name() == "in" }); i >= 0 {
			parent = tree.At(i).Parent().Name()
		}
		assert.Equal(t, c.joins, parent, name)
	}
}

type trimmedFile struct {
	*os.File
	path string
	// noDrafts stands for a disk with no room for a copy, and isFull for one with no room to append.
	noDrafts, isFull atomic.Bool
}

func (f *trimmedFile) Write(data []byte) (int, error) {
	if f.isFull.Load() {
		n, _ := f.File.Write(data[:len(data)/2])
		return n, syscall.ENOSPC
	}
	return f.File.Write(data)
}

func (f *trimmedFile) Draft() (*os.File, error) {
	if f.noDrafts.Load() {
		return nil, syscall.ENOSPC
	}
	return os.CreateTemp(filepath.Dir(f.path), "")
}

func (f *trimmedFile) Current() *os.File { return f.File }

func (f *trimmedFile) Become(draft *os.File) error {
	f.Close()
	f.File = draft
	return os.Rename(draft.Name(), f.path)
}

// A service makes noise that no compression can shrink.
type service struct {
	*testing.T
	collector *collector.Collector
	process   event.Process
	function  event.Func
	file      *trimmedFile
	random    *rand.ChaCha8
}

const sizeLimit = 1 << 20

func startService(t *testing.T, retention retention.Policy) *service {
	s := &service{T: t, file: &trimmedFile{path: filepath.Join(t.TempDir(), "recording")}, random: rand.NewChaCha8([32]byte{})}
	var err error
	s.file.File, err = os.Create(s.file.path)
	require.NoError(t, err)
	s.collector = collector.New(s.file, trace.Run{}, nil)
	s.collector.Retain(retention)
	s.process = s.collector.Process(trace.Process{Program: "service"})
	s.function = s.process.Function(event.Function{Function: trace.Function{Name: "work"}})
	return s
}

// work has a path with a memo, and so refers to an earlier entry of the value table.
func (s *service) work(parent event.Span, line int32, memo *event.PathMemo) {
	noise := make([]byte, 1000)
	_, _ = s.random.Read(noise)
	call := parent.Call(event.Call{Func: s.function, Args: func() []trace.Field { return scripted.Fields(hex.EncodeToString(noise)) }})
	call.End(event.End{Ending: trace.Returned, Path: []trace.Edge{{To: line}}, PathMemo: memo})
}

func (s *service) serve(name string, code int64, line int32) {
	request := s.process.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: name})
	memo := new(event.PathMemo)
	s.work(request, line, memo)
	s.work(request, line, memo)
	request.End(event.End{Ending: trace.Returned, Results: status(code)})
}

// finish checks that all which is left can be read.
func (s *service) finish() (r *trace.Recording, names []string) {
	s.process.Exit(0, nil)
	require.NoError(s, s.collector.Close(trace.Exit{}))
	require.NoError(s, s.file.Close())
	info, err := os.Stat(s.file.path)
	require.NoError(s, err)
	require.Less(s, info.Size(), int64(sizeLimit))
	r, err = trace.Open(s.file.path)
	require.NoError(s, err)
	s.Cleanup(func() { r.Close() })
	require.NoError(s, r.Damage)
	require.NotNil(s, r.Exit)
	for _, scenario := range r.Scenarios {
		tree, err := r.Tree(scenario.ID)
		require.NoError(s, err)
		if scenario.Kind == trace.Request {
			require.Len(s, slices.Collect(tree.All()), 3)
			names = append(names, scenario.Name)
		}
	}
	return r, names
}

func TestARareFailureOutlastsPassingRequestsAndCommonFailures(t *testing.T) {
	s := startService(t, retention.Policy{MaxSize: sizeLimit})
	s.serve("GET /rare", 500, 1)
	for i := range 1000 {
		s.serve(fmt.Sprintf("GET /passes/%d", i), 200, 1)
		s.serve(fmt.Sprintf("GET /fails/%d", i), 500, 1)
	}
	r, names := s.finish()
	assert.Subset(t, names, []string{"GET /rare", "GET /fails/0", "GET /fails/999"})
	assert.NotContains(t, names, "GET /passes/0")
	assert.NotContains(t, names, "GET /fails/3")
	assert.Equal(t, 2001, len(names)+r.Dropped.Passed+r.Dropped.Failed)
}

func TestWorkOutsideRequestsCannotFillTheFile(t *testing.T) {
	s := startService(t, retention.Policy{MaxSize: sizeLimit})
	s.serve("GET /rare", 500, 1)
	memo := new(event.PathMemo)
	for range 4000 {
		s.work(s.process.Root(), 1, memo)
	}
	r, names := s.finish()
	assert.Equal(t, []string{"GET /rare"}, names)
	assert.NotZero(t, r.Dropped.Other)
}

func TestEachPathOfARouteStaysAsAContrast(t *testing.T) {
	s := startService(t, retention.Policy{Failed: true})
	for i := range 300 {
		s.serve(fmt.Sprintf("GET /orders/%d", i), 200, int32(1+i/299))
	}
	s.serve("GET /orders/13", 500, 3)
	r, names := s.finish()
	assert.Equal(t, []string{"GET /orders/13"}, names)
	assert.Equal(t, trace.Dropped{Unwanted: 300}, r.Dropped)
	require.Len(t, r.Samples, 21)
	records, err := r.Coverage(r.Samples[20].ID)
	require.NoError(t, err)
	assert.Equal(t, []trace.Edge{{To: 2}}, records[0].Path)
	tree, err := r.Tree(r.Samples[20].ID)
	require.NoError(t, err)
	assert.Empty(t, slices.Collect(tree.All()))
}

func TestShortProcessesPushOutNoFailure(t *testing.T) {
	s := startService(t, retention.Policy{MaxSize: sizeLimit, Failed: true})
	s.serve("GET /rare", 500, 1)
	for i := range 30_000 {
		s.collector.Process(trace.Process{PID: i, Program: fmt.Sprint(s.random.Uint64())}).Exit(0, new(event.Status))
	}
	r, names := s.finish()
	assert.Equal(t, []string{"GET /rare"}, names)
	assert.InDelta(t, len(r.Scenarios), len(r.Processes), 1)
}

func TestAnEndlessRequestThatIsNotWantedCannotFillTheFile(t *testing.T) {
	s := startService(t, retention.Policy{MaxSize: sizeLimit, Failed: true})
	request := s.process.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: "GET /stream"})
	for range 4000 {
		s.work(request, 1, nil)
	}
	info, err := os.Stat(s.file.path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(sizeLimit))
	s.finish()
}

func TestAFailureCountsThoughItsSenderMakesLightOfIt(t *testing.T) {
	s := startService(t, retention.Policy{Failed: true, Match: regexp.MustCompile("/back")})
	socket := event.Socket{Client: "10.0.0.1:5000", Server: "10.0.0.2:80"}
	front := s.process.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: "GET /front"})
	out := front.Effect(event.Effect{Kind: trace.HTTPOut, Name: "GET http://back/back"})
	out.Connect(socket)
	out.End(event.End{Ending: trace.Returned, Results: status(500)})
	front.End(event.End{Ending: trace.Returned, Results: status(200)})
	back := s.process.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: "GET /back", Route: "GET /back", Socket: socket})
	back.End(event.End{Ending: trace.Returned, Results: status(500)})
	r, names := s.finish()
	require.Equal(t, []string{"GET /front"}, names)
	assert.Equal(t, "GET /back, which it sent, failed: status 500", r.Scenarios[1].Failures[0].Message)
}
