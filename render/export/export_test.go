package export

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func TestNamesAreTakenApartForAppMap(t *testing.T) {
	for _, c := range [][3]string{
		{"example.com/shop/pay.(*Service).Retry", "", "[example.com shop pay] Service Retry"},
		{"example.com/shop/pay.chargeKey", "", "[example.com shop pay] pay chargeKey"},
		{"main.gateway.ask.func1", "main.gateway.ask", "[main] gateway ask.func1"},
		{"shop.pay.Service.retry", "", "[shop pay] Service retry"},
		{"shop.pay.retry.<locals>.again", "shop.pay.retry", "[shop] pay retry.<locals>.again"},
		{"com.shop.Pay$Inner.<init>", "", "[com shop] Pay$Inner <init>"},
		{"com.shop.Pay.lambda$retry$0", "com.shop.Pay.retry", "[com shop] Pay lambda$retry$0"},
		{"", "", "[main] main "},
	} {
		packages, class, name := splitName(&trace.Function{Name: c[0], Owner: c[1]})
		assert.Equal(t, c[2], fmt.Sprintf("%v %s %s", packages, class, name))
	}
}

func TestEachAppMapHasAFileOfItsOwn(t *testing.T) {
	run := scripted.Start(t, 0)
	for _, name := range []string{"Test/../../a b", "Test a/b", "test_A_b", "..", "Test" + strings.Repeat("界", 200)} {
		run.Test(name, func(event.Span) string { return "" })
	}
	var names []string
	require.NoError(t, AppMaps(run.Finish(0), Options{}, func(name string, _ func(io.Writer) error) error {
		names = append(names, strings.TrimSuffix(name, ".appmap.json"))
		return nil
	}))
	assert.Equal(t, []string{"Test_a_b", "Test_a_b-2", "test_A_b-3", "scenario", "Test" + strings.Repeat("界", 51) + "…"}, names)
}

func TestOwnTimeIsWhatNoChildCovers(t *testing.T) {
	ownTime := func(children ...[2]time.Duration) time.Duration {
		run := scripted.Start(t, 0)
		parent := run.Process.Root().Call(event.Call{Begin: event.Begin{Time: 100}, Func: run.Func("parent")})
		for _, times := range children {
			parent.Call(event.Call{Begin: event.Begin{Time: times[0]}, Func: run.Func("child")}).End(event.End{Time: times[1], Ending: trace.Returned})
		}
		parent.End(event.End{Time: 200, Ending: trace.Returned})
		tree, err := run.Finish(0).Tree(1)
		require.NoError(t, err)
		return new(loadedScenario).ownTime(tree.At(0))
	}
	assert.EqualValues(t, 10+20, ownTime([][2]time.Duration{{110, 150}, {120, 130}, {140, 160}, {180, 300}, {400, 500}}...))
	assert.EqualValues(t, 100, ownTime([2]time.Duration{250, 300}))
}

func TestTheTraceThatAScenarioNamesIsItsOwn(t *testing.T) {
	const named = "4bf92f3577b34da6a3ce929d0e0e4736"
	for header, adopted := range map[string]bool{
		"00-" + named + "-00f067aa0ba902b7-01":                  true,
		"01-" + named + "-00f067aa0ba902b7-00-later":            true,
		"ff-" + named + "-00f067aa0ba902b7-01":                  false,
		"00-" + named + "-0000000000000000-01":                  false,
		"00-" + strings.ToUpper(named) + "-00f067aa0ba902b7-01": false,
		"00-" + named: false,
	} {
		run := scripted.Start(t, 0)
		run.Test("TestIt", func(test event.Span) string {
			headers := trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: "Traceparent", Value: trace.Text(header)}}}
			run.Return(test.Effect(event.Effect{
				Begin: event.Begin{Time: run.Now()}, Kind: trace.HTTPOut, Name: "GET http://shop.invalid/", Args: []trace.Field{{Name: trace.Headers, Value: headers}},
			}), trace.Int(200))
			return ""
		})
		var out bytes.Buffer
		require.NoError(t, OTLP(&out, run.Finish(0), Options{}))
		traces := map[string]bool{}
		for _, id := range gjson.Get(out.String(), "resourceSpans.0.scopeSpans.0.spans.#.traceId").Array() {
			traces[id.Str] = true
		}
		require.Len(t, traces, 1, header)
		assert.Equal(t, adopted, slices.Collect(maps.Keys(traces))[0] == named, header)
	}
}

func TestARecordingOfNothingIsStillADocument(t *testing.T) {
	for name, write := range map[string]func(io.Writer, *trace.Recording, Options) error{"events": AppMap, "resourceSpans": OTLP} {
		var out bytes.Buffer
		require.NoError(t, write(&out, calls(t, 0), Options{}))
		require.True(t, gjson.Valid(out.String()), out.String())
		assert.Equal(t, "[]", gjson.Get(out.String(), name).Raw)
	}
}
