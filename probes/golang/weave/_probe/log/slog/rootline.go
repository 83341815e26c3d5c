package slog

// rlLogged records a line of slog that is enabled, with its level and attributes, whatever the handler is.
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
