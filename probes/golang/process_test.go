package golang

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/trace"
)

func TestAPanicOverOneEventLeavesAGap(t *testing.T) {
	run := scripted.Start(t, 0)
	taken := 0
	faulty := &hook{offStack: true, enter: func(*hit, trace.Value) {
		taken++
		panic("out of range")
	}}
	shop := &program{name: "shop", sites: []site{{entry: true, hook: &boundHook{hook: faulty}}}}
	p := newProcess(new(probe), &loadedProgram{program: shop}, 1, 1)
	p.sink = run.Process
	p.take(new(bpf.Event))
	p.take(new(bpf.Event))

	assert.Equal(t, 2, taken)
	notes := run.Finish(0).Notes
	require.Len(t, notes, 1)
	assert.Equal(t, trace.Gap, notes[0].Kind)
	assert.Equal(t, "shop: some events were lost to an error in Rootline: out of range", notes[0].Text)
}
