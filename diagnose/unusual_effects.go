package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// EffectList has a scenario's writes and outgoing requests.
type EffectList struct {
	// Unusual has the last of those that the most similar passing scenarios do not make alike, in order.
	Unusual []trace.Node
	// Earlier counts the unusual effects before those, and Alike the effects that a passing scenario makes alike.
	Earlier, Alike int
}

const (
	// maxEffects bounds the effects that are read of one scenario, from its last, and maxUnusualEffects those that are kept.
	maxEffects, maxUnusualEffects = 2000, 40
	// maxEffectPeers bounds the passing scenarios whose effects are compared.
	maxEffectPeers = 3
)

// EffectsOf lists the writes and the outgoing requests that the program made before a diagnosis's failure. Two effects are alike if they
// have the same statement or route, the same outcome, and the same values apart from ids, times and masked secrets. An effect with a
// value that was not read is like no other. Each effect of a passing scenario accounts for only one, so that a repeat is unusual.
func (e *Engine) EffectsOf(d *Diagnosis) (effects EffectList, err error) {
	own := e.effectsIn(d.Tree)
	if own == nil {
		return effects, nil
	}
	_, similar, err := e.similarTo(d.Subject)
	if err != nil {
		return effects, err
	}
	// usual has the most times that any one passing scenario made each effect.
	usual, compared := map[string]int{}, 0
	for _, m := range similar {
		if m.scenario == nil || m.scenario == d.Subject || m.kept > maxPassingSpans {
			continue
		}
		tree, err := e.passingTree(m.scenario)
		if err != nil {
			return effects, err
		}
		made := map[string]int{}
		for _, n := range e.effectsIn(tree) {
			if fingerprint, isKnown := e.fingerprintOf(n); isKnown {
				made[fingerprint]++
				usual[fingerprint] = max(usual[fingerprint], made[fingerprint])
			}
		}
		if compared++; compared == maxEffectPeers {
			break
		}
	}
	for _, n := range own {
		fingerprint, isKnown := e.fingerprintOf(n)
		switch {
		case d.Failure.Time != 0 && n.Start() > d.Failure.Time:
		case isKnown && usual[fingerprint] > 0:
			usual[fingerprint]--
			effects.Alike++
		default:
			effects.Unusual = append(effects.Unusual, n)
		}
	}
	effects.Earlier = max(len(effects.Unusual)-maxUnusualEffects, 0)
	effects.Unusual = effects.Unusual[effects.Earlier:]
	return effects, nil
}

// effectsIn returns the last writes, rollbacks and outgoing requests in a tree, without those that test code made itself.
func (e *Engine) effectsIn(tree *trace.Tree) (effects []trace.Node) {
	for n := range tree.Backward() {
		if len(effects) == maxEffects {
			break
		}
		if n.Kind() == trace.Call || !kinds.IsOutgoing(n) && !kinds.IsCommand(n) {
			continue
		}
		up := n.Parent()
		if up.Valid() && up.Kind() == trace.Call && e.recording.Function(up.Function()).Test || isTestsOwnRequest(n) {
			continue
		}
		if kinds.IsOutgoing(n) || isWrite(n) || kinds.Describe(n).Operation == "rollback" {
			effects = append(effects, n)
		}
	}
	slices.Reverse(effects)
	return effects
}

// isTestsOwnRequest reports whether a request is one by which a test drives a recorded server, perhaps through a client library.
func isTestsOwnRequest(n trace.Node) bool {
	if !kinds.IsOutgoing(n) || trace.Find(n.Ancestors(), kinds.IsIncoming).Valid() {
		return false
	}
	return !n.Parent().Valid() || kinds.IsIncoming(n.FirstChild()) && trace.Find(n.Subtree(), kinds.IsCommand).Valid()
}

var (
	// idName matches a name whose last word stands for an id or a time, as in order_id and orderId, but not in paid or overtime.
	idName    = regexp.MustCompile(`(?i:(^|_)(id|uuid|[acm]?time|datetime|at|date|rev|version|hash|token))_?$|[a-z\d](Id|ID|Time)$`)
	generated = regexp.MustCompile(`\d{9,}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{24,}|` +
		`\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+|(127\.0\.0\.1|localhost):\d+`)
)

// fingerprintOf returns a text that is the same for two effects which are alike. It reports false if a value that counts was not read.
func (e *Engine) fingerprintOf(n trace.Node) (string, bool) {
	if e.recording.Run.NoValues || n.ResultKind() >= trace.Unreadable {
		return "", false
	}
	var text strings.Builder
	text.WriteString(kinds.Shape(n) + outcomeOf(n).Brief(0))
	values := sentValues(n)
	if kinds.Of(n).Operands != nil {
		operands := kinds.Operands(n)
		values.Items = append(operands.Values, operands.Conditions...)
	}
	for f := range values.All() {
		if f.Value.Kind == trace.Time || f.Value.Kind == trace.Secret || idName.MatchString(f.Name) {
			continue
		}
		if isUnread(f.Value) {
			return "", false
		}
		text.WriteString(" " + f.Name + "=" + f.Value.Text)
	}
	// A statement's shape lacks its literals, which it may have beside its bind values.
	if len(values.Items) == 0 || n.Kind() == trace.SQL {
		text.WriteString(n.Name())
	}
	return generated.ReplaceAllString(text.String(), ""), true
}
