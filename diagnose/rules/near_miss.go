package rules

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// A storedKey identifies a text that was written to a column, which may be unknown. The text is folded, so that near-equal texts have
// one key.
type storedKey struct{ table, column, folded string }

// A stored holds a text exactly as the program wrote it to a database or a store, with the span that wrote it.
type stored struct {
	by   spanRef
	text string
}

// A miss is a text that a query looked for and did not find.
type miss struct {
	jobEffect
	sql.Bind
}

// nearMiss finds a query that found nothing for a text, though a near-equal one was written to that table earlier, or
// was written next in its place.
func nearMiss(s *pass) {
	if s.isAlone && !slices.ContainsFunc(s.effects, func(e jobEffect) bool { return e.sql.Verb == "select" && foundNothing(e) }) {
		return
	}
	type scope struct {
		job   *job
		table string
	}
	type hit struct {
		scope
		text string
	}
	missed := map[scope][]miss{}
	found := map[hit]bool{}
	// A miss is judged once its job is over, since the job may go on to try another spelling.
	type suspicion struct {
		miss
		earlier stored
	}
	var suspicions []suspicion
	inserted := map[hit]trace.Node{}
	for _, e := range s.effects {
		in := scope{e.job, e.sql.Table}
		binds := slices.DeleteFunc(s.bindsOf(e), func(b sql.Bind) bool { return b.Value.Kind != trace.String || b.Value.More != 0 })
		switch {
		case e.sql.Verb == "select" && succeeded(e.Node):
			missed[in] = nil
			for _, b := range binds {
				if !foundNothing(e) {
					found[hit{in, b.Value.Text}] = true
				} else if b.Condition && b.Column != "" {
					missed[in] = append(missed[in], miss{e, b})
					if earlier, near := s.storedNear(e.sql.Table, b); near {
						suspicions = append(suspicions, suspicion{miss{e, b}, earlier})
					}
				}
			}
		case e.wrote() && !s.undone(e):
			for _, m := range missed[in] {
				s.checkReplacement(m, e, binds)
			}
			missed[in] = nil
			for _, b := range binds {
				key := storedKey{e.sql.Table, b.Column, fold(b.Value.Text)}
				if e.sql.Verb == "delete" {
					s.past.keys.forget(key)
					s.past.keys.forget(storedKey{key.table, "", key.folded})
				} else if !b.Condition {
					s.past.keys.put(key, stored{s.refTo(e.Node), b.Value.Text})
					inserted[hit{in, b.Value.Text}] = e.Node
				}
			}
		}
	}
	for _, m := range suspicions {
		in := scope{m.job, m.sql.Table}
		if found[hit{in, m.earlier.text}] || inserted[hit{in, m.earlier.text}].Valid() && stem(m.Value.Text) == m.earlier.text {
			continue
		}
		w, reinserted := weak, inserted[hit{in, m.Value.Text}]
		if reinserted.Valid() && (sameButForCase(m.Value.Text, m.earlier.text) || keyName.MatchString(m.Column)) {
			w = strong
		}
		s.report(w, m.Node, kinds.Shape(m.Node)+"\x00"+m.Column, func() Finding {
			const text = "%v found nothing for %v, though %v had written %v."
			blame, earlier := s.producerOf(m.Node, m.Value.Text), trace.Text(m.earlier.text)
			if !reinserted.Valid() {
				return s.finding(blame, text, m.Node, m.Value, m.earlier.by, earlier)
			}
			return s.finding(blame, text+" Then %v wrote %v too.", m.Node, m.Value, m.earlier.by, earlier, reinserted.ID(), m.Value)
		})
	}
}

// foundNothing reports whether a query gave no rows, or a count of zero.
func foundNothing(e jobEffect) bool {
	result := e.Result()
	if rows := result.Items; e.sql.Counts && len(rows) == 1 && len(rows[0].Value.Items) == 1 {
		return isZero(rows[0].Value.Items[0].Value)
	}
	return result.Kind == trace.List && len(result.Items) == 0 && result.More <= 0
}

// storedNear returns an earlier write to a table whose text is nearly that of a bind, and whether there is such a write.
func (s *pass) storedNear(table string, b sql.Bind) (stored, bool) {
	for _, text := range []string{b.Value.Text, stem(b.Value.Text)} {
		for _, column := range []string{b.Column, ""} {
			if earlier, known := s.past.keys.get(storedKey{table, column, fold(text)}); known {
				return earlier, near(b.Value.Text, earlier.text)
			}
		}
	}
	return stored{}, false
}

// checkReplacement reports a write of a near-equal text just after a miss. Writing the very text that was missed is how a row is
// added, and is not reported.
func (s *pass) checkReplacement(m miss, write jobEffect, binds []sql.Bind) {
	if slices.ContainsFunc(binds, func(b sql.Bind) bool { return b.Value.Text == m.Value.Text }) {
		return
	}
	for _, b := range binds {
		if !b.Condition && (b.Column == "" || b.Column == m.Column) && near(m.Value.Text, b.Value.Text) {
			w := weak
			if b.Column != "" {
				w = strong
			}
			s.report(w, m.Node, kinds.Shape(m.Node)+"\x00"+kinds.Shape(write.Node), func() Finding {
				return s.finding(s.commonCaller(m.Node, write.Node),
					"%v found nothing for %v, and then %v wrote %v.", m.Node, m.Value, write.Node, b.Value)
			})
		}
	}
}

var (
	keyName = regexp.MustCompile(`(^|_)key$|idempoten`)
	suffix  = regexp.MustCompile(`(?i)([-_:#/.](retry|attempt|try)[-_:]?\d*|[-_:#/]\d{1,2})$`)
)

// stem returns a text without a suffix that counts attempts, such as "-retry2" or "-2".
func stem(text string) string {
	if at := suffix.FindStringIndex(text); at != nil && at[0] > 0 {
		return text[:at[0]]
	}
	return text
}

// fold returns a text in lower case, without spaces, dashes and underscores.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// sameButForCase reports whether two texts are equal apart from case and surrounding spaces.
func sameButForCase(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// near reports whether two texts differ only in case, in spacing and dashes, or by a count at the end of one. Neighbours
// in a series, such as "A-1" and "A-2", are not near, and neither are "1-23" and "12-3".
func near(a, b string) bool {
	const shortestPunctuated = 6
	if a == b || fold(a) == "" {
		return false
	}
	return sameButForCase(a, b) || stem(a) == b || stem(b) == a ||
		fold(a) == fold(b) && len(a) != len(b) && len(fold(a)) >= shortestPunctuated
}
