package diagnose

import (
	"regexp"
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
// have the same statement or route, the same outcome, and the same values apart from ids and times.
func (e *Engine) EffectsOf(d *Diagnosis) (effects EffectList, err error) {
	own := e.effectsIn(d.Tree)
	if own == nil {
		return effects, nil
	}
	_, similar, err := e.similarTo(d.Subject)
	if err != nil {
		return effects, err
	}
	usual, compared := map[string]bool{}, 0
	for _, m := range similar {
		if m.scenario == nil || m.scenario == d.Subject || m.kept > maxPassingSpans {
			continue
		}
		tree, err := e.passingTree(m.scenario)
		if err != nil {
			return effects, err
		}
		for _, n := range e.effectsIn(tree) {
			usual[fingerprintOf(n)] = true
		}
		if compared++; compared == maxEffectPeers {
			break
		}
	}
	for _, n := range own {
		switch {
		case d.Failure.Time != 0 && n.Start() > d.Failure.Time:
		case usual[fingerprintOf(n)]:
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
	for n := range tree.All() {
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
	return effects[max(len(effects)-maxEffects, 0):]
}

// isTestsOwnRequest reports whether a request is one by which a test drives a recorded server, perhaps through a client library.
func isTestsOwnRequest(n trace.Node) bool {
	if !kinds.IsOutgoing(n) || trace.Find(n.Ancestors(), kinds.IsIncoming).Valid() {
		return false
	}
	return !n.Parent().Valid() || kinds.IsIncoming(n.FirstChild()) && trace.Find(n.Subtree(), kinds.IsCommand).Valid()
}

var (
	idName    = regexp.MustCompile(`(?i)(^|_)(id|uuid|time|at|date|rev|version|hash|token)_?$|[a-z]Id$|time_?$`)
	generated = regexp.MustCompile(`\d{9,}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{24,}|` +
		`\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+|(127\.0\.0\.1|localhost):\d+`)
)

// fingerprintOf returns a text that is the same for two effects which are alike.
func fingerprintOf(n trace.Node) string {
	var text strings.Builder
	text.WriteString(kinds.Shape(n) + outcomeOf(n).Brief(0))
	values := sentValues(n)
	if kinds.Of(n).Operands != nil {
		operands := kinds.Operands(n)
		values.Items = append(operands.Values, operands.Conditions...)
	}
	for f := range values.All() {
		if f.Value.Kind != trace.Time && f.Value.Kind != trace.Secret && !idName.MatchString(f.Name) {
			text.WriteString(" " + f.Name + "=" + f.Value.Text)
		}
	}
	if len(values.Items) == 0 {
		text.WriteString(n.Name())
	}
	return generated.ReplaceAllString(text.String(), "")
}
