package rules

import (
	"cmp"
	"slices"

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
		cause := firstWithError(j, s.failureOrigin(cmp.Or(j.lastFailure, j.root)))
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
			if lasting := e.tx == nil || e.tx.end.Valid() && !e.tx.rolledBack; !lasting || !e.wrote() || s.undone(e) || isBookkeeping(e.sql) {
				continue
			}
			switch tx := open; {
			case tx != nil && e.tx == nil && e.Start() < tx.end.Start():
				s.report(fair, e.Node, kinds.Shape(e.Node)+"\x00beside", func() Finding {
					return s.finding(s.commonCaller(e.Node, cmp.Or(tx.work, e.Node)),
						"%v ran outside the transaction that was open from %v, so %v did not undo it.", e.Node, tx.first.ID(), tx.end)
				})
			case kinds.Failed(j.root) && lastWrite[e.sql.Table] == e.Node && !kinds.IsIncoming(cause) && s.isPartOfWork(e, cause):
				s.report(weak, e.Node, kinds.Shape(e.Node)+"\x00"+kinds.Shape(cause), func() Finding {
					return s.finding(s.commonCaller(e.Node, cause), "%v was committed and not undone, though %v then failed and %v %s.",
						e.Node, cause, j.root, jobOutcome(j))
				})
			}
		}
	}
}

// firstWithError returns the span of a job that was the first to end with a failed span's error. A framework may catch an error, record it
// and throw it again.
func firstWithError(j *job, failed trace.Node) trace.Node {
	err, first := failed.Error(), failed
	if err == nil || !slices.ContainsFunc(j.effects, jobEffect.wrote) {
		return failed
	}
	for n := range j.root.Subtree() {
		if n.HasError() && !kinds.IsLog(n) && n.End() < first.End() && n.Error().Type == err.Type && n.Error().Message == err.Message {
			first = n
		}
	}
	return first
}

// isOneOfSeveral reports whether the last transaction that a job rolled back began with the same statement as a write's did. The job then
// handles several items, each in a transaction of its own.
func isOneOfSeveral(write jobEffect) bool {
	for _, e := range slices.Backward(write.job.effects) {
		if e.tx != nil && e.tx.rolledBack && e.tx.work.Valid() {
			return write.tx.work.Valid() && e.tx.work.Name() == write.tx.work.Name()
		}
	}
	return false
}

// isPartOfWork reports whether a committed write belongs to the same work as a later failure. A write with no call in common with the
// failure is a middleware's, and one whose own transaction the error left is for [commitAfterError] to judge.
func (s *pass) isPartOfWork(write jobEffect, failure trace.Node) bool {
	if write.tx != nil {
		if left, _ := s.errorLeaving(write); left.Valid() || isOneOfSeveral(write) {
			return false
		}
	}
	return s.commonCaller(write.Node, failure).Valid()
}
