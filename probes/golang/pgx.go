package golang

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// This file decodes the values that both routes read from pgx.

// pgxBinds turns the arguments of a pgx statement into bind values, named by position or by their NamedArgs. It leaves out the options
// that may come before them.
func pgxBinds(args trace.Value) (binds []trace.Field) {
	items := args.Items
	for len(items) > 0 && strings.HasPrefix(items[0].Value.Type, "pgx.Query") {
		items = items[1:]
	}
	if len(items) == 1 && strings.HasSuffix(items[0].Value.Type, "NamedArgs") {
		for _, named := range items[0].Value.Items {
			name, _ := strconv.Unquote(named.Name)
			binds = append(binds, trace.Field{Name: name, Value: sqlValue(named.Value)})
		}
		return markCutBinds(binds, items[0].Value)
	}
	for i, item := range items {
		binds = append(binds, trace.Field{Name: strconv.Itoa(i + 1), Value: sqlValue(item.Value)})
	}
	return markCutBinds(binds, args)
}

// pgxCount returns the count at the end of a command tag, if it has one.
func pgxCount(tag string) trace.Value {
	count, err := strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64)
	if err != nil {
		return trace.Value{}
	}
	return trace.Int(count)
}

// pgTypes has maps of types, each of which is for one goroutine at a time.
var pgTypes = sync.Pool{New: func() any { return pgtype.NewMap() }}

// pgxRow decodes a row as the server sent it, given the descriptions of its fields.
func pgxRow(fields, values trace.Value) trace.Value {
	types := pgTypes.Get().(*pgtype.Map)
	defer pgTypes.Put(types)
	count := min(len(fields.Items), len(values.Items))
	row := trace.Value{Kind: trace.Record, More: len(values.Items) + values.More - count}
	for i, field := range fields.Items[:count] {
		oid, format := uint32(field.Value.At("DataTypeOID").Int()), int16(field.Value.At("Format").Int())
		row.Items = append(row.Items, trace.Field{Name: field.Value.At("Name").Text, Value: pgValue(types, oid, format, values.Items[i].Value)})
	}
	return row
}

// pgValue decodes one column from PostgreSQL's wire format. It returns the raw value if the type is unknown or decoding fails.
func pgValue(types *pgtype.Map, oid uint32, format int16, raw trace.Value) (v trace.Value) {
	known, isKnown := types.TypeForOID(oid)
	switch {
	case raw.Kind != trace.Bytes:
		return sqlValue(raw)
	case format == pgtype.TextFormatCode && (!isKnown || raw.More > 0):
		return trace.Value{Kind: trace.String, Text: raw.Text, More: raw.More}
	case !isKnown || raw.More > 0:
		return raw
	}
	// The bytes are the program's, and may be anything.
	defer func() {
		if recover() != nil {
			v = raw
		}
	}()
	decoded, err := known.Codec.DecodeDatabaseSQLValue(types, oid, format, []byte(raw.Text))
	if _, stillBinary := decoded.([]byte); stillBinary && strings.HasPrefix(known.Name, "_") {
		decoded, err = pgText(types, known, format, raw.Text)
	}
	if err != nil {
		return raw
	}
	return driverValue(decoded, oid == pgtype.NumericOID)
}

// pgText formats a value as the server would in its text format.
func pgText(types *pgtype.Map, known *pgtype.Type, format int16, raw string) (string, error) {
	decoded, err := known.Codec.DecodeValue(types, known.OID, format, []byte(raw))
	if err != nil {
		return "", err
	}
	text, err := types.Encode(known.OID, pgtype.TextFormatCode, decoded, nil)
	return string(text), err
}

// driverValue converts a database/sql driver value into a trace value. isNumber says that a string holds a decimal number.
func driverValue(decoded any, isNumber bool) trace.Value {
	switch v := decoded.(type) {
	case int64:
		return trace.Int(v)
	case float64:
		return trace.Value{Kind: trace.Number, Text: strconv.FormatFloat(v, 'f', -1, 64)}
	case bool:
		return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(v)}
	case time.Time:
		return trace.Value{Kind: trace.Time, Text: v.UTC().Format(time.RFC3339Nano)}
	case []byte:
		return trace.Value{Kind: trace.Bytes, Text: string(v)}
	case string:
		if isNumber {
			return trace.Value{Kind: trace.Number, Text: v}
		}
		return trace.Text(v)
	}
	return govalue.Unreadable("a type of PostgreSQL's")
}
