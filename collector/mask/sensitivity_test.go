package mask

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestMaskingSeparatelyGivesWhatMaskingTogetherDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	names := []string{"name", "note", "token", "password", "kind", "pin"}
	values := []trace.Value{trace.Int(7), trace.Int(4711), trace.Int(48151623)}
	for _, text := range []string{"plain words", "hunter22", "said hunter22 twice", "x9f3k2m8q1z7", "Bearer abc123def456", "password", "--token"} {
		values = append(values, trace.Text(text))
		for _, name := range names {
			values = append(values, trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: name, Value: trace.Text(text)}}})
		}
	}
	clone := func(fields []trace.Field) []trace.Field {
		fields = slices.Clone(fields)
		for i := range fields {
			fields[i].Value.Items = slices.Clone(fields[i].Value.Items)
		}
		return fields
	}
	compared := 0
	for range 100 {
		masker := New(nil)
		hint := masker.Function([]string{"Lexer.advance", "Auth.renew", "work"}[random.IntN(3)], nil)
		for range 30 {
			var args []trace.Field
			for range 2 {
				args = append(args, trace.Field{Name: names[random.IntN(len(names))], Value: values[random.IntN(len(values))]})
			}
			version, apart, together, isSeparate := masker.Version(), clone(args), clone(args), true
			for i := range apart {
				isSeparate = isSeparate && masker.Separately(&apart[i].Value, masker.OfParameter(&hint, apart[i].Name))
			}
			isSeparate = isSeparate && masker.Version() == version
			if masker.Arguments(&hint, together); isSeparate {
				compared++
				require.Equal(t, together, apart)
			}
		}
	}
	require.Greater(t, compared, 1000)
}
