package sentences

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file decides which of a scenario's writes and requests a passing scenario makes too.

// wasRead reports whether all of a value was recorded.
func wasRead(v trace.Value) bool {
	for f := range v.All() {
		if isCutOrUnread(f.Value) {
			return false
		}
	}
	return true
}

func isCutOrUnread(v trace.Value) bool {
	return v.More != 0 || v.Kind == trace.Unreadable || v.Kind == trace.Opaque || v.Kind == trace.Elided
}

var (
	wordBoundary = regexp.MustCompile(`([a-z\d])([A-Z])`)
	// varyingWords end the names of values that differ from run to run, and varyingText matches such values within a text.
	varyingWords = strings.Fields("id uuid time atime ctime mtime datetime at date rev version hash token")
	varyingText  = regexp.MustCompile(`\d{9,}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{24,}|\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+|` +
		`(127\.0\.0\.1|localhost):\d+`)
)

// isIDOrTime reports whether a value may differ between two effects that are alike: an id, a time or a masked secret.
func isIDOrTime(f trace.Field) bool {
	name := strings.TrimSuffix(strings.ToLower(wordBoundary.ReplaceAllString(f.Name, "${1}_$2")), "_")
	lastWord := name[strings.LastIndexByte(name, '_')+1:]
	return slices.Contains(varyingWords, lastWord) || f.Value.Kind == trace.Time || f.Value.Kind == trace.Secret
}

// likenessKey returns a text that two effects share if they have the same statement or route, outcome and values, apart from ids and
// times. It returns "" for an effect with a value that was not read.
func likenessKey(n trace.Node) string {
	key := kinds.Shape(n) + " " + n.Result().Brief(0)
	if n.HasError() {
		key = kinds.Shape(n) + " " + n.Error().String()
	}
	if n.Kind() == trace.SQL {
		key += " " + n.Name()
	}
	operands := kinds.Operands(n)
	values := slices.DeleteFunc(slices.Concat(operands.Values, operands.Conditions), func(f trace.Field) bool {
		return f.Name == trace.Headers && kinds.Of(n).HasStatus
	})
	for f := range (trace.Value{Items: values}).All() {
		if isIDOrTime(f) {
			continue
		}
		if isCutOrUnread(f.Value) {
			return ""
		}
		key += " " + f.Name + "=" + f.Value.Text
	}
	return varyingText.ReplaceAllString(key, "")
}

// countEffects counts, by their likeness keys, the effects in a tree for which counts is true and which test code did not make itself.
func (c *Checker) countEffects(tree *trace.Tree, counts func(trace.Node) bool) map[string]int {
	made := map[string]int{}
	for n := range tree.All() {
		if counts(n) && (!n.Parent().Valid() || !c.isTestCode(n.Parent())) {
			made[likenessKey(n)]++
		}
	}
	delete(made, "")
	return made
}

// countAlikeEffects returns how many of the scenario's writes and requests passing scenarios make too. An effect that is made twice counts
// twice only if one passing scenario makes it twice. It reads no more scenarios once the count has reached enough.
func (s *section) countAlikeEffects(enough int) (alike int) {
	own, matched := s.countEffects(s.tree, s.isWriteOrRequest), map[string]int{}
	for _, other := range slices.Concat(s.recording.Scenarios, s.recording.Samples) {
		if alike >= enough || s.readErr != nil || !s.isPassingPeer(other) {
			continue
		}
		if s.effectCounts[other.ID] == nil {
			// The tree is not kept, since a suite's trees together can be large.
			tree, err := s.recording.Tree(other.ID)
			if err != nil {
				s.readErr = err
				break
			}
			s.effectCounts[other.ID] = s.countEffects(tree, mayChangeSomething)
		}
		for key, times := range own {
			more := max(min(times, s.effectCounts[other.ID][key])-matched[key], 0)
			alike, matched[key] = alike+more, matched[key]+more
		}
	}
	return alike
}
