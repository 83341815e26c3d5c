package inside

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/trace"
)

func TestAPanicOverARecordEndsItsProcessWithAGap(t *testing.T) {
	var file bytes.Buffer
	sink := collector.New(&file, trace.Run{}, nil)
	r := &Receiver{told: map[trace.Note]bool{}, parseValue: batch.Rules(nil).ParseValue, session: probes.Session{
		Start: time.Now(), Scope: &project.Scope{Project: &project.Project{Root: "/nowhere"}}, Sink: sink,
	}}
	records := &babbler{Rand: rand.New(rand.NewPCG(0, 0))}
	records.record(batch.Test, 1)
	f := &stream{region: make(batch.Region, batch.RegionSize)}
	f.limit = uint64(copy(f.region.From(0), records.data))
	p := newProcess(r, f, "spool", 1, nil)
	p.described.Program = "shop"
	p.guarded(func(p *process) {
		p.readRecords()
		panic("out of range")
	})
	assert.True(t, f.ended)
	p.exit()

	require.NoError(t, sink.Close(trace.Exit{}))
	recording, err := trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	require.Len(t, recording.Notes, 1)
	assert.Equal(t, "recording shop stopped early: an error in Rootline: out of range", recording.Notes[0].Text)
	assert.Equal(t, trace.Unfinished, recording.Scenarios[1].Outcome)
}
