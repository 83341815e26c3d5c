package rules

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// commitAfterError finds a transaction that was committed though an error had come out of its work, so that half of the work was kept.
func commitAfterError(s *pass) {
	for _, j := range s.jobs {
		if !j.lastFailureOrCatch.Valid() {
			continue
		}
		// Only a transaction's last write is looked at. A write after the error records it, and is meant to be committed.
		seen := map[*transaction]bool{}
		for _, e := range slices.Backward(j.effects) {
			tx := e.tx
			if tx == nil || seen[tx] || !e.wrote() {
				continue
			}
			seen[tx] = true
			if tx.end.Valid() && !tx.rolledBack && s.jobOf(tx.end) == j && !s.undone(e) {
				s.checkCommit(e)
			}
		}
	}
}

// checkCommit reports the commit of a transaction, given its last write, if an error left the transaction in between.
func (s *pass) checkCommit(write jobEffect) {
	commit := write.tx.end
	failed, blame := s.errorLeaving(write)
	if !failed.Valid() || !failed.HasError() {
		return
	}
	// A job that succeeds may have expected the error, or used it to leave early.
	w := faint
	if kinds.Failed(write.job.root) {
		w = weak
	}
	s.report(w, write.Node, kinds.Shape(write.Node)+"\x00"+failed.Error().Type, func() Finding {
		return s.finding(cmp.Or(blame, s.commonCaller(commit, write.Node)),
			"%v ended the transaction of %v with no rollback, though %v failed with %s.", commit, write.Node, failed, failed.Error().String())
	})
}

// errorLeaving returns the span whose error left the transaction of a write before the commit, or the zero Node. blame is the call that
// decides between commit and rollback, if that is not the common caller of the write and the commit.
func (s *pass) errorLeaving(write jobEffect) (failed, blame trace.Node) {
	commit := write.tx.end
	// The exit of a with block is given the error, and a generator that manages the block has it thrown in.
	for up := s.callerOf(commit); up.Valid() && !up.Contains(write.Node); up = s.callerOf(up) {
		block := up.Parent()
		if !block.Valid() || !block.Contains(write.Node) || !block.HasError() {
			continue
		}
		isError := func(f trace.Field) bool {
			return f.Value.Kind == trace.ErrorValue && f.Value.Type == block.Error().Type
		}
		if slices.ContainsFunc(up.Args(), isError) || up.Start() < write.Start() && quotesError(block.Error(), up.Error()) {
			return block, up
		}
	}
	// The error came up to the call that commits, either out of all of the transaction's work, or on its way further up.
	left := func(n trace.Node) bool {
		up := n.Parent()
		return n.HasError() && !kinds.IsLog(n) && n.End() <= commit.Start() && up.Valid() && up.Contains(commit) &&
			(n.Contains(write.tx.work) && n.Contains(write.Node) || quotesError(up.Error(), n.Error()))
	}
	failed = trace.Find(write.Ancestors(), left)
	if !failed.Valid() {
		failed = trace.Find(s.tree.Between(write.Order(), commit.Order()), left)
	}
	if failed.Valid() && failed.Attribute(trace.Under).Kind != trace.Absent && failed.Contains(write.tx.work) {
		return failed, failed
	}
	return failed, trace.Node{}
}
