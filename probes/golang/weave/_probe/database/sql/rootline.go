package sql

import (
	"database/sql/driver"
	"io"
	"unsafe"
)

// An rlStatement is a statement that is running. Its span begins once the driver's bind values are known, or else at its end.
type rlStatement struct {
	text        string
	args        []any
	transaction int
	span        unsafe.Pointer
	outer       any

	// derived has the bind values while the driver works out some of them itself. If that is pgx, its results go to encoded.
	derived      []driver.NamedValue
	encoded      []rlEncoded
	outerEncoded any

	// columns and rows describe a query's result.
	columns []string
	rows    int
}

// rlBegin makes a statement the goroutine's running statement as its method begins, and starts no span yet. It returns nil while nothing
// is recorded. The last argument is a *Tx, or any other source of connections.
func rlBegin(text string, args []any, transaction any) *rlStatement {
	if !rlWantsEffects() {
		return nil
	}
	s := &rlStatement{text: text, args: args, outer: rlLocal(rlLocalStatement)}
	if tx, _ := transaction.(*Tx); tx != nil {
		s.transaction = tx.rootline
	}
	rlSetLocal(rlLocalStatement, s)
	return s
}

// rlBound begins the running statement's span with the bind values as the driver gets them, after any Valuer has run.
func rlBound(binds *[]driver.NamedValue, err *error) {
	if s, _ := rlLocal(rlLocalStatement).(*rlStatement); s != nil && s.span == nil && *err == nil {
		var check rlBindCheck
		named := make([]rlNamedValue, len(*binds))
		for i, bind := range *binds {
			check.add(bind.Value)
			named[i] = rlNamedValue{rlBindName(bind), bind.Value}
		}
		s.start(named)
		if check.derived {
			s.derived, s.outerEncoded = append(s.derived, *binds...), rlLocal(rlLocalEncoded)
			rlSetLocal(rlLocalEncoded, &s.encoded)
		} else if check.isCut() {
			s.sendBinds(*binds)
		}
	}
}

// start begins the statement's span, unless it has begun.
func (s *rlStatement) start(binds any) *rlStatement {
	if s != nil && s.span == nil {
		s.span, s.args = rlSendSQL(rlRecordEffect, rlNew, rlHere, rlLine, "sql", s.text, "", binds), nil
		if len(s.text) > rlLongestText {
			rlSendStatement(s.span, s.text)
		}
	}
	return s
}

// left restores the goroutine's outer statement as the method that began this statement returns or panics, and sends what is still
// unsent. It ends the span after a panic, and reports whether the span is still to be ended.
func (s *rlStatement) left(returned bool) bool {
	if s == nil {
		return false
	}
	rlSetLocal(rlLocalStatement, s.outer)
	if s.span == nil {
		s.startUnbound()
	} else if s.derived != nil {
		s.sendDerived()
	}
	if !returned && rlFinishUnwound(s.span, 0) {
		rlHold(s.span, false)
		return false
	}
	return true
}

// executed ends the span of ExecContext, with the count of changed rows or the error.
func (s *rlStatement) executed(result *Result, err *error) {
	if !s.left(*result != nil || *err != nil) {
		return
	}
	var changed any
	if *err == nil {
		changed = rlValueWithRule{"rows changed " + s.text[:min(len(s.text), 64)], *result}
	}
	rlFinishSQL(s.span, s.transaction, changed, *err)
}

// prepared records a PrepareContext only if it failed. Otherwise the statement shows when it is run.
func (s *rlStatement) prepared(err *error) {
	if s != nil && *err == nil {
		rlSetLocal(rlLocalStatement, s.outer)
	} else {
		s.ended(err)
	}
}

// ended ends the span of a statement that has no result, with its error if any.
func (s *rlStatement) ended(err *error) {
	if s.left(true) {
		rlFinishSQL(s.span, s.transaction, nil, *err)
	}
}

// queried hands the statement to the rows that QueryContext returns, or ends its span if there are none. The span stays open until the
// rows are closed, which their context may have done already.
func (s *rlStatement) queried(rows **Rows, err *error) {
	if !s.left(*rows != nil || *err != nil) {
		return
	}
	rs := *rows
	if rs == nil {
		rlFinishSQL(s.span, s.transaction, nil, *err)
		return
	}
	rs.closemu.Lock()
	rs.rootline = s
	if rs.closed {
		s.closed(rs.lasterr, nil)
	}
	rs.closemu.Unlock()
}

// named notes the names of a query's columns, and returns them.
func (s *rlStatement) named(columns []string) []string {
	if s != nil {
		s.columns = columns
	}
	return columns
}

// fetched counts a row, and sends its values if it is among the first.
func (s *rlStatement) fetched(row []driver.Value, err error) {
	if s == nil || err != nil {
		return
	}
	s.rows++
	if s.rows <= rlQueryRows {
		rlSendSQL(rlRecordRows, s.span, 1, s.columns, [][]driver.Value{row})
	} else {
		rlSendSQL(rlRecordRows, s.span, 1, nil, nil)
	}
}

// closed ends a query's span as its rows are closed. The span's error is last, the rows' own, or else the cause of the closing. EOF is no
// error.
func (s *rlStatement) closed(last, cause error) {
	if s == nil {
		return
	}
	if last == nil {
		last = cause
	} else if last == io.EOF {
		last = nil
	}
	rlSendSQL(rlRecordRows, s.span, 0, nil, nil)
	rlFinishSQL(s.span, s.transaction, nil, last)
}

// rlBeginTransaction begins the span of a BEGIN statement, with a new transaction number.
func rlBeginTransaction() *rlStatement {
	s := rlBegin("BEGIN", nil, nil).start(nil)
	if s != nil {
		s.transaction = rlNextTransaction()
	}
	return s
}

// began stores the transaction's number in the Tx that BeginTx returns, and ends the span of BEGIN.
func (s *rlStatement) began(tx **Tx, err *error) {
	if s != nil && *tx != nil {
		(*tx).rootline = s.transaction
	}
	s.ended(err)
}

// rlEndTransaction begins the span of a COMMIT or a ROLLBACK. It returns nil for a deferred rollback after the commit, which reaches no
// database.
func rlEndTransaction(tx *Tx, text string) *rlStatement {
	if text == "ROLLBACK" && tx.done.Load() {
		return nil
	}
	return rlBegin(text, nil, tx).start(nil)
}
