package slog

// rlLogged takes the record of a line that is enabled, whatever the handler is.
func rlLogged(r *Record) {
	if !rlWantsEffects() {
		return
	}
	var attributes []rlNamedValue
	for _, attribute := range append(r.front[:r.nFront:r.nFront], r.back...) {
		attributes = append(attributes, rlNamedValue{attribute.Key, attribute.Value})
	}
	rlSend(rlRecordLog, rlHere, rlLine, r.Level.String(), r.Message, attributes, nil)
}
