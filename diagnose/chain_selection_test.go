package diagnose_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func callWith(run *scripted.Run, parent event.Span, name string, args ...trace.Field) event.Span {
	return parent.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: run.Func(name), Args: func() []trace.Field { return args }})
}

func textField(name, text string) trace.Field {
	return trace.Field{Name: name, Value: trace.Text(text)}
}

// findsNothing ends a test with a call whose query returns no rows.
func findsNothing(run *scripted.Run, test event.Span, query, key string) string {
	list := run.Call(test, "list", key)
	run.Return(run.Effect(list, trace.SQL, query, key), rows())
	run.Return(list, rows())
	return "got [], want [review]"
}

func TestTheChainFollowsTheColumnThatAReadSelectsBy(t *testing.T) {
	const insert, query = "INSERT INTO tasks (state) VALUES (?)", "SELECT name FROM tasks WHERE state = ?"
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		create := run.Call(test, "create")
		run.Return(run.Call(create, "firstState"), trace.Text("closed"), 2, 3, 4, 5)
		run.Return(run.Effect(create, trace.SQL, insert, "closed"), trace.Int(1))
		run.Return(create, nothing)
		return findsNothing(run, test, query, "open")
	})
	assert.Contains(t, chain(diagnosis(t, run)), link{"firstState", diagnose.Makes})
}

func TestTheChainShowsTheCallThatSwappedAKeyIntoAnotherColumn(t *testing.T) {
	const insert, query = "INSERT INTO links (user_id) VALUES (?)", "SELECT task FROM links WHERE group_id = ?"
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		addGroup := callWith(run, test, "addGroup", textField("groupId", "accounting"))
		addLink := callWith(run, addGroup, "addLink", textField("userId", "accounting"), trace.Field{Name: "groupId", Value: trace.Value{Kind: trace.Null}})
		run.Return(run.Effect(addLink, trace.SQL, insert, "accounting"), trace.Int(1))
		run.Return(addLink, nothing)
		run.Return(addGroup, nothing)
		return findsNothing(run, test, query, "accounting")
	})
	assert.Contains(t, chain(diagnosis(t, run)), link{"addGroup", diagnose.Passes})
}

func TestTheChainShowsTheCallThatDroppedAKeyWhichWasNeverStored(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		assign := run.Call(test, "assign", "paula")
		run.Return(run.Call(assign, "involve", "paula"), trace.Text("a link"), 2, 3, 4, 5)
		run.Return(run.Effect(assign, trace.SQL, "UPDATE tasks SET rev = ?", "2"), trace.Int(1))
		run.Return(assign, nothing)
		return findsNothing(run, test, "SELECT task FROM links WHERE user_id = ?", "paula")
	})
	assert.Contains(t, chain(diagnosis(t, run)), link{"involve", diagnose.Carries})
}

func TestAnEmptyListIsNoEmptyText(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		list := run.Call(test, "list")
		run.Return(run.Call(list, "option"), trace.Text(""), 2, 3, 4)
		run.Return(list, trace.Value{Kind: trace.Opaque})
		return "got [], want [review]"
	})
	assert.Equal(t, []link{{"list", diagnose.Precedes}}, chain(diagnosis(t, run)))
}

func TestATimeInAZoneIsNotTheSameClockTimeInUTC(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		local := trace.Field{Name: "at", Value: trace.Value{Kind: trace.Time, Text: "2021-03-04T10:30:00[GMT +1:00]"}}
		run.Return(callWith(run, test, "format", local), trace.Text("2021-03-04T10:30:00Z"), 2, 3, 4, 5)
		return `got "2021-03-04T10:30:00Z", want "today"`
	})
	d := diagnosis(t, run)
	assert.Equal(t, diagnose.NoInputHasIt, d.TrailEnd.Reason)
	assert.Equal(t, "format", d.TrailEnd.Holder.Name())
}

func TestTheChainShowsACallThatChangedAnObjectAndLeftTheRejectedField(t *testing.T) {
	const read, update = "SELECT error_count FROM feeds", "UPDATE feeds SET error_count = ?"
	run := scripted.Start(t, 100)
	feed := func(message string) trace.Field {
		items := []trace.Field{{Name: "errorCount", Value: trace.Int(412)}, textField("message", message)}
		return trace.Field{Name: "feed", Value: trace.Value{Kind: trace.Record, Identity: 7, Items: items}}
	}
	run.Test("Test", func(test event.Span) string {
		refresh := run.Call(test, "refresh")
		load := run.Call(refresh, "load")
		run.Return(run.Effect(load, trace.SQL, read), rows(record("error_count", trace.Int(412))))
		run.Return(load, feed("down").Value)
		for _, name := range []string{"resetErrors", "touch"} {
			callWith(run, refresh, name, feed("down")).End(event.End{
				Time: run.Now(), Ending: trace.Returned, Changed: func() []trace.Field { return []trace.Field{{Name: "feed", Value: record("message", trace.Text(""))}} },
			})
		}
		save := callWith(run, refresh, "save", feed(""))
		run.Return(run.Effect(save, trace.SQL, update, "412"), trace.Int(1))
		run.Return(save, nothing)
		run.Return(refresh, nothing)
		count := run.Call(test, "count")
		run.Return(run.Effect(count, trace.SQL, read), rows(record("error_count", trace.Int(412))))
		run.Return(count, trace.Int(412))
		return "got 412, want 0"
	})
	steps := chain(diagnosis(t, run))
	assert.Contains(t, steps, link{"resetErrors", diagnose.Carries})
	assert.NotContains(t, steps, link{"touch", diagnose.Carries})
}

func TestTheChainGoesOnFromAStubsCountToTheRequestThatItAnswered(t *testing.T) {
	const request = "GET http://feeds/garden.xml"
	run := scripted.Start(t, 100)
	site := func(downloads int64) trace.Field {
		return trace.Field{Name: "site", Value: record("downloads", trace.Int(downloads))}
	}
	run.Test("Test", func(test event.Span) string {
		serve := run.Effect(test, trace.HTTPIn, "PUT /refresh")
		refresh := run.Call(serve, "refresh")
		run.Return(run.Call(refresh, "storedTag"), trace.Text("stale-tag"), 2, 3, 4, 5)
		sent := refresh.Effect(event.Effect{
			Begin: event.Begin{Time: run.Now()}, Kind: trace.HTTPOut, Name: request,
			Args: []trace.Field{{Name: trace.Headers, Value: record("If-None-Match", trace.Text("stale-tag"))}},
		})
		callWith(run, sent, "TestSite", site(411)).End(event.End{
			Time: run.Now(), Ending: trace.Returned, Changed: func() []trace.Field { return []trace.Field{site(412)} },
		})
		run.Return(sent, trace.Int(200))
		run.Return(refresh, nothing)
		run.Return(serve, trace.Int(204))
		return "downloads: got 412, want 411"
	})
	steps := chain(diagnosis(t, run))
	assert.Contains(t, steps, link{request, diagnose.Carries})
	assert.Contains(t, steps, link{"storedTag", diagnose.Makes})
}
