package inside

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// writer returns the executable of testdata/writer.c. A virtual machine without a compiler gets it through ROOTLINE_TEST_WRITER.
func writer(t *testing.T) []byte {
	path := os.Getenv("ROOTLINE_TEST_WRITER")
	if path == "" {
		_, err := exec.LookPath("gcc")
		testenv.Need(t, err)
		path = filepath.Join(t.TempDir(), "writer")
		output, err := exec.Command("gcc", "-O2", "-fno-strict-aliasing", "testdata/writer.c", "../batch/c/stream.c", "../batch/c/mailbox.c",
			"-o", path).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return contents
}

// testTransport is nil on a processor for which there is no BPF transport.
var testTransport probes.BPFTransport

type run struct {
	*testing.T
	*Receiver
	path string
	file bytes.Buffer
	sink *collector.Collector
	// open lets the receiver past the first process, once it is closed.
	open chan struct{}
}

type heldSink struct {
	event.Sink
	open chan struct{}
}

func (s heldSink) Process(p trace.Process) event.Process {
	<-s.open
	return s.Sink.Process(p)
}

func eachTransport(t *testing.T, test func(*run)) {
	program := writer(t)
	for _, transport := range []probes.Transport{probes.Spool, probes.BPF} {
		t.Run(string(transport), func(t *testing.T) {
			if transport == probes.BPF {
				testenv.Need(t, checkBPF(testTransport))
			}
			r := &run{T: t, open: make(chan struct{})}
			r.sink = collector.New(&r.file, trace.Run{}, nil)
			session := probes.Session{
				Start: time.Now(), Origin: probes.Now(), Scope: &project.Scope{Project: project.At(t.TempDir())},
				Sink: heldSink{r.sink, r.open}, Transport: transport, BPF: testTransport,
			}
			folder, err := target.NewFolder()
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, folder.Discard()) })
			r.path = folder.Join("writer")
			r.Receiver, err = Start(session, Dialect{})
			require.NoError(t, err)
			require.NoError(t, r.WriteLibrary(folder, "writer", program))
			test(r)
		})
	}
}

func (r *run) writer(calls int, then string) *exec.Cmd {
	return exec.Command(r.path, r.Spool(), strconv.Itoa(calls), then)
}

// counts ends the run, and returns the arguments that each process recorded.
func (r *run) counts() (*trace.Recording, [][]int) {
	require.NoError(r, r.Close())
	require.NoError(r, r.sink.Close(trace.Exit{}))
	require.NoDirExists(r, r.Spool())
	recording, err := trace.Read(bytes.NewReader(r.file.Bytes()), int64(r.file.Len()))
	require.NoError(r, err)
	var all [][]int
	for _, s := range recording.Scenarios {
		tree, err := recording.Tree(s.ID)
		require.NoError(r, err)
		var counts []int
		for n := range tree.All() {
			counts = append(counts, int(n.Args()[0].Value.Int()))
		}
		all = append(all, counts)
	}
	return recording, all
}

func upTo(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

// overflowing is more calls than a region holds.
const overflowing = 60_000

func TestEveryEventArrivesEvenFromAKilledProcess(t *testing.T) {
	eachTransport(t, func(r *run) {
		close(r.open)
		require.ErrorContains(r, r.writer(overflowing, "kill").Run(), "killed")
		recording, counts := r.counts()
		require.Empty(r, recording.Notes)
		require.Equal(r, [][]int{upTo(0, overflowing)}, counts)
		require.Equal(r, r.session.Transport == probes.BPF, r.fromRing > 0, "%d batches came through the ring", r.fromRing)
	})
}

func TestAForkedChildGetsARegionOfItsOwn(t *testing.T) {
	eachTransport(t, func(r *run) {
		close(r.open)
		require.NoError(r, r.writer(5, "fork").Run())
		recording, counts := r.counts()
		require.Equal(r, [][]int{upTo(0, 5), upTo(5, 10)}, counts)
		require.Equal(r, recording.Processes[0].PID, recording.Processes[1].ParentPID)
	})
}

func TestAStoppedCollectorCostsAMarkedGap(t *testing.T) {
	eachTransport(t, func(r *run) {
		const calls = 2 * overflowing
		cmd := r.writer(calls, "pause")
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		require.NoError(r, cmd.Start())
		_, err := bufio.NewReader(output).ReadString('\n')
		require.NoError(r, err, "the program goes on")
		close(r.open)
		// The held batch was taken before the wait began, so room comes with the next.
		time.Sleep(time.Second)
		input.Close()
		require.NoError(r, cmd.Wait())

		recording, counts := r.counts()
		kept := len(counts[0]) - 1
		require.Less(r, kept, calls)
		require.Equal(r, append(upTo(0, kept), calls), counts[0])
		require.Len(r, recording.Notes, 1)
		require.Equal(r, trace.Gap, recording.Notes[0].Kind)
		require.Greater(r, recording.Notes[0].Until, recording.Notes[0].Time)
	})
}

func TestAGapAtTheEndIsMarkedToo(t *testing.T) {
	eachTransport(t, func(r *run) {
		require.NoError(r, r.writer(2*overflowing, "").Run())
		close(r.open)
		recording, _ := r.counts()
		require.Len(r, recording.Notes, 1)
		require.Contains(r, recording.Notes[0].Text, "the last events of writer were lost")
	})
}

func TestMalformedEventsStopOnlyTheRecording(t *testing.T) {
	eachTransport(t, func(r *run) {
		close(r.open)
		require.NoError(r, r.writer(3, "garble").Run())
		recording, counts := r.counts()
		require.Equal(r, [][]int{upTo(0, 3)}, counts)
		require.Len(r, recording.Notes, 1)
		require.Contains(r, recording.Notes[0].Text, "make no sense")
	})
}

func TestWithoutABPFTransportOnlyTheSpoolIsUsed(t *testing.T) {
	receiver, err := Start(probes.Session{Transport: probes.Auto}, Dialect{})
	require.NoError(t, err)
	require.DirExists(t, receiver.Spool())
	require.NoError(t, receiver.Close())

	_, err = Start(probes.Session{Transport: probes.BPF}, Dialect{})
	require.ErrorContains(t, err, "no BPF transport; use --transport auto")
}
