package compare

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// executing compares runs that each execute some statements in one transaction, with the binds 1 and 2 where there are placeholders.
func executing(t *testing.T, runs ...[]string) string {
	return verdict(comparedRuns(t, len(runs), func(s *story, run int) {
		s.test("Test", func(*event.End) {
			for _, text := range runs[run] {
				e := event.Effect{Begin: event.Begin{Time: s.Now()}, Kind: trace.SQL, Name: text}
				e.Attributes = []trace.Field{field(trace.Transaction, trace.Int(1))}
				if strings.Contains(text, "$1") {
					e.Args = []trace.Field{field("1", trace.Int(1)), field("2", trace.Int(2))}
				}
				s.Return(s.at.Effect(e), trace.Int(1))
			}
		})
	}))
}

func TestOnlyTheLayoutOfAStatementIsNoChange(t *testing.T) {
	for want, all := range map[string][][2]string{
		"changed": {
			{"UPDATE t SET who = 'Byron, Ada'", "UPDATE t SET who = 'Byron,Ada'"},
			{`UPDATE t SET state = "Open"`, `UPDATE t SET state = "open"`},
			{`UPDATE t SET note = "a -- b"`, `UPDATE t SET note = "a -- c"`},
			{"UPDATE t SET note = $$Paid$$", "UPDATE t SET note = $$PAID$$"},
			{"UPDATE t SET a = $1, b = $2 WHERE c = $1", "UPDATE t SET a = $2, b = $1 WHERE c = $1"},
			{"BEGIN ISOLATION LEVEL SERIALIZABLE", "BEGIN"},
			{"BEGIN; DELETE FROM t WHERE id = 4711; COMMIT", "BEGIN; DELETE FROM t; COMMIT"},
			{"SAVEPOINT a; SELECT archive(1)", "SAVEPOINT a; SELECT archive(2)"},
		},
		"held": {
			{"UPDATE t SET who = 'Byron, Ada' -- why", "update t\n  set who='Byron, Ada';"},
			{"UPDATE t SET a = $1, b = $2", "UPDATE t SET a=$1,b=$2"},
			{"SAVEPOINT one", "SAVEPOINT two"},
		},
	} {
		for _, texts := range all {
			assert.Equal(t, want, executing(t, texts[:1], texts[1:]), "%q", texts)
		}
	}
}

const charge, ship, audit, bill = "INSERT INTO charges", "INSERT INTO parcels", "INSERT INTO audits", "INSERT INTO bills"

func TestAWriteThatCrossesTheEndOfATransactionIsAChange(t *testing.T) {
	assert.Equal(t, "changed", executing(t, []string{charge, ship, "COMMIT", audit, "COMMIT"}, []string{charge, "COMMIT", ship, audit, "COMMIT"}))
	assert.Equal(t, "changed", executing(t,
		[]string{charge, "SAVEPOINT a", "ROLLBACK TO a", "COMMIT"}, []string{"SAVEPOINT a", charge, "ROLLBACK TO a", "COMMIT"}))
}

func TestAnOrderThatVariesExcusesNoOtherWrites(t *testing.T) {
	old, repeat := []string{audit, bill, charge, ship}, []string{bill, audit, charge, ship}
	assert.Equal(t, "held", executing(t, old, repeat, repeat))
	assert.Equal(t, "changed", executing(t, old, []string{bill, audit, ship, charge}, repeat))
	assert.Equal(t, string(Varies), executing(t, old, []string{audit, charge, bill, ship}, repeat))
}

func TestWorkThatFellToAnotherScenarioMustBeTheSame(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		for _, test := range []string{"TestA", "TestB"} {
			s.test(test, func(*event.End) {
				if test == either(s, "TestA", "TestB") {
					s.call("init", func(*event.End) { s.sql(insert, "1", either(s, "100", "900")) })
				}
			})
		}
	})
	assert.Equal(t, "changed", verdict(c))
}

func TestAFixedTimeThatMovesByASecondIsAChange(t *testing.T) {
	for want, all := range map[string][][3]string{
		"changed": {
			{"2030-01-31 23:59:58", "2030-01-31 23:59:59", "2030-01-31 23:59:58"},
			{"23:59:58", "23:59:59", "23:59:58"},
			{"1800004711", "1800004712", "1800004711"},
			{"2030-01-31 10:00", "2030-01-31 10:01", "2030-01-31 10:00"},
		},
		"held": {{"2030-06-05 12:00:30", "2030-06-05 12:00:31", "2030-06-05 12:00:33"}, {"1904385630", "1904385631", "1904385633"}},
	} {
		for _, texts := range all {
			runs := recordRuns(t, 3, func(s *story, run int) { s.test("Test", func(*event.End) { s.sql(store, texts[run]) }) })
			for run, second := range []int{30, 31, 33} {
				runs[run].Run.Start = time.Date(2030, 5, 6, 12, 0, second, 0, time.UTC)
			}
			first, err := Recordings(runs[oldRun], runs[newRun], Options{})
			require.NoError(t, err)
			assert.True(t, first.NeedsRepeat(), "%q", texts)
			c, err := Recordings(runs[oldRun], runs[newRun], Options{Repeat: runs[repeatRun]})
			require.NoError(t, err)
			assert.Equal(t, want, verdict(c), "%q", texts)
		}
	}
}

func TestANameOrARangeAloneMakesNoNumberNoise(t *testing.T) {
	named := func(name string, numbers ...int64) *Comparison {
		var values []trace.Value
		for _, n := range numbers {
			values = append(values, trace.Value{Kind: trace.Record, Items: []trace.Field{field(name, trace.Int(n))}})
		}
		return storing(t, values...)
	}
	assert.True(t, named("max_latency", 5000, 9000).NeedsRepeat())
	assert.Equal(t, "changed", verdict(named("max_latency", 5000, 9000, 5000)))
	assert.Equal(t, "held", verdict(named("latency", 5012, 9034, 4980)))
	for _, name := range []string{"latency", "elapsedMs", "elapsed_time_ms", "took"} {
		assert.Equal(t, "held", verdict(named(name, 0, 1, 0)), name)
	}
	for _, name := range []string{"elapsed_days", "took_payment", "max_latency_ms"} {
		assert.Equal(t, "changed", verdict(named(name, 0, 1, 0)), name)
	}
	assert.Equal(t, "changed", verdict(named("cents", 100e12, 120e12, 100e12)))
}

func TestAListKeepsItsOrderUnlessItIsSeenToHaveNone(t *testing.T) {
	list := func(kind, items string) trace.Value {
		v := trace.Value{Kind: trace.List, Type: kind}
		for _, item := range items {
			v.Items = append(v.Items, trace.Field{Value: trace.Text(string(item))})
		}
		return v
	}
	for _, kind := range []string{"QuerySet", "java.util.TreeSet", "LinkedHashSet", "[]Asset"} {
		assert.Equal(t, "changed", verdict(storing(t, list(kind, "ab"), list(kind, "ba"))), kind)
	}
	concurrent := func(orders ...string) *Comparison {
		return comparedRuns(t, len(orders), func(s *story, run int) {
			s.test("Test", func(*event.End) {
				s.together("SELECT ?", []string{"a"}, []string{"b"})
				s.effect(trace.SQL, store, 1, field("1", list("", orders[run])))
			})
		})
	}
	assert.True(t, concurrent("abc", "cba").NeedsRepeat())
	assert.Equal(t, "held", verdict(concurrent("abc", "cba", "bac")))
	assert.Equal(t, string(Reordered), verdict(concurrent("abc", "cba", "abc")))
}

func TestAnotherThreadDoesNotMakeAnIDNoise(t *testing.T) {
	deleting := func(threads, runs int) *Comparison {
		return comparedRuns(t, runs, func(s *story, _ int) {
			s.test("Test", func(*event.End) {
				for thread := range threads {
					handedOver := event.Begin{Time: s.Now(), Thread: uint64(thread + 7)}
					s.within(s.at.Effect(event.Effect{Begin: handedOver, Kind: trace.SQL, Name: "SELECT 1"}), func(*event.End) {
						s.call("cancel", func(*event.End) {
							s.returning("SELECT id FROM orders WHERE who = ?", "4711", "ann")
							s.returning("SELECT id FROM orders WHERE who = ?", "4712", "bob")
							s.sql(fmt.Sprintf("DELETE FROM t%c WHERE id = ?", 'a'+thread), either(s, "4711", "4712"))
						})
					})
				}
			})
		})
	}
	assert.Equal(t, "changed", verdict(deleting(1, 2)))
	assert.True(t, deleting(2, 2).NeedsRepeat())
	assert.Equal(t, "changed", verdict(deleting(2, 3)))
}

func TestATestThatWasEditedToExpectTheChangeHasNotHeld(t *testing.T) {
	for want, fee := range map[string]string{string(EditedTest): "900", "held": "100"} {
		c := compared(t, Options{}, func(s *story) {
			s.test("TestFee", func(*event.End) {
				s.call(either(s, "TestHelper: expects one fee", "TestHelper: expects another"), func(*event.End) {
					s.call(either(s, "fee: as it was", "fee: edited"), returns(either(s, "100", fee)))
				})
			})
		})
		assert.Equal(t, want, verdict(c))
	}
}

func TestAnIDThatACallPickedOnAnotherThreadIsNoNoise(t *testing.T) {
	deleting := func(runs int) *Comparison {
		return comparedRuns(t, runs, func(s *story, _ int) {
			s.test("Test", func(*event.End) {
				s.onThread(7, func() {
					id := trace.Int(either[int64](s, 4711, 4712))
					s.call("orderToCancel", func(end *event.End) {
						end.Results = func() []trace.Field { return []trace.Field{{Value: id}} }
					})
					s.effect(trace.SQL, "DELETE FROM orders WHERE id = ?", 1, field("1", id))
				})
			})
		})
	}
	assert.True(t, deleting(2).NeedsRepeat())
	assert.Equal(t, "changed", verdict(deleting(3)))
}

func TestAnIssuedIDExcusesNoQuantity(t *testing.T) {
	const add = "INSERT INTO lines (order_id, quantity) VALUES (?, ?)"
	// All runs share one database, and the new code runs first.
	ids := []string{"2", "1", "3"}
	for want, quantities := range map[string][]string{"held": {"2", "2", "2"}, "changed": {"2", "1", "2"}} {
		for _, scenario := range []string{"the same", "a later"} {
			tell := func(s *story, run int) {
				s.test("TestCreate", func(*event.End) {
					s.returning("INSERT INTO orders (who) VALUES (?) RETURNING id", ids[run], "ann")
					if scenario == "the same" {
						s.sql(add, ids[run], quantities[run])
					}
				})
				if scenario == "a later" {
					s.test("TestAdd", func(*event.End) { s.sql(add, ids[run], quantities[run]) })
				}
			}
			assert.True(t, comparedRuns(t, 2, tell).NeedsRepeat(), "%s scenario", scenario)
			assert.Equal(t, want, verdict(comparedRuns(t, 3, tell)), "%s scenario", scenario)
		}
	}
}

func TestWritesThatFollowedEachOtherOnOtherThreadsHaveAnOrder(t *testing.T) {
	handedOver := func(code string, orders ...[]string) *Comparison {
		return comparedRuns(t, len(orders), func(s *story, run int) {
			s.test("Test", func(*event.End) {
				s.call(either(s, "checkOut: as it was", "checkOut: "+code), func(*event.End) {
					for _, statement := range orders[run] {
						s.onThread(7, func() { s.sql(statement) })
					}
				})
			})
		})
	}
	old, swapped := []string{charge, ship}, []string{ship, charge}
	assert.True(t, handedOver("edited", old, swapped).NeedsRepeat())
	assert.Equal(t, string(ThreadOrder), verdict(handedOver("edited", old, swapped, old)))
	assert.Equal(t, "held", verdict(handedOver("edited", old, swapped, swapped)))
	assert.Equal(t, "held", verdict(handedOver("edited", old, old, old)))
	assert.Equal(t, "held", verdict(handedOver("as it was", old, swapped, old)))
}

func TestOnlyTheProjectsRootStandsForTheCheckoutOfTheBase(t *testing.T) {
	const old = "/tmp/" + BaseFolder + "1-2/shop/uploads/a.png"
	for new, want := range map[string]string{
		"/home/ada/shop/uploads/a.png":        "held",
		"/data/shop-2/uploads/a.png":          "held",
		"/ci/shop/uploads/a.png":              "held",
		"/home/ada/shop/public/uploads/a.png": "changed",
		"/home/ada/shop/shop/uploads/a.png":   "changed",
		"/etc/uploads/a.png":                  "changed",
		"/uploads/a.png":                      "changed",
	} {
		runs := recordRuns(t, 3, func(s *story, _ int) {
			s.test("Test", func(*event.End) { s.sql(store, either(s, old, new)) })
		})
		c, err := Recordings(runs[oldRun], runs[newRun], Options{Repeat: runs[repeatRun], ProjectRoots: []string{"/home/ada/shop", "/data/shop-2"}})
		require.NoError(t, err)
		assert.Equal(t, want, verdict(c), new)
	}
}

func TestAnErrorThatTakesOverAMessageHasItsOwnType(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("Test", func(*event.End) {
			s.call("open", func(end *event.End) {
				s.call("lookUp", throws("no order 7"))
				end.Ending, end.Error = trace.Threw, &trace.Error{Type: either(s, "NotFound", "Forbidden"), Message: "no order 7"}
			})
		})
	})
	assert.ElementsMatch(t, []string{"error appeared 0>1 Forbidden: no order 7 in 1", "error went 1>0 NotFound: no order 7 in 1"}, effectsIn(c))
}

func TestAListInAMessageKeepsItsOrderUnlessItIsSeenToHaveNone(t *testing.T) {
	failing := func(messages ...string) string {
		var values []trace.Value
		for _, message := range messages {
			values = append(values, errorValue(&trace.Error{Message: message}))
		}
		return verdict(storing(t, values...))
	}
	assert.Equal(t, string(Reordered), failing("path [a, b]", "path [b, a]", "path [a, b]"))
	assert.Equal(t, "held", failing("path [a, b]", "path [b, a]", "path [b, a]"))
	assert.Equal(t, "held", failing("only {a, b}", "only {b, a}", "only {a, b}"))
}
