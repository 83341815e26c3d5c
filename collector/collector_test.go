package collector_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func treeOf(t *testing.T, r *trace.Recording, scenario trace.ScenarioID) *trace.Tree {
	t.Helper()
	tree, err := r.Tree(scenario)
	require.NoError(t, err)
	return tree
}

func ancestry(n trace.Node) string {
	path := n.Name()
	for up := range n.Ancestors() {
		path = up.Name() + " > " + path
	}
	return path
}

func TestEveryCallIsKeptOrCountedAndEffectsKeepTheirAncestors(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		run := scripted.Start(t, 1+int(seed)%4)
		calls, effects := map[string]uint64{}, []string{}
		var grow func(parent event.Span, path string, depth int)
		grow = func(parent event.Span, path string, depth int) {
			for n := random.IntN(depth + 1); n > 0; n-- {
				name := string(rune('a' + random.IntN(4)))
				calls[name]++
				call := run.Call(parent, name)
				grow(call, path+name+" > ", depth-1)
				if random.IntN(30) == 0 {
					run.Return(run.Effect(call, trace.SQL, "query"), trace.Value{})
					effects = append(effects, path+name+" > query")
				}
				run.Return(call, trace.Value{})
			}
		}
		run.Test("Test", func(test event.Span) string {
			for range 10 {
				grow(test, "Test > ", 5)
			}
			return ""
		})
		r := run.Finish(0)

		inTree, kept, seenEffects := map[string]uint64{}, map[string]uint64{}, []string{}
		for n := range treeOf(t, r, 2).All() {
			if n.Kind() == trace.SQL {
				seenEffects = append(seenEffects, ancestry(n))
			} else if n.Parent().Valid() {
				inTree[n.Name()]++
				kept[n.Name()]++
			}
			for _, fold := range n.Folded() {
				inTree[r.Function(fold.Function).Name] += fold.Calls
			}
		}
		assert.Equal(t, calls, inTree)
		assert.ElementsMatch(t, effects, seenEffects)
		records, err := r.Coverage(2)
		require.NoError(t, err)
		for _, coverage := range records[1:] {
			name := r.Function(coverage.Function).Name
			assert.Equal(t, calls[name], coverage.Calls)
			assert.Equal(t, calls[name]-kept[name], coverage.Folded)
			assert.NotZero(t, coverage.Folded, "the budget was reached")
		}
	}
}

func TestTheValuesOfAFoldedCallAreNeverDecoded(t *testing.T) {
	run, decoded := scripted.Start(t, 2), 0
	values := func() []trace.Field {
		decoded++
		return nil
	}
	for range 10 {
		run.Process.Root().Call(event.Call{Func: run.Func("f"), Args: values}).End(event.End{Ending: trace.Returned, Results: values})
	}
	run.Finish(0)
	assert.Equal(t, 4, decoded)
}

func TestAThreadHangsUnderACallThatIsOverTheBudgetAndHasEnded(t *testing.T) {
	run := scripted.Start(t, 1)
	var starter event.Span
	for _, arg := range []string{"first", "second"} {
		starter = run.Call(run.Process.Root(), "start", arg)
		starter.Spawn()
		run.Return(starter, trace.Value{})
	}
	for range 3 {
		run.Return(run.Call(starter, "work"), trace.Value{})
	}
	second := slices.Collect(treeOf(t, run.Finish(0), 1).Roots())[1]
	assert.Equal(t, scripted.Fields("second"), second.Args())
	assert.Len(t, slices.Collect(second.Children()), 1)
	assert.Equal(t, []trace.Fold{{Function: 2, Calls: 2}}, second.Folded())
}

func TestTheLastRoundBeforeAFailureIsKept(t *testing.T) {
	run := scripted.Start(t, 2)
	run.Test("Test", func(test event.Span) string {
		for i := range 10 {
			outer := run.Call(test, "outer")
			run.Return(run.Call(outer, "inner"), trace.Value{})
			run.Return(outer, trace.Int(int64(i)))
		}
		return "got 9"
	})
	root := treeOf(t, run.Finish(1), 2).At(0)
	require.Len(t, slices.Collect(root.Children()), 3)
	assert.Equal(t, trace.Int(9), slices.Collect(root.Children())[2].Result())
	assert.Equal(t, []trace.Fold{{Function: 3, Calls: 1}}, slices.Collect(root.Children())[2].Folded())
	assert.ElementsMatch(t, []trace.Fold{{Function: 2, Calls: 7}, {Function: 3, Calls: 7}}, root.Folded())
}

func TestARecursiveCallIsGivenLongerToReturn(t *testing.T) {
	run := scripted.Start(t, 1)
	outer, calls := run.Call(run.Process.Root(), "f"), 0
	for ; !run.Func("f").Muted(); calls++ {
		run.Return(run.Call(outer, "f"), trace.Value{})
	}
	assert.Equal(t, 100_000, calls)
	run.Finish(0)
}

func TestALoopOfErrorsIsBounded(t *testing.T) {
	run := scripted.Start(t, 5)
	for range 3000 {
		run.Call(run.Process.Root(), "f").End(event.End{Ending: trace.Returned, Error: &trace.Error{Message: "again"}})
	}
	assert.Len(t, slices.Collect(treeOf(t, run.Finish(0), 1).All()), 1005)
}

func TestAHotFunctionIsUnmutedForTestsOnlySoOften(t *testing.T) {
	run := scripted.Start(t, 1)
	watched := 0
	for range 50 {
		run.Test("Test", func(test event.Span) string {
			if !run.Func("hot").Muted() {
				watched++
			}
			for !run.Func("hot").Muted() {
				run.Return(run.Call(test, "hot"), trace.Value{})
			}
			return ""
		})
	}
	assert.Equal(t, 33, watched)
	records, err := run.Finish(0).Coverage(51)
	require.NoError(t, err)
	assert.Contains(t, records, trace.Coverage{Function: 2, Muted: true}, "a test that never saw it says so")
}

func TestRequestsJoinByTheirSocketAcrossProcesses(t *testing.T) {
	run := scripted.Start(t, 0)
	server := run.Collector.Process(trace.Process{Program: "server"})
	socket := event.Socket{Client: "127.0.0.1:5", Server: "127.0.0.1:80"}
	send := func(from event.Span, route string) event.Span {
		out := from.Effect(event.Effect{Kind: trace.HTTPOut, Name: "out " + route, Route: route})
		out.Connect(socket)
		return out
	}
	serve := func(route string, status int64) {
		in := server.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: route, Route: route, Socket: socket})
		in.Amend(event.Amendment{ResponseBody: trace.Text(`{"password": "hunter", "n": [1, null]}`)})
		run.Return(in, trace.Int(status))
	}
	run.Test("Test", func(test event.Span) string {
		a, b := send(test, "GET /a"), send(test, "GET /b")
		serve("GET /b", 500)
		serve("GET /a", 200)
		run.Return(a, trace.Int(200))
		run.Return(b, trace.Int(500))
		return ""
	})
	serve("GET /alone", 503)
	fromMain := send(run.Process.Root(), "GET /main")
	serve("GET /main", 200)
	run.Return(fromMain, trace.Int(200))
	r := run.Finish(0)

	require.Len(t, r.Scenarios, 5)
	test, alone, main := r.Scenarios[2], r.Scenarios[3], r.Scenarios[4]
	nodes := slices.Collect(treeOf(t, r, test.ID).All())
	assert.Equal(t, trace.Passed, test.Outcome, "a test may expect a 500")
	assert.Equal(t, "Test > out GET /a > GET /a", ancestry(nodes[2]))
	assert.Equal(t, "Test > out GET /b > GET /b", ancestry(nodes[4]))
	assert.EqualValues(t, 2, nodes[2].Process())
	assert.Regexp(t, `^\{password: <secret-\w+>, n: \[1, null\]\}$`, nodes[2].Attribute(trace.ResponseBody).String())

	assert.Equal(t, trace.Failed, alone.Outcome)
	assert.True(t, strings.HasPrefix(alone.Failures[0].Message, "status 503"))
	assert.NotContains(t, alone.Failures[0].Message, "hunter")
	assert.Equal(t, trace.Request, main.Kind)
	assert.Equal(t, treeOf(t, r, 1).At(0).ID(), treeOf(t, r, main.ID).At(0).ParentID())
}

func TestMemoryDoesNotGrowWithTheRun(t *testing.T) {
	sink := collector.New(io.Discard, trace.Run{Budget: 2}, nil)
	process := sink.Process(trace.Process{})
	function := process.Function(event.Function{})
	heapAfter := func(requests int) uint64 {
		for range requests {
			request := process.Root().Effect(event.Effect{Kind: trace.HTTPIn, Name: "GET /"})
			for range 3 {
				request.Call(event.Call{Func: function}).End(event.End{Ending: trace.Returned})
			}
			request.End(event.End{Ending: trace.Returned})
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	early := heapAfter(10_000)
	assert.Less(t, heapAfter(100_000), early+8<<20)
	require.NoError(t, sink.Close(trace.Exit{}))
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAWriteThatFailsIsReportedAtTheEnd(t *testing.T) {
	sink := collector.New(fullDisk{}, trace.Run{}, nil)
	sink.Process(trace.Process{}).Root().Effect(event.Effect{Kind: trace.Log}).End(event.End{})
	assert.ErrorIs(t, sink.Close(trace.Exit{}), errFull)
}
