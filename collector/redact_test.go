package collector_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const lateSecret = "k7Qw2xLp9vTz"

// unpacked returns all that the file holds now, replaced records too.
func (s *service) unpacked() string {
	data, err := os.ReadFile(s.file.path)
	require.NoError(s, err)
	decoder, err := zstd.NewReader(nil)
	require.NoError(s, err)
	defer decoder.Close()
	// The last chunk may be half written.
	text, _ := decoder.DecodeAll(data, nil)
	return string(text)
}

// use writes a text as a test's name, an argument, a statement, an error, a failure and a note, and leaves the test running.
func (s *service) use(text string) event.Scenario {
	test := s.process.Root().Test(event.Test{Name: "test[" + text + "]", Selector: []string{text}})
	call := test.Top().Call(event.Call{Func: s.function, Args: func() []trace.Field { return scripted.Fields(text) }})
	call.Effect(event.Effect{Kind: trace.SQL, Name: "SELECT '" + text + "'"}).End(event.End{Ending: trace.Returned})
	call.End(event.End{Ending: trace.Threw, Error: &trace.Error{Message: "bad " + text}})
	test.Fail(&trace.Failure{Message: "got " + text, Actual: trace.Text(text)}, nil)
	s.process.Note(trace.Note{Text: "about " + text})
	return test
}

func (s *service) recognise(secret string) {
	s.process.Hint([]trace.Field{{Name: "password", Value: trace.Text(secret)}})
}

func TestASecretThatIsRecognisedLateIsGoneAtTheEnd(t *testing.T) {
	t.Parallel()
	s := startService(t, retention.Policy{MaxSize: sizeLimit})
	test := s.use(lateSecret)
	for range 1000 {
		s.serve("GET /", 200, 1)
	}
	s.recognise(lateSecret)
	test.Finish(1, trace.Failed)
	r, _ := s.finish()
	assert.NotContains(t, s.unpacked(), lateSecret)
	failed := r.Scenario(2)
	require.Equal(t, trace.Secret, failed.Failures[0].Actual.Kind)
	label := failed.Failures[0].Actual.String()
	assert.Equal(t, "test["+label+"]", failed.Name)
	tree, err := r.Tree(failed.ID)
	require.NoError(t, err)
	assert.Equal(t, label, tree.At(0).Args()[0].Value.String())
	assert.Equal(t, "SELECT '"+label+"'", tree.At(1).Name())
}

func TestASecretThatIsRecognisedLateGoesWhileTheRunLasts(t *testing.T) {
	t.Parallel()
	s := startService(t, retention.Policy{})
	test := s.use(lateSecret)
	has := func(text string) func() bool { return func() bool { return strings.Contains(s.unpacked(), text) } }
	require.Eventually(t, has("bad "+lateSecret), time.Minute, 20*time.Millisecond)
	s.recognise(lateSecret)
	require.Eventually(t, has("bad <secret-"), time.Minute, 20*time.Millisecond)
	test.Finish(12345, trace.Failed)
	require.Eventually(t, has(`"end":12345`), time.Minute, 20*time.Millisecond)
	assert.NotContains(t, s.unpacked(), lateSecret, "this is what a killed collector would leave")
	s.finish()
}

func TestAFileWithoutTheSecretIsNotRewritten(t *testing.T) {
	t.Parallel()
	s := startService(t, retention.Policy{})
	first := s.file.File
	s.use("ordinary")
	s.recognise(lateSecret)
	s.use(lateSecret)
	s.finish()
	assert.Same(t, first, s.file.File)
	assert.NotContains(t, s.unpacked(), lateSecret)
}

func TestASecretGoesThoughThereIsNoRoomForACopy(t *testing.T) {
	t.Parallel()
	s := startService(t, retention.Policy{})
	s.file.noDrafts.Store(true)
	test := s.use(lateSecret)
	for range 300 {
		s.serve("GET /", 200, 1)
	}
	s.recognise(lateSecret)
	test.Finish(1, trace.Failed)
	r, _ := s.finish()
	assert.NotContains(t, s.unpacked(), lateSecret)
	assert.NotNil(t, r.Exit)
	assert.Len(t, r.Scenarios, 302)
}

func TestASecretGoesFromARecordingWhoseDiskHasFilled(t *testing.T) {
	t.Parallel()
	s := startService(t, retention.Policy{})
	s.use(lateSecret)
	require.Eventually(t, func() bool { return strings.Contains(s.unpacked(), "bad "+lateSecret) }, time.Minute, 20*time.Millisecond)
	s.file.noDrafts.Store(true)
	s.file.isFull.Store(true)
	s.serve("GET /", 200, 1)
	s.recognise(lateSecret)
	require.ErrorIs(t, s.collector.Close(trace.Exit{}), syscall.ENOSPC)
	assert.NotContains(t, s.unpacked(), lateSecret)
	assert.Contains(t, s.unpacked(), "bad <secret-")
	r, err := trace.Open(s.file.path)
	require.NoError(t, err)
	defer r.Close()
	assert.NoError(t, r.Damage)
	assert.Nil(t, r.Exit)
}

// A readOnlyFile can be appended to, but neither replaced nor overwritten.
type readOnlyFile struct {
	*trimmedFile
	reading *os.File
}

func (f readOnlyFile) Current() *os.File { return f.reading }

func TestARecordingThatKeepsASecretIsNotMarkedAsWhole(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "recording")
	writing, err := os.Create(path)
	require.NoError(t, err)
	defer writing.Close()
	reading, err := os.Open(path)
	require.NoError(t, err)
	defer reading.Close()
	file := readOnlyFile{&trimmedFile{File: writing, path: path}, reading}
	file.noDrafts.Store(true)
	c := collector.New(file, trace.Run{Command: []string{"app", lateSecret}}, nil)
	c.Environment([]string{"PASSWORD=" + lateSecret})
	require.ErrorContains(t, c.Close(trace.Exit{}), "may still hold secrets")
	r, err := trace.Open(path)
	require.NoError(t, err)
	defer r.Close()
	assert.Nil(t, r.Exit)
}
