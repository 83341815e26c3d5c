package sql

import (
	"database/sql/driver"
	"reflect"
	"strconv"
)

// rlBindName returns a bind value's name, or else its position.
func rlBindName(bind driver.NamedValue) string {
	if bind.Name == "" {
		return strconv.Itoa(bind.Ordinal)
	}
	return bind.Name
}

// sendBinds sends all the bind values, uncut, as the arguments part of the statement's payload.
func (s *rlStatement) sendBinds(binds []driver.NamedValue) {
	part := rlPart{span: s.span, part: rlPartArguments}
	for _, bind := range binds {
		part.nested(rlBindName(bind), bind.Value, 0)
	}
	part.end(true)
}

// sendDerived sends the bind values once the driver has had them: as pgx encoded them, or else as the driver got them.
func (s *rlStatement) sendDerived() {
	rlSetLocal(rlLocalEncoded, s.outerEncoded)
	if len(s.encoded) > 0 {
		rlSendBinds(s.span, s.encoded[0].Values)
	} else {
		s.sendBinds(s.derived)
	}
	s.derived, s.encoded = nil, nil
}

// startUnbound begins the span of a statement that failed before the driver got its bind values, with the arguments that the program
// passed.
func (s *rlStatement) startUnbound() {
	var check rlBindCheck
	args := s.args
	for _, arg := range args {
		check.add(arg)
	}
	s.start(args)
	if check.isCut() {
		rlSendBinds(s.span, args)
	}
}

// nested sends a value that a driver takes as it is. A pointer is followed, and a list is sent as its length and its items. A Valuer
// is unreadable, since only the driver has seen its result.
func (p *rlPart) nested(name string, value any, depth int) {
	const maxDepth = 8
	v := reflect.ValueOf(value)
	_, isValuer := value.(driver.Valuer)
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && v.IsNil():
		p.bind(name, nil)
	case isValuer || depth > maxDepth:
		p.end(false)
	case kind == reflect.Pointer:
		p.nested(name, v.Elem().Interface(), depth+1)
	case kind == reflect.Array, kind == reflect.Slice && !v.IsNil() && v.Type().Elem().Kind() != reflect.Uint8:
		p.send(rlPieceEndsValue, rlKindSymbol, name, "list of "+strconv.Itoa(v.Len()))
		for i := 0; i < v.Len() && !p.ended; i++ {
			p.nested(name, v.Index(i).Interface(), depth+1)
		}
	default:
		p.bind(name, value)
	}
}
