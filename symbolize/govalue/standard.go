package govalue

import (
	"math"
	"math/big"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// This file has the functions that the table in rules.go uses to show values.

// unsigned parses a decoded number as a uint64, or returns 0.
func unsigned(v trace.Value) uint64 {
	n, _ := strconv.ParseUint(v.Text, 10, 64)
	return n
}

// hasAllFields reports whether none of a record's own fields is missing.
func hasAllFields(v trace.Value) bool {
	return !slices.ContainsFunc(v.Items, func(f trace.Field) bool { return f.Value.Kind == trace.Elided })
}

func showDuration(v trace.Value) trace.Value {
	return symbol(time.Duration(v.Int()).String())
}

// showTime turns the private fields of a time.Time into a timestamp, in its own zone if the zone's cached offset covers it.
func showTime(v trace.Value) trace.Value {
	if v.At("ext").Kind != trace.Number {
		return elided
	}
	// With a monotonic reading, wall holds the seconds since 1885. Without, ext holds those
	// since the year 1.
	wall := unsigned(v.At("wall"))
	seconds := time.Time{}.Unix() + v.At("ext").Int()
	if wall>>63 != 0 {
		seconds = time.Date(1885, 1, 1, 0, 0, 0, 0, time.UTC).Unix() + int64(wall<<1>>31)
	}
	t := time.Unix(seconds, int64(wall&(1<<30-1))).UTC()
	if zone := v.At("loc"); zone.At("cacheStart").Int() <= seconds && seconds < zone.At("cacheEnd").Int() {
		t = t.In(time.FixedZone("", int(zone.At("cacheZone").Int())))
	}
	return timeValue(t)
}

// timeValue returns a time as a value in the form of RFC 3339.
func timeValue(t time.Time) trace.Value {
	return trace.Value{Kind: trace.Time, Text: t.Format(time.RFC3339Nano)}
}

func showBigInt(v trace.Value) trace.Value {
	digits := v.At("abs")
	if !hasAllFields(v) || digits.More > 0 {
		return elided
	}
	var words []big.Word
	for _, item := range digits.Items {
		words = append(words, big.Word(unsigned(item.Value)))
	}
	n := new(big.Int).SetBits(words)
	if v.At("neg").Text == "true" {
		n.Neg(n)
	}
	return trace.Value{Kind: trace.Number, Text: n.String()}
}

// showUnread shows the rest of a buffer, given its content and its position.
func showUnread(v trace.Value) trace.Value {
	if len(v.Items) != 2 {
		return v
	}
	content, position := v.Items[0].Value, int(max(v.Items[1].Value.Int(), 0))
	switch content.Kind {
	case trace.Null:
		return trace.Text("")
	case trace.String, trace.Bytes:
		skipped := min(position, len(content.Text))
		content.Text, content.More = content.Text[skipped:], max(content.More-(position-skipped), 0)
	}
	return content
}

// showReflected shows a reflect.Value by the name of its type alone.
func showReflected(v trace.Value) trace.Value {
	if t := v.At("typ_"); t.Kind == trace.Symbol {
		return symbol("<reflect.Value of " + t.Text + ">")
	}
	return opaque("reflect.Value")
}

// slogText overlays a slog.Value as a string: the pointer is in any, and the length in num.
var slogText = gotype.Field{Name: "text", Type: gotype.TextAt(16, 0)}

// showSlogValue turns the packed fields of a slog.Value into the value that it holds.
func showSlogValue(v trace.Value) trace.Value {
	held, bits := v.At("any"), unsigned(v.At("num"))
	switch held.Type {
	case "slog.stringptr":
		return v.At("text")
	case "slog.groupptr":
		return elided
	case "slog.timeLocation":
		return timeValue(time.Unix(0, int64(bits)).UTC())
	case "slog.Kind":
		// The numbers of slog.KindBool, KindDuration, KindFloat64 and KindInt64.
		switch held.Int() {
		case 1:
			return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(bits != 0)}
		case 2:
			return symbol(time.Duration(bits).String())
		case 3:
			return trace.Value{Kind: trace.Number, Text: decimal(math.Float64frombits(bits), 64)}
		case 4:
			return trace.Int(int64(bits))
		}
		return v.At("num")
	}
	return held
}

func showIP(v trace.Value) trace.Value {
	if v.Kind != trace.Bytes || v.More > 0 {
		return v
	}
	return symbol(net.IP(v.Text).String())
}

func showSocketAddress(v trace.Value) trace.Value {
	switch ip := v.At("IP"); ip.Kind {
	case trace.Null:
		return symbol(":" + v.At("Port").Text)
	case trace.Symbol:
		return symbol(net.JoinHostPort(ip.Text, v.At("Port").Text))
	}
	return v
}

// showURL turns the fields of a url.URL into its text, without the user and the password.
func showURL(v trace.Value) trace.Value {
	if !hasAllFields(v) {
		return v
	}
	u := url.URL{Scheme: v.At("Scheme").Text, Host: v.At("Host").Text, Path: v.At("Path").Text, RawQuery: v.At("RawQuery").Text}
	return trace.Value{Kind: trace.String, Text: u.String(), More: v.At("Path").More + v.At("RawQuery").More}
}
