package experiment

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

func forcesOf(queue []candidate) (forces []string) {
	for _, c := range queue {
		forces = append(forces, c.Typed)
	}
	return forces
}

func TestRareLinesAndSmallMutationsComeFirst(t *testing.T) {
	recording := recordTests(t, usualTests, failsWhenRecorded, nil)
	engine := diagnose.New(recording)
	d, err := engine.Diagnose(engine.Failed()[0])
	require.NoError(t, err)
	covered, err := readCoverage(recording)
	require.NoError(t, err)
	in := &investigation{series: &series{recording: recording, coverage: covered}, diagnosis: d, subject: d.Subject, suspects: d.Suspects}
	places, err := in.places()
	require.NoError(t, err)
	queue := in.queue(places, []probes.Offer{
		offerAt(t, "code.go", 2, trace.Shift), offerAt(t, "code.go", 3, trace.Skip), offerAt(t, "code.go", 3, trace.Invert),
		offerAt(t, "code.go", 4, trace.Skip),
		// These are a repeat, a line that the subject did not run, and another file.
		offerAt(t, "code.go", 4, trace.Skip), offerAt(t, "code.go", 5, trace.Shift), offerAt(t, "other.go", 4, trace.Shift),
	})
	assert.Equal(t, []string{"code.go:4=skip", "code.go:3=invert", "code.go:3=skip", "code.go:2=shift"}, forcesOf(queue))
}

func TestALongFunctionDoesNotStarveTheNextSuspect(t *testing.T) {
	places := make([][]place, 2)
	var offers []probes.Offer
	for rank, file := range []string{"long.go", "short.go"} {
		function := &trace.Function{Location: trace.Location{File: file}}
		for line := range []int{firstRound + 1, 1}[rank] {
			places[rank] = append(places[rank], place{function: function, line: line + 1})
			offers = append(offers, offerAt(t, file, line+1, trace.Skip))
		}
	}
	queue := (&investigation{series: &series{coverage: new(coverage)}}).queue(places, offers)
	assert.Equal(t, []string{"short.go:1=skip", fmt.Sprintf("long.go:%d=skip", firstRound+1)}, forcesOf(queue[firstRound:]))
}
