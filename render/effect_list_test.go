package render

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A write is a statement with its bind values.
type write struct {
	statement string
	binds     []trace.Value
}

func insert(column string, v trace.Value) write {
	return write{"INSERT INTO bills (" + column + ") VALUES (?)", []trace.Value{v}}
}

// listedWrites returns the list of writes, without span IDs, in the report on a test that made some writes where a passing test made others.
func listedWrites(t *testing.T, passing, failing []write) string {
	run := scripted.Start(t, 0)
	test := func(name, failure string, writes []write) {
		run.Test(name, func(test event.Span) string {
			save := run.Call(test, "save")
			for _, w := range writes {
				effect := event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: trace.SQL, Name: w.statement}
				for i, v := range w.binds {
					effect.Args = append(effect.Args, trace.Field{Name: string(rune('1' + i)), Value: v})
				}
				run.Return(save.Effect(effect), trace.Int(1))
			}
			run.Return(save, trace.Value{})
			return failure
		})
	}
	test("TestPass", "", passing)
	test("TestFail", "wrong", failing)
	report, err := Report(run.Finish(1), nil, Options{})
	require.NoError(t, err)
	list := regexp.MustCompile(`Writes and requests.*\n(  .*\n)*`).FindString(report.String())
	return regexp.MustCompile(`#\d+ | -> 1 row changed`).ReplaceAllString(list, "")
}

func TestWritesAreListedInOrderWithoutThoseThatPassingTestsMake(t *testing.T) {
	update := write{"UPDATE stock SET count = ? WHERE item = ?", []trace.Value{trace.Int(4), trace.Text("mug")}}
	assert.Equal(t, `Writes and requests (not shown: 1 that passing tests make too)
  UPDATE stock (count=4) where item="mug"
  INSERT bills (total=250)
`, listedWrites(t,
		[]write{insert("order_id", trace.Int(1)), insert("total", trace.Int(160))},
		[]write{update, insert("order_id", trace.Int(2)), insert("total", trace.Int(250))}))
}

func TestOnlyIDsAndTimesMayDifferBetweenWritesThatAreAlike(t *testing.T) {
	for column, isAlike := range map[string]bool{
		"id": true, "order_id": true, "created_at": true, "START_TIME_": true,
		"paid": false, "amount_paid": false, "is_valid": false, "overtime": false,
	} {
		list := listedWrites(t, []write{insert(column, trace.Int(1))}, []write{insert(column, trace.Int(0))})
		assert.Equal(t, isAlike, list == "", column)
	}
	status := func(literal string) []write {
		return []write{{"UPDATE bills SET status = '" + literal + "' WHERE id = ?", []trace.Value{trace.Int(1)}}}
	}
	assert.NotEmpty(t, listedWrites(t, status("paid"), status("void")))
}

func TestAWriteWithAnUnreadValueIsLikeNoOther(t *testing.T) {
	for _, v := range []trace.Value{{Kind: trace.Elided}, {Kind: trace.Opaque, Type: "Blob"}, {Kind: trace.String, Text: "Dear", More: 900}} {
		writes := []write{insert("note", v)}
		assert.NotEmpty(t, listedWrites(t, writes, writes), v.String())
	}
}

func TestAWriteThatIsMadeOnceTooOftenIsListed(t *testing.T) {
	charge := insert("total", trace.Int(250))
	assert.Equal(t, "Writes and requests (not shown: 1 that passing tests make too)\n  INSERT bills (total=250)\n",
		listedWrites(t, []write{charge}, []write{charge, charge}))
}
