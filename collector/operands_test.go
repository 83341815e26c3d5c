package collector_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A storyteller tells the same story with operands and reused handles, or with whole values.
type storyteller struct {
	*scripted.Run
	*rand.Rand
	usesOperands bool
	values       []event.Operand
	functions    []event.Function
	handles      []event.Func
	done         []event.Span
}

func newStoryteller(t *testing.T, seed uint64, usesOperands bool) *storyteller {
	s := &storyteller{Run: scripted.Start(t, int(seed%3)*2), Rand: rand.New(rand.NewPCG(seed, 1)), usesOperands: usesOperands, values: []event.Operand{{}}}
	values := []trace.Value{{Kind: trace.Null, Text: "nil"}, trace.Int(7), trace.Int(48151623), trace.Int(1 << 62)}
	for _, text := range []string{"plain", "hunter22", "said hunter22 twice", "48151623", "password", strings.Repeat("long ", 40)} {
		values = append(values, trace.Text(text), trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "note", Value: trace.Text(text)}}})
	}
	values = append(values, trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "secret", Value: trace.Text("48151623")}}})
	for _, v := range values {
		s.values = append(s.values, event.Operand{Value: &event.Value{Decoder: func([]byte) trace.Value {
			copied := v
			copied.Items = slices.Clone(v.Items)
			return copied
		}}})
	}
	for _, signature := range []string{"add a b c", "get a", "idle", "find self key", "login user password", "newToken a", "setPassword raw"} {
		words := strings.Fields(signature)
		f := event.Function{Function: trace.Function{Name: words[0], Parameters: words[1:]}, Results: []string{"n", "err"}}
		s.functions, s.handles = append(s.functions, f), append(s.handles, s.Process.Function(f))
	}
	return s
}

func (s *storyteller) pick(count int) (list []event.Operand) {
	for range count {
		list = append(list, s.values[s.IntN(len(s.values))])
	}
	return list
}

func whole(names []string, values, before []event.Operand) event.Values {
	return func() (fields []trace.Field) {
		for i, v := range values {
			if v.Value != nil && (before == nil || before[i].Value != nil) {
				fields = append(fields, trace.Field{Name: names[i], Value: v.Value.Decode()})
			}
		}
		return fields
	}
}

func (s *storyteller) call(parent event.Span, depth int) {
	// The functions that make secrets known are the rarer.
	which := min(s.IntN(len(s.functions)), s.IntN(len(s.functions)))
	f := s.functions[which]
	args, call := s.pick(len(f.Parameters)), event.Call{Begin: event.Begin{Time: s.Now(), CallLine: s.IntN(3)}, Func: s.handles[which]}
	if !s.usesOperands {
		call.Args = whole(f.Parameters, args, nil)
	} else if call.Operands = args; len(s.done) > 0 {
		call.Spare, s.done = s.done[0], s.done[1:]
	}
	span := parent.Call(call)
	for range s.IntN(4 - depth) {
		s.call(span, depth+1)
	}
	left := &event.Outputs{Results: s.pick(1 + s.IntN(2))}
	// A number can turn into a record, which is then all new.
	for _, arg := range args {
		if arg.Value.Decode().Kind == trace.Number && s.IntN(2) == 0 {
			left.After = append(left.After, s.values[len(s.values)-1])
		} else {
			left.After = append(left.After, event.Operand{})
		}
	}
	end, names := event.End{Time: s.Now(), Ending: trace.Returned, Path: []trace.Edge{{To: int32(s.IntN(40) / 39)}}}, []string{""}
	if left.Named = len(left.Results) > 1; left.Named {
		names = f.Results
	}
	if s.usesOperands {
		end.Outputs = left
	} else {
		end.Results, end.Changed = whole(names, left.Results, nil), whole(f.Parameters, left.After, args)
	}
	// A thread may go on beneath a call that has ended.
	if span.End(end); s.IntN(10) == 0 {
		s.call(span, 3)
	}
	s.done = append(s.done, span)
}

var label = regexp.MustCompile(`<secret-\w+>`)

func (s *storyteller) tell(t *testing.T) (lines []string) {
	for range 3 {
		s.Test("Test", func(test event.Span) string {
			for range 10 {
				s.call(test, 0)
			}
			return []string{"", "failed"}[s.IntN(2)]
		})
	}
	r := s.Finish(0)
	for _, scenario := range r.Scenarios {
		tree, err := r.Tree(scenario.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			args, changed := trace.Value{Kind: trace.Record, Items: n.Args()}, trace.Value{Kind: trace.Record, Items: n.Changed()}
			line := fmt.Sprintln(n.ID(), n.ParentID(), n.Name(), n.CallLine(), n.Start(), n.End(), n.Ending(), args, n.Result(), changed, n.Path(), n.Folded())
			lines = append(lines, label.ReplaceAllString(line, "<secret>"))
		}
	}
	return lines
}

func TestOperandsAndSpareHandlesChangeNothingThatIsRecorded(t *testing.T) {
	for seed := range uint64(60) {
		want, got := newStoryteller(t, seed, false).tell(t), newStoryteller(t, seed, true).tell(t)
		require.NotEmpty(t, want)
		require.Equal(t, want, got, "seed %d", seed)
	}
}
