package compare

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const insert = "INSERT INTO sales (id, cents) VALUES (?, ?)"

func sales(tests int) func(*story) {
	return func(s *story) {
		for i := range tests {
			s.test(fmt.Sprint("Test", i), func(*event.End) {
				s.call("sell: sells", func(*event.End) {
					s.call(either(s, "tax: a tenth", "tax: a fifth"), returns(either(s, "220", "240")), "200")
					s.sql(insert, fmt.Sprint(i+1), either(s, "220", "240"))
				})
			})
		}
		s.test("TestOther", func(*event.End) { s.sql("SELECT 1") })
	}
}

func TestAChangeInManyScenariosIsToldOnce(t *testing.T) {
	c := compared(t, Options{}, sales(50))
	assert.False(t, c.Held())
	assert.Equal(t, []string{`write values 1>1 ` + insert + ` in 50, cents "220">"240"`}, effectsIn(c))
	require.Equal(t, []string{"tax result in 50"}, divergencesIn(c))
	assert.Equal(t, &Edit{18, []string{"a tenth"}, []string{"a fifth"}}, c.Divergences[0].Edit)
	assert.Equal(t, []int{52, 2, 1}, []int{c.Paired, c.Same, c.Kept[Query]})
}

func BenchmarkRecordings(b *testing.B) {
	for _, tests := range []int{1000, 10_000} {
		old, new := record(b, false, sales(tests)), record(b, true, sales(tests))
		b.Run(fmt.Sprint(tests), func(b *testing.B) {
			for b.Loop() {
				_, err := Recordings(old, new, Options{})
				require.NoError(b, err)
			}
		})
	}
}

func TestEffectsAreCounted(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("TestAll", func(*event.End) {
			s.call("work", func(end *event.End) {
				for i := range either(s, 1, 3) {
					s.sql(fmt.Sprintf("SELECT * FROM lines WHERE id = %d", i+1))
				}
				s.sql(either(s, "select a\n  from t where b in (?, ?) -- why", "SELECT a FROM t WHERE b IN (?,?,?)"))
				s.sql(either(s, "SELECT a FROM u LIMIT 10", "SELECT a FROM u LIMIT 20"))
				s.sql(either(s, "SAVEPOINT s_one", "SAVEPOINT s_two"))
				s.effect(trace.HTTPOut, either(s, "POST http://127.0.0.1:4000/charges", "POST http://127.0.0.1:5000/refunds"), 201)
				s.effect(trace.HTTPOut, either(s, "GET http://bank/rates?from=USD&to=EUR", "GET http://bank/rates?to=GBP&from=USD"), 200)
				if s.after {
					s.call("outer", func(end *event.End) { s.call("inner", throws("no stock")); throws("no stock")(end) })
					end.Caught = []trace.Error{{Type: "Error", Message: "no stock"}}
				}
			})
		})
	})
	assert.Equal(t, []string{
		"request appeared 0>1 POST /refunds in 1", `request values 1>1 GET http://bank/rates in 1, query.to "EUR">"GBP"`,
		"request went 1>0 POST /charges in 1", "error appeared 0>1 Error: no stock in 1",
		"query more 1>3 SELECT * FROM lines WHERE id = 2 in 1",
		`query values 1>1 SELECT a FROM u LIMIT 20 in 1, statement "select a from u limit 10">"select a from u limit 20"`,
	}, effectsIn(c))
}

func TestARefactorHolds(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test(either(s, "TestSell", "TestSelling"), func(*event.End) {
			s.call(either(s, "sell: all at once", "sell: in steps"), func(*event.End) {
				s.call(either(s, "tax: a tenth", "levy: a tenth"), func(end *event.End) {
					end.Path = []trace.Edge{{To: either[int32](s, 11, 18)}}
				})
				if !s.after {
					s.sql(insert, "1", "220")
					return
				}
				s.call("store: extracted", func(end *event.End) {
					s.sql(insert, "1", "220")
					end.Error = &trace.Error{Type: "EOF", Message: "a library's, which sell dealt with itself before"}
				})
			})
		})
	})
	assert.True(t, c.Held())
	assert.Empty(t, effectsIn(c))
	assert.Empty(t, divergencesIn(c))
	assert.Empty(t, c.Unpaired)
	require.Len(t, c.Edited, 1)
	assert.Equal(t, "sell", c.Edited[0].Name)
}

func TestARefactorDoesNotHideTheSlipBehindIt(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("TestWarm", func(*event.End) { s.call("check", returns("")) })
		s.test("TestSell", func(*event.End) {
			s.call(either(s, "prepare: checks twice", "prepare: checks once"), func(*event.End) {
				for range either(s, 2, 1) {
					s.call("check", returns(""))
				}
			})
			s.call(either(s, "sell: net", "sell: gross"), func(*event.End) { s.sql(insert, "1", either(s, "200", "220")) })
		})
	})
	assert.Equal(t, []string{"sell arguments in 1"}, divergencesIn(c))
}

func TestACallThatWentAltogether(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("TestSell", func(end *event.End) {
			s.call(either(s, "sell: notifies", "sell: is silent"), func(*event.End) {
				if !s.after {
					s.call("notify", returns(""))
				}
			})
			if s.after {
				throws("nobody was told")(end)
			}
		})
	})
	require.Equal(t, []string{"sell calls in 1"}, divergencesIn(c))
	assert.Equal(t, "notify", c.Divergences[0].Old.Name)
}

func TestConcurrentWorkHasNoOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, slip := range []bool{false, true} {
		c := compared(t, Options{}, func(s *story) {
			var rows [][]string
			for id, n := range random.Perm(300) {
				if n == 7 && slip && s.after {
					n = 700
				}
				rows = append(rows, []string{fmt.Sprint(id + 1), fmt.Sprint(1000 + n)})
			}
			s.test("TestAll", func(*event.End) { s.together(insert, rows...) })
		})
		if slip {
			assert.Equal(t, []string{`write values 300>300 ` + insert + ` in 1, cents "1007">"1700"`}, effectsIn(c))
		} else {
			assert.Empty(t, effectsIn(c))
		}
	}
}

func TestRequestsArePairedByWhatTheyAsked(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		for i, cents := range either(s, []string{"10", "20", "30"}, []string{"30", "10", "20", "40"}) {
			request := s.at.Effect(event.Effect{
				Begin: event.Begin{Time: s.Now()}, Kind: trace.HTTPIn, Name: fmt.Sprint("POST /sales/", i+either(s, 1, 5)),
				Args: []trace.Field{field(trace.Body, trace.Text(cents))},
			})
			s.within(request, func(end *event.End) {
				s.sql(insert, "1", cents)
				end.Results = func() []trace.Field { return []trace.Field{{Value: trace.Int(201)}} }
			})
		}
	})
	assert.Empty(t, effectsIn(c))
	require.Len(t, c.Unpaired, 1)
	assert.Equal(t, "POST /sales/8", c.Unpaired[0].New.Name)
	assert.False(t, c.Held())
}

func TestWhatAFailedTestDidNotComeToIsNoChange(t *testing.T) {
	tell := func(s *story) {
		s.test("TestSell", func(end *event.End) {
			if s.call(either(s, "tax: a tenth", "tax: a fifth"), returns(either(s, "220", "240"))); s.after {
				throws("got 240")(end)
				return
			}
			s.call("sell", func(*event.End) { s.sql(insert, "1", "220") })
		})
	}
	broken := compared(t, Options{}, tell)
	mended, err := Recordings(broken.New, broken.Old, Options{})
	require.NoError(t, err)
	for _, c := range []*Comparison{broken, mended} {
		assert.Len(t, c.Outcomes, 1)
		assert.Empty(t, effectsIn(c))
		assert.Equal(t, []string{"tax result in 1"}, divergencesIn(c))
	}
}

func TestOnlyAPassingTestMayBeNew(t *testing.T) {
	for name, c := range map[string]struct {
		after bool
		body  func(*event.End)
		held  bool
	}{"new": {true, returns(""), true}, "new and failing": {true, throws("no"), false}, "gone": {false, returns(""), false}} {
		got := compared(t, Options{}, func(s *story) {
			if s.test("TestOld", returns("")); s.after == c.after {
				s.test("TestOther", c.body)
			}
		})
		assert.Equal(t, c.held, got.Held(), name)
		assert.Len(t, got.Unpaired, 1, name)
	}
}

func TestWorkThatFellToAnotherScenario(t *testing.T) {
	for name, c := range map[string]struct {
		function, statement string
		shuffled, held      bool
	}{
		"an initializer's":          {"init", insert, false, true},
		"a cache's, in a new order": {"load", "SELECT 1", true, true},
		"a query in the same order": {"load", "SELECT 1", false, false},
		"a write":                   {"load", insert, true, false},
	} {
		got := compared(t, Options{}, func(s *story) {
			order := []string{"TestA", "TestB"}
			if c.shuffled && s.after {
				order = []string{"TestB", "TestA"}
			}
			for _, test := range order {
				s.test(test, func(*event.End) {
					if test == either(s, "TestA", "TestB") {
						s.call(c.function, func(*event.End) { s.sql(c.statement) })
					}
				})
			}
		})
		assert.Equal(t, c.held, got.Held(), name)
	}
}

func TestAGapLeavesOnlyTheOutcome(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("TestSell", func(*event.End) {
			if s.after {
				s.Collector.Note(trace.Note{Kind: trace.Gap, Time: s.Now(), Until: s.Now()})
			} else {
				s.sql(insert, "1", "220")
			}
		})
	})
	assert.Empty(t, effectsIn(c))
	assert.Equal(t, Lost, c.Uncompared[1].Reason)
	assert.Zero(t, c.Same)
	assert.False(t, c.Held(), "nothing is known to have held")
}

func TestAFoldedCallStillNamesItsFunction(t *testing.T) {
	c := compared(t, Options{}, func(s *story) {
		s.test("TestSum", func(end *event.End) {
			for i := range 300 {
				s.call(either(s, "add: right", "add: wrong"), returns(fmt.Sprint(s.after && i == 250)))
			}
			if s.after {
				throws("wrong sum")(end)
			}
		})
	})
	assert.Equal(t, 1, c.Folded)
	require.Len(t, c.Divergences, 1)
	assert.Equal(t, "add", c.Divergences[0].Function.Name)
}

func TestValuesThatLeadToNothing(t *testing.T) {
	tell := func(s *story) {
		s.test("TestEdited", func(*event.End) {
			s.call(either(s, "name: short", "name: long"), returns(either(s, "Ada", "Ada Byron")))
		})
		s.test("TestChance", func(*event.End) { s.call("dice", returns(either(s, "three", "six"))) })
		s.test("TestBranch", func(*event.End) {
			s.call("branch", func(end *event.End) { end.Path = []trace.Edge{{To: either[int32](s, 11, 19)}} })
		})
	}
	c := compared(t, Options{}, tell)
	assert.True(t, c.Held())
	assert.Equal(t, []string{"name result in 1"}, divergencesIn(c))
	c = compared(t, Options{Everywhere: true}, tell)
	require.Equal(t, []string{"name result in 1", "dice result in 1", "branch path in 1"}, divergencesIn(c))
	assert.Equal(t, 18, c.Divergences[2].Line)
}

func TestWhatARepeatShowsIsSetAside(t *testing.T) {
	runs := 0
	tell := func(s *story) {
		runs++
		s.test("TestName", func(*event.End) {
			s.sql("INSERT INTO guests (name) VALUES (?)", []string{"Ada", "Omar", "Priya"}[runs-1])
			s.sql(insert, "1", either(s, "220", "240"))
		})
	}
	c := compared(t, Options{Repeat: record(t, false, tell)}, tell)
	assert.Equal(t, []string{`write values 1>1 ` + insert + ` in 1, cents "220">"240"`}, effectsIn(c))
}

func TestOnlyANewFindingIsTold(t *testing.T) {
	for _, before := range []int{1, 2} {
		c := compared(t, Options{}, func(s *story) {
			s.test("TestSell", func(end *event.End) {
				s.call("sell", func(*event.End) {
					for range either(s, before, 2) {
						s.sql("INSERT INTO sales (customer, cents) VALUES (?, ?)", "Ada", "220")
					}
				})
				if s.after {
					throws("twice")(end)
				}
			})
		})
		assert.Len(t, c.Findings, 2-before)
	}
}
