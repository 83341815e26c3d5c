package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func debit(a at) {
	a.in(1).sql("UPDATE accounts SET cents = ? WHERE id = ?", 1, 50, 7)
}

func commit(a at) any { a.in(1).sql("COMMIT", nil); return nil }

// halfTransfer is a transaction's work that fails after its first write.
func halfTransfer(a at) {
	a.call("transfer", func(a at) any { debit(a); return refusal })
}

// raising is a request whose handler ends with an error after some steps.
func raising(steps ...story) story {
	return request(500, func(a at) any { both(steps...)(a); return refusal })
}

func TestACommitAfterAnErrorLeftTheTransaction(t *testing.T) {
	const text = `^#\d+ COMMIT ended the transaction of #\d+ UPDATE accounts .* with no rollback, though #\d+ \w+ failed with Refusal`
	commits := func(a at) { commit(a) }
	credit := func(a at) { a.call("credit", gives(refusal)) }
	finds(t, failing(raising(halfTransfer, commits)), "commit-after-error", "handle", text)
	finds(t, failing(raising(debit, credit, commits)), "commit-after-error", "handle", text)
	finds(t, failing(raising(debit, func(a at) { a.call("__exit__", commit, refusal) })), "commit-after-error", "__exit__", text)
	assert.Empty(t, check(t, both(failing(raising(halfTransfer, commits)), passing(raising(halfTransfer, commits)))))
}

func TestCommitsThatAreMeant(t *testing.T) {
	commits := func(a at) { commit(a) }
	silent(t, map[string]story{
		"a rollback":            raising(halfTransfer, func(a at) { a.in(1).sql("ROLLBACK", nil) }),
		"a savepoint":           raising(halfTransfer, func(a at) { a.in(1).sql("ROLLBACK TO SAVEPOINT s", nil) }, commits),
		"a record of the error": raising(halfTransfer, func(a at) { a.in(1).sql("INSERT INTO log (text) VALUES (?)", 1, "no") }, commits),
		"an error that was handled within": request(200, func(a at) any {
			debit(a)
			a.call("notify", gives(refusal))
			return commit(a)
		}),
	})
}
