package rules

import (
	"cmp"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// outsideTransaction finds a write that outlived the failure of the work which it was a part of: one made beside a
// transaction that was rolled back, or one that was committed before its job failed.
func outsideTransaction(s *pass) {
	for _, j := range s.jobs {
		if !j.lastFailureOrCatch.Valid() {
			continue
		}
		cause := s.failureOrigin(cmp.Or(j.lastFailure, j.root))
		// lastWrite tells which tables the job came back to, as it does to make up for a write.
		lastWrite := map[string]trace.Node{}
		for _, e := range j.effects {
			if e.wrote() && !s.undone(e) {
				lastWrite[e.sql.Table] = e.Node
			}
		}
		var open *transaction
		for _, e := range j.effects {
			// What is written after a failure is a record of it, and is meant to last.
			if kinds.Failed(e.Node) || e.Start() > cause.End() {
				break
			}
			if e.tx != nil && e.tx.rolledBack && e.tx.end.Start() > e.Start() {
				open = e.tx
			}
			if lasting := e.tx == nil || e.tx.end.Valid() && !e.tx.rolledBack; !lasting || !e.wrote() || s.undone(e) {
				continue
			}
			switch tx := open; {
			case tx != nil && e.tx == nil && e.Start() < tx.end.Start():
				s.report(fair, e.Node, kinds.Shape(e.Node)+"\x00beside", func() Finding {
					return s.finding(s.commonCaller(e.Node, cmp.Or(tx.work, e.Node)),
						"%v ran outside the transaction that was open from %v, so %v did not undo it.", e.Node, tx.first.ID(), tx.end)
				})
			case kinds.Failed(j.root) && lastWrite[e.sql.Table] == e.Node && !kinds.IsIncoming(cause):
				s.report(weak, e.Node, kinds.Shape(e.Node)+"\x00"+kinds.Shape(cause), func() Finding {
					return s.finding(s.commonCaller(e.Node, cause), "%v was committed and not undone, though %v then failed and %v %s.",
						e.Node, cause, j.root, jobOutcome(j))
				})
			}
		}
	}
}
