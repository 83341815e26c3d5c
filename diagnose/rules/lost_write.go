package rules

import (
	"cmp"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// lostWrite finds a write whose transaction was rolled back or left open though nothing failed, and one that was made
// in answer to a failure and then rolled back with the rest.
func lostWrite(s *pass) {
	seen := map[*transaction]bool{}
	// refusals has each job's last outgoing request, if that failed.
	refusals := map[*job]trace.Node{}
	for _, e := range s.effects {
		tx, j := e.tx, e.job
		if kinds.IsOutgoing(e.Node) {
			delete(refusals, j)
			if kinds.Failed(e.Node) {
				refusals[j] = e.Node
			}
		}
		// A transaction that began outside the job is its caller's to end, as when a test wraps everything in one.
		if tx == nil || seen[tx] || !e.wrote() || s.jobOf(tx.first) != j {
			continue
		}
		caller := s.callerOf(e.Node)
		if refusal := refusals[j]; refusal.Valid() && tx.first.Start() < refusal.Start() && s.undone(e) && tx.rolledBack {
			seen[tx] = true
			s.report(weak, e.Node, kinds.Shape(e.Node)+"\x00"+kinds.Shape(refusal), func() Finding {
				return s.finding(s.commonCaller(e.Node, refusal),
					"%v was written after %v had failed, and was then undone by %v.", e.Node, refusal, tx.end)
			})
			continue
		}
		if !succeeded(j.root) || j.lastFailureOrCatch.Valid() && j.lastFailureOrCatch.End() > e.Start() {
			continue
		}
		seen[tx] = true
		switch {
		case tx.rolledBack && s.jobOf(tx.end) == j:
			// A dry run does the same on purpose, and tends to answer with a plain 200.
			w := weak
			if j.isRequest() && j.root.Result().Int() == 201 {
				w = strong
			}
			s.report(w, e.Node, kinds.Shape(e.Node)+"\x00"+kinds.Shape(j.root), func() Finding {
				blame := cmp.Or(s.commonCaller(tx.end, e.Node), caller)
				return s.finding(blame, "%v was undone by %v with no error in between, yet %v %s.", e.Node, tx.end, j.root, jobOutcome(j))
			})
		case !tx.end.Valid() && !tx.savepoint.Valid() && j.isRequest():
			// Without its BEGIN, the transaction may be one that a whole class of tests shares.
			w := weak
			if strings.HasPrefix(strings.ToUpper(tx.first.Name()), "BEGIN") && !j.root.Parent().Valid() {
				w = strong
			}
			s.report(w, e.Node, kinds.Shape(e.Node)+"\x00open", func() Finding {
				blame := cmp.Or(s.commonCaller(tx.first, e.Node), caller)
				return s.finding(blame, "%v ran in a transaction that was not seen to commit, yet %v %s.", e.Node, j.root, jobOutcome(j))
			})
		}
	}
}
