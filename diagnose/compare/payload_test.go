package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func send(span event.Span, part trace.Part, end event.PieceEnd, name, text string) {
	span.Payload(event.Piece{Part: part, End: end, Kind: trace.String, Name: name, Bytes: []byte(text)})
}

// batch inserts some rows, of which the last has a price. Only the first is shown.
func (s *story) batch(rows int, price string, sendsAll bool) {
	span := s.at.Effect(event.Effect{
		Begin: event.Begin{Time: s.Now()}, Kind: trace.SQL, Name: insert, Args: scripted.Fields("0", "500"),
		Attributes: []trace.Field{field(trace.Executions, trace.Int(int64(rows)))},
	})
	for i := 0; sendsAll && i < rows; i++ {
		send(span, trace.ArgumentsPart, event.EndsValue, "", fmt.Sprint(i))
		if i < rows-1 {
			send(span, trace.ArgumentsPart, event.EndsRow, "", "500")
		} else {
			send(span, trace.ArgumentsPart, event.EndsPart, "", price)
		}
	}
	s.Return(span, trace.Int(int64(rows)))
}

func TestEveryRowOfABatchIsCompared(t *testing.T) {
	const many = collector.DefaultPayloadSize
	batches := func(rows int, sendsAll bool, prices ...string) *Comparison {
		return comparedRuns(t, len(prices), func(s *story, run int) {
			s.test("Test", func(*event.End) { s.batch(rows, prices[run], sendsAll) })
		})
	}
	assert.Equal(t, []string{`write values 1>1 ` + insert + ` in 1, batch[19].cents "500">"0"`}, effectsIn(batches(20, true, "500", "0")))
	assert.Regexp(t, `batch \d+ bytes with the digest`, effectsIn(batches(many, true, "500", "0")))
	assert.Equal(t, "held", verdict(batches(20, true, "500", "500")))
	assert.Equal(t, "held", verdict(batches(many, true, "500", "500")))
	assert.Equal(t, string(Varies), verdict(batches(many, true, "500", "0", "7")))
	assert.Equal(t, string(NotRecorded), verdict(batches(20, false, "500", "0")))
}

func TestALongURLIsComparedWhole(t *testing.T) {
	requests := func(end event.PieceEnd, queries ...string) *Comparison {
		return comparedRuns(t, len(queries), func(s *story, run int) {
			s.test("Test", func(*event.End) {
				s.call("search", func(*event.End) {
					span := s.at.Effect(event.Effect{Begin: event.Begin{Time: s.Now()}, Kind: trace.HTTPOut, Name: "GET http://shop/items?colour=…"})
					send(span, trace.StatementPart, end, "", "GET /items?colour="+queries[run])
					s.Return(span, trace.Int(200))
				})
			})
		})
	}
	assert.Regexp(t, `whole url .*red.*blue`, effectsIn(requests(event.EndsPart, "red", "blue")))
	assert.Equal(t, "held", verdict(requests(event.EndsPart, "red", "red")))
	assert.Equal(t, string(NotRecorded), verdict(requests(event.Unreadable, "red", "red")))
}

func TestHeadersAreCompared(t *testing.T) {
	exchange := func(kind trace.Kind, before, after string) *Comparison {
		return comparedRuns(t, 2, func(s *story, _ int) {
			s.test("Test", func(*event.End) {
				s.call("login", func(*event.End) {
					span := s.at.Effect(event.Effect{Begin: event.Begin{Time: s.Now()}, Kind: kind, Name: "POST http://a/login"})
					part := map[trace.Kind]trace.Part{trace.HTTPOut: trace.RequestHeadersPart, trace.HTTPIn: trace.ResponseHeadersPart}[kind]
					for line := range strings.Lines(either(s, before, after)) {
						name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
						send(span, part, event.EndsValue, name, value)
					}
					span.Payload(event.Piece{Part: part, End: event.EndsPart})
					s.Return(span, trace.Int(303))
				})
			})
		})
	}
	for _, c := range []struct {
		kind                trace.Kind
		before, after, want string
	}{
		{trace.HTTPOut, "Authorization: Bearer made-up-4711", "", "headers.authorization"},
		{trace.HTTPOut, "X-Tenant: north", "x-tenant: south", "headers.x-tenant"},
		{trace.HTTPOut, "Authorization: Bearer made-up-4711\nHost: a:1\nA: b", "A: b\nauthorization: Bearer made-up-4711\nHost: a:2", ""},
		{trace.HTTPOut, "Content-Type: multipart/form-data; boundary=abc", "Content-Type: multipart/form-data; boundary=xyz", ""},
		{trace.HTTPOut, "Host: north.example", "Host: south.example", "headers.host"},
		{trace.HTTPOut, "Host: a", "Host: south.example", "headers.host"},
		{trace.HTTPOut, "If-None-Match: *", `If-None-Match: "v1"`, "headers.if-none-match"},
		{trace.HTTPIn, "Location: /home", "Location: /admin", "headers.location"},
		{trace.HTTPIn, "Set-Cookie: a=1\nSet-Cookie: sid=1; HttpOnly; Secure", "Set-Cookie: a=1\nSet-Cookie: sid=1; Secure", "headers.set-cookie 2.httponly"},
		{trace.HTTPIn, "Date: today\nETag: a", "Date: tomorrow\nETag: b", ""},
	} {
		got := exchange(c.kind, c.before, c.after)
		if c.want == "" {
			assert.Equal(t, "held", verdict(got), c.before)
			continue
		}
		require.Len(t, got.Effects, 1, c.before)
		assert.Equal(t, c.want, got.Effects[0].Differences[0].Path)
	}
}

func TestWritesThatWereNotConcurrentHaveAnOrder(t *testing.T) {
	const charge, ship = "INSERT INTO charges (n) VALUES (?)", "INSERT INTO parcels (n) VALUES (?)"
	inOrder := func(threads bool, orders ...[]string) *Comparison {
		return comparedRuns(t, len(orders), func(s *story, run int) {
			s.test("Test", func(*event.End) {
				for i, statement := range orders[run] {
					begin := event.Begin{Time: s.Now()}
					if threads {
						begin.Thread = uint64(i + 1)
					}
					s.Return(s.at.Effect(event.Effect{Begin: begin, Kind: trace.SQL, Name: statement}), trace.Int(1))
				}
				// Concurrent work elsewhere in the scenario excuses nothing.
				s.together(store, []string{"a"}, []string{"b"})
			})
		})
	}
	swapped := inOrder(false, []string{charge, ship}, []string{ship, charge})
	require.Equal(t, []string{"write order 1>1 " + ship + " in 1"}, effectsIn(swapped))
	assert.Equal(t, charge, swapped.Effects[0].Before)
	assert.Equal(t, "held", verdict(inOrder(true, []string{charge, ship}, []string{ship, charge})))
	assert.Equal(t, "held", verdict(inOrder(false, []string{"SELECT 1", ship}, []string{ship, "SELECT 1"})))
	assert.Equal(t, "held", verdict(inOrder(false, []string{charge, ship}, []string{ship, charge}, []string{ship, charge})))
}

func TestACountThatVariesExcusesOnlyRepeats(t *testing.T) {
	polling := func(runs ...[]string) string {
		return verdict(comparedRuns(t, 3, func(s *story, run int) {
			s.test("Test", func(*event.End) {
				for _, job := range runs[run] {
					s.sql("SELECT state FROM jobs WHERE name = ?", job)
				}
			})
		}))
	}
	assert.Equal(t, "held", polling([]string{"a"}, []string{"a", "a", "a"}, []string{"a", "a"}))
	assert.Equal(t, string(Varies), polling([]string{"a"}, []string{"a", "b"}, []string{"a", "a"}))
}

func TestWhatARecordingLacksHasNotHeld(t *testing.T) {
	for want, spoil := range map[Reason]func(*trace.Recording){
		Trimmed:    func(r *trace.Recording) { r.Scenarios[1].Trimmed = true },
		NoOutcome:  func(r *trace.Recording) { r.Scenarios[1].Outcome = trace.Undetermined },
		Incomplete: func(r *trace.Recording) { r.Exit = nil },
		Dropped:    func(r *trace.Recording) { r.Dropped.Passed = 1 },
		NoValues:   func(r *trace.Recording) { r.Run.NoValues = true },
		Noted:      func(r *trace.Recording) { r.Notes = []trace.Note{{Kind: trace.Missed, Text: "a child had no probe"}} },
		OtherKey:   func(r *trace.Recording) { r.Sections = nil },
	} {
		runs := recordRuns(t, 2, func(s *story, _ int) {
			s.test("TestOne", func(*event.End) { s.sql(store, "password=made-up-4711") })
			s.test("TestTwo", returns(""))
		})
		spoil(runs[newRun])
		c, err := Recordings(runs[oldRun], runs[newRun], Options{})
		require.NoError(t, err)
		assert.Equal(t, string(want), verdict(c))
	}
}
