package mask

import (
	"strings"

	"github.com/rootline/rootline/trace"
)

// Sensitivity says how the values in one place of a function's arguments or results are masked. A value is masked alike in all places
// of one sensitivity, for as long as the masker's [Masker.Version] stays. So a value that comes a million times is masked once.
type Sensitivity int8

// Interdependent is the sensitivity of a place whose values cannot be masked without the others of their call.
const Interdependent Sensitivity = -1

// Version is never zero, and changes whenever a value may be masked otherwise than before.
func (m *Masker) Version() uint32 { return uint32(m.known.count)<<1 | 1 }

// OfParameter returns the sensitivity of one of a function's parameters.
func (m *Masker) OfParameter(hint *Hint, name string) Sensitivity {
	if hint.Takes() {
		return Interdependent
	}
	return Sensitivity(max(m.suspectIn(hint.name, name), innocent))
}

// OfResult returns the sensitivity of one of a function's results, whose name may be empty.
func (m *Masker) OfResult(hint *Hint, name string) Sensitivity {
	if hint.Gives() {
		return Interdependent
	}
	return Sensitivity(max(m.suspectIn(hint.name, name), innocent))
}

// Separately masks a value in place, as [Masker.Arguments] would. It reports false, and leaves the value alone, if the value bears on
// how others of its call are masked, as the name of a secret and a command's flag do.
func (m *Masker) Separately(v *trace.Value, sensitivity Sensitivity) bool {
	if isText(v) && m.bearsOnOthers(v) {
		return false
	}
	isSmall := len(v.Items) == 0 && !isText(v) && len(v.Text) < shortestWithin
	if level := suspicion(sensitivity); level > innocent || !isSmall {
		m.hide(v, level)
		m.scrubValue(v)
	}
	return true
}

// bearsOnOthers reports whether a text is a flag or a secret's name, and so may make a secret of the value after it.
func (m *Masker) bearsOnOthers(text *trace.Value) bool {
	bare := trace.Text(strings.Trim(text.Text, identifierQuotes))
	return strings.HasPrefix(text.Text, "-") || couldBeName(&bare) && m.suspect(bare.Text) > innocent
}
