package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

// removing is a request that calls a method of a cache whose map has one key, given as it is rendered.
func removing(method, held string, key, outcome any) story {
	entries := trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: held, Value: value("tea")}}}
	return request(200, func(a at) any { a.call(method, gives(outcome), object{"entries", entries}, key); return nil })
}

func TestARemovalUnderAnotherFormOfTheKey(t *testing.T) {
	finds(t, failing(removing("Cache.evict", "5", "5", nil)), "nothing-removed", "handle",
		`^#\d+ \S*evict was given "5" and left entries as it was, with 5 in it\.$`)
	finds(t, failing(removing("Cache.removeUser", `"ann"`, "Ann", false)), "nothing-removed", "handle", `with "ann" in it`)
	finds(t, failing(removing("Cache.evict", `"user:5"`, 5, nil)), "nothing-removed", "handle", `with "user:5" in it`)
	finds(t, failing(removing("Cache.evict", "5", 5, nil)), "nothing-removed", "Cache.evict", `with 5 in it`)
}

func TestARemovalThatAnswersFalseCountsOnlyIfItNeverDoesInPassingTests(t *testing.T) {
	missing, present := removing("Cache.remove", "4", 5, false), removing("Cache.remove", "5", 5, true)
	assert.Empty(t, check(t, failing(missing)))
	assert.Empty(t, check(t, both(failing(missing), passing(present), passing(missing))))
	finds(t, both(failing(missing), passing(present)), "nothing-removed", "handle", `remove answered false for 5, yet .* answered 200\.$`)
}

func storing(written, deleted string, answer int, then ...story) story {
	return request(200, func(a at) any {
		a.command("SET "+written, "OK", "tea")
		a.command("DEL "+deleted, answer)
		both(then...)(a)
		return nil
	})
}

func TestAStoresDeleteUnderAnotherFormOfTheKey(t *testing.T) {
	finds(t, failing(storing("user:5", "user_5", 0)), "nothing-removed", "handle",
		`DEL user_5 removed nothing for "user_5", though #\d+ SET user:5 had written "user:5"\.$`)
}

func TestRemovalsThatAreRight(t *testing.T) {
	silent(t, map[string]story{
		"a key that was never there": removing("Cache.evict", "4", 5, nil),
		"a key that was removed":     removing("Cache.evict", "5", 5, sets{"entries", rows{}}),
		"a refusal":                  removing("Cache.remove", "5", 5, false),
		"another verb":               removing("Cache.deliver", "5", "5", nil),
		"an optional removal":        removing("Cache.removeIfStale", "5", 5, nil),
		"another key of a store":     storing("user:4", "user:5", 0),
		"a key that has expired":     storing("user:5", "user:5", 0),
		"both forms":                 storing("user:5", "user_5", 0, func(a at) { a.command("DEL user:5", 1) }),
	})
}
