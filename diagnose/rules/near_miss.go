package rules

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rootline/rootline/trace"
)

// A storedKey is a text in a column, which may be unknown, in a form that its near-equals share.
type storedKey struct{ table, column, folded string }

type stored struct {
	by   cited
	text string
}

// A miss is a text that a query looked for and did not find.
type miss struct {
	effect
	bind
}

// nearMiss finds a query that found nothing for a text, though a near-equal one was written to that table earlier, or
// was written next in its place.
func nearMiss(s *scene) {
	if s.isAlone && !slices.ContainsFunc(s.effects, func(e effect) bool { return e.sql.verb == "select" && foundNothing(e) }) {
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
		in := scope{e.job, e.sql.table}
		binds := slices.DeleteFunc(s.bindsOf(e), func(b bind) bool { return b.value.Kind != trace.String || b.value.More != 0 })
		switch {
		case e.sql.verb == "select" && succeeded(e.Node):
			missed[in] = nil
			for _, b := range binds {
				if !foundNothing(e) {
					found[hit{in, b.value.Text}] = true
				} else if b.condition && b.column != "" {
					missed[in] = append(missed[in], miss{e, b})
					if earlier, near := s.storedNear(e.sql.table, b); near {
						suspicions = append(suspicions, suspicion{miss{e, b}, earlier})
					}
				}
			}
		case e.wrote() && !s.undone(e):
			for _, m := range missed[in] {
				s.judgeReplacement(m, e, binds)
			}
			missed[in] = nil
			for _, b := range binds {
				key := storedKey{e.sql.table, b.column, fold(b.value.Text)}
				if e.sql.verb == "delete" {
					s.past.keys.forget(key)
					s.past.keys.forget(storedKey{key.table, "", key.folded})
				} else if !b.condition {
					s.past.keys.put(key, stored{s.cite(e.Node), b.value.Text})
					inserted[hit{in, b.value.Text}] = e.Node
				}
			}
		}
	}
	for _, m := range suspicions {
		in := scope{m.job, m.sql.table}
		if found[hit{in, m.earlier.text}] || inserted[hit{in, m.earlier.text}].Valid() && stem(m.value.Text) == m.earlier.text {
			continue
		}
		w, twin := weak, inserted[hit{in, m.value.Text}]
		if twin.Valid() && (sameButForCase(m.value.Text, m.earlier.text) || keyName.MatchString(m.column)) {
			w = strong
		}
		s.see(w, m.Node, shape(m.Node)+"\x00"+m.column, func() Finding {
			const text = "%v found nothing for %v, though %v had written %v."
			blame, earlier := s.maker(m.Node, m.value.Text), trace.Text(m.earlier.text)
			if !twin.Valid() {
				return s.finding(blame, text, m.Node, m.value, m.earlier.by, earlier)
			}
			return s.finding(blame, text+" Then %v wrote %v too.", m.Node, m.value, m.earlier.by, earlier, twin.ID(), m.value)
		})
	}
}

func foundNothing(e effect) bool {
	result := e.Result()
	if rows := result.Items; e.sql.counts && len(rows) == 1 && len(rows[0].Value.Items) == 1 {
		return isZero(rows[0].Value.Items[0].Value)
	}
	return result.Kind == trace.List && len(result.Items) == 0 && result.More <= 0
}

func (s *scene) storedNear(table string, b bind) (stored, bool) {
	for _, text := range []string{b.value.Text, stem(b.value.Text)} {
		for _, column := range []string{b.column, ""} {
			if earlier, known := s.past.keys.get(storedKey{table, column, fold(text)}); known {
				return earlier, near(b.value.Text, earlier.text)
			}
		}
	}
	return stored{}, false
}

// judgeReplacement looks at the write that follows a miss. Writing the very text that was missed is how a row is added.
func (s *scene) judgeReplacement(m miss, write effect, binds []bind) {
	if slices.ContainsFunc(binds, func(b bind) bool { return b.value.Text == m.value.Text }) {
		return
	}
	for _, b := range binds {
		if !b.condition && (b.column == "" || b.column == m.column) && near(m.value.Text, b.value.Text) {
			w := weak
			if b.column != "" {
				w = strong
			}
			s.see(w, m.Node, shape(m.Node)+"\x00"+shape(write.Node), func() Finding {
				return s.finding(s.fork(m.Node, write.Node), "%v found nothing for %v, and then %v wrote %v.", m.Node, m.value, write.Node, b.value)
			})
		}
	}
}

var (
	keyName = regexp.MustCompile(`(^|_)key$|idempoten`)
	suffix  = regexp.MustCompile(`(?i)([-_:#/.](retry|attempt|try)[-_:]?\d*|[-_:#/]\d{1,2})$`)
)

// stem returns a text without a last part that counts attempts.
func stem(text string) string {
	if at := suffix.FindStringIndex(text); at != nil && at[0] > 0 {
		return text[:at[0]]
	}
	return text
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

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
