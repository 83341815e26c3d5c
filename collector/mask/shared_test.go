package mask

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

type origin trace.Value

func (o origin) Value() trace.Value { return clone(trace.Value(o)) }

func clone(v trace.Value) trace.Value {
	v.Items = slices.Clone(v.Items)
	return v
}

// A shared value is looked through once, and must come out as if it had been each time.
func TestSharingChangesNothingThatIsMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	texts := []string{"plain words", "hunter22", "said hunter22 twice", "x9f3k2m8q1z7", "Bearer abc123def456", "password"}
	names := []string{"name", "note", "token", "password", "kind"}
	var values []trace.Value
	for _, text := range texts {
		values = append(values, trace.Text(text))
		for _, name := range names {
			values = append(values, trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: name, Value: trace.Text(text)}}})
		}
	}
	for range 200 {
		policy := Policy{LabelKey: []byte("key")}
		apart, together := policy.Masker(nil), policy.Masker(nil)
		shared := make([]trace.Value, len(values))
		for i := range values {
			shared[i] = clone(values[i])
			shared[i].Share = &trace.Share{Origin: origin(values[i])}
		}
		for range 30 {
			var want, got []trace.Field
			for range 2 {
				name, i := names[random.IntN(len(names))], random.IntN(len(values))
				want, got = append(want, trace.Field{Name: name, Value: clone(values[i])}), append(got, trace.Field{Name: name, Value: shared[i]})
			}
			apart.Fields(want)
			together.Fields(got)
			for i := range want {
				require.Equal(t, want[i].Value.String(), got[i].Value.String())
			}
		}
	}
}
