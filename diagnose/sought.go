package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A sought is the value that a trail follows. It matches the value in any of its forms, such as 250.00, 250 and "250".
type sought struct {
	// text is the value's canonical text. It is empty for a null, an empty text and an empty container.
	text string
	// length, if above zero, makes the value any list with that many items.
	length int
	// isEmptyContainer says that the value is an empty list or map, which Go may have as nil. No empty text matches it.
	isEmptyContainer bool
	// names has the names under which the value has been seen or is expected, as [NameKey] gives them.
	names []string
	// inSymptom says that the value is from the user's symptom, and not from the failure.
	inSymptom bool
}

var (
	decimal        = regexp.MustCompile(`^-?\d+\.\d+$`)
	enumConstant   = regexp.MustCompile(`^[\w$]+\.(\w+)$`)
	accessorPrefix = regexp.MustCompile(`^(get|is|set|Get|Set)([A-Z_])`)
)

// canonical returns the text that the forms of one scalar have in common.
func canonical(v trace.Value) string {
	switch {
	case v.Kind == trace.Null:
		return ""
	case v.Kind == trace.Bool:
		return strings.ToLower(v.Text)
	case v.Kind == trace.Secret:
		return v.String()
	case v.Kind == trace.Symbol:
		return enumConstant.ReplaceAllString(v.Text, "$1")
	case len(v.Text) >= len("1000000000") && len(v.Text) < 48 && '1' <= v.Text[0] && v.Text[0] <= '2' && instantOf(v) != "":
		return instantOf(v)
	case len(v.Text) < 32 && strings.HasSuffix(v.Text, "0") && decimal.MatchString(v.Text):
		return strings.TrimSuffix(strings.TrimRight(v.Text, "0"), ".")
	}
	return v.Text
}

var timestamp = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?(?:\[(.*)\])?$`)

// zoneOffset matches the offset in a zone's name, as in "GMT +1:00" and "UTC-05:30".
var zoneOffset = regexp.MustCompile(`([+-])(\d\d?):(\d\d)$`)

// offsetOf returns the offset from UTC that a zone's name has in it, in the form of RFC 3339, or "".
func offsetOf(zone string) string {
	match := zoneOffset.FindStringSubmatch(zone)
	if match == nil {
		return ""
	}
	return fmt.Sprintf("%s%02s:%s", match[1], match[2], match[3])
}

// instantOf returns the UTC time, to the second, that a value stands for as a text or as seconds, milliseconds or microseconds since
// 1970. For any other value it returns "". A time without an offset is taken as it stands.
func instantOf(v trace.Value) string {
	const secondsDigits = 10
	if match := timestamp.FindStringSubmatch(v.Text); match != nil {
		if t, err := time.Parse(time.RFC3339, match[1]+"T"+match[2]+cmp.Or(match[3], offsetOf(match[4]), "Z")); err == nil {
			return t.UTC().Format(time.RFC3339)
		}
	}
	digits := strings.TrimLeft(v.Text, "0")
	extra := len(digits) - secondsDigits
	if (extra == 0 || extra == 3 || extra == 6) && digits[0] == '1' && strings.Trim(digits, "0123456789") == "" {
		seconds, _ := strconv.ParseInt(digits[:secondsDigits], 10, 64)
		return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
	}
	return ""
}

// hint returns a substring that every form of the value has, by which spans can be skipped without decoding their values. It returns "" if
// there is none.
func (s sought) hint() string {
	const longest = 24
	if !s.isDistinctive() || timestamp.MatchString(s.text) || strings.HasPrefix(s.text, "<secret") {
		return ""
	}
	return s.text[:min(len(s.text), longest)]
}

// NameKey returns what the names userId, user_id, _user_id and getUserId have in common.
func NameKey(name string) string {
	name = accessorPrefix.ReplaceAllString(strings.Trim(name, `"'`), "$2")
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// namesAgree reports whether two name keys may stand for one thing, as "id" and "orderid" do.
func namesAgree(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a != "" && (a == b || len(a) >= 2 && strings.HasSuffix(b, a) || len(a) >= 4 && strings.Contains(b, a) || abbreviates(a, b))
}

// abbreviates reports whether a name key is a longer one with letters left out, as a column's "procinstid" is of "processinstanceid".
func abbreviates(short, long string) bool {
	const shortest = 7
	if len(short) < shortest || 2*len(short) < len(long) || short[:3] != long[:3] {
		return false
	}
	matched := 0
	for i := range len(long) {
		if matched < len(short) && long[i] == short[matched] {
			matched++
		}
	}
	return matched == len(short)
}

// genericNames say nothing of what a value is for.
var genericNames = strings.Fields("value values result arg args params param data obj object item items list name key id type s v x e")

// soughtAt returns the value of an occurrence as one to follow.
func soughtAt(o Occurrence) sought {
	s := sought{text: cmp.Or(o.Part, canonical(o.Value))}
	if isContainer(o.Value) {
		s = sought{length: lengthOf(o.Value)}
	}
	return s.seenAt(o)
}

// seenAt returns a copy of the value that also knows the name which the value has at an occurrence.
func (s sought) seenAt(o Occurrence) sought {
	const mostNames = 3
	if key := keyOf(o); key != "" && !o.Inside && !slices.Contains(s.names, key) {
		s.names = append([]string{key}, s.names[:min(len(s.names), mostNames-1)]...)
	}
	return s
}

// keyOf returns the key of an occurrence's name. A bare result goes by the name of its function.
func keyOf(o Occurrence) string {
	if o.Name == "" && o.Direction == CameOut && o.Span.Kind() == trace.Call {
		name := o.Span.Name()
		return NameKey(name[strings.LastIndexByte(name, '.')+1:])
	}
	return NameKey(o.Name)
}

// isDistinctive reports whether the value is unlikely to turn up by chance in nearby spans, whatever it is called there.
func (s sought) isDistinctive() bool {
	isRound := len(s.text) == 3 && strings.HasSuffix(s.text, "00")
	return len(s.text) >= 3 && !isRound && !s.isUbiquitous()
}

// isUbiquitous reports whether nearly any span has the value somewhere.
func (s sought) isUbiquitous() bool {
	return s.length == 0 && slices.Contains([]string{"", "true", "false", "0", "1", "-1", "0001-01-01T00:00:00Z"}, s.text) || s.length == 1
}

// A likeness says how surely an occurrence is of the value that is sought.
type likeness int

const (
	unlike likeness = iota
	// likeByPlace is a common value under another name, but a whole argument or result.
	likeByPlace
	// likeInside is a distinctive value within a longer text.
	likeInside
	// likeByName is a common value under one of its names.
	likeByName
	// likeWhole is a distinctive value, and likeWholeAndNamed one that has one of its names too.
	likeWhole
	likeWholeAndNamed
)

// equals reports whether a value is the one that is sought, wherever it stands.
func (s sought) equals(v trace.Value) bool {
	const longEnoughStart = 24
	switch {
	case s.length > 0:
		return v.Kind == trace.List && lengthOf(v) == s.length
	case isContainer(v):
		return s.text == "" && (v.Kind == trace.List || v.Kind == trace.Map) && len(v.Items) == 0 && v.More == 0
	case s.isEmptyContainer:
		return v.Kind == trace.Null && v.Text == "nil"
	case v.Kind == trace.Opaque || v.Kind == trace.Elided || v.Kind == trace.Unreadable:
		return false
	case v.More != 0:
		return len(v.Text) >= longEnoughStart && strings.HasPrefix(s.text, v.Text)
	}
	return canonical(v) == s.text
}

// bestIn returns the best match for the value in a span, and how sure that match is. It searches the span's inputs if given is set, and
// otherwise its outputs.
func (s sought) bestIn(n trace.Node, given bool) (best Occurrence, how likeness) {
	isDistinctive := s.isDistinctive()
	if hint := s.hint(); hint != "" && n.Kind() == trace.Call && !n.HasError() && !n.MayMention(hint) {
		return best, unlike
	}
	walk := valueWalk{withPayloads: true, visit: func(w *valueWalk, v trace.Value) {
		whole := s.equals(v)
		if !whole && (how >= likeInside || !isDistinctive || !isTextual(v) || !hasToken(v.Text, s.text)) {
			return
		}
		if w.isAbsentError(v) || w.direction == WasStored && w.wasThere(v) {
			return
		}
		o, like := w.occurrence(v), unlike
		key := keyOf(o)
		isNamed := slices.ContainsFunc(s.names, func(name string) bool {
			return name == key || namesAgree(name, key) && !slices.Contains(genericNames, name) && !slices.Contains(genericNames, key)
		})
		isNamed = isNamed || !isDistinctive && w.hasSibling(s.names[:min(len(s.names), 1)])
		o.Inside = !whole
		switch {
		case o.Inside:
			like, o.Part = likeInside, s.text
		case isDistinctive && isNamed:
			like = likeWholeAndNamed
		case isDistinctive:
			like = likeWhole
		case isNamed:
			like = likeByName
		case s.isEmptyContainer && v.Kind == trace.List && o.Direction == CameOut && o.ListLength == 0,
			o.IsBare, kinds.IsCommand(n) && !given && isComputedColumn(n, o.Name):
			like = likeByPlace
		}
		// A row may have the value in several columns with similar names.
		isSameName := len(s.names) > 0 && key == s.names[0] && keyOf(best) != key
		if like > how || like == how && like > unlike && isSameName {
			best, how = o, like
		}
	}}
	if given {
		walk.inputs(n)
	} else {
		walk.outputs(n)
	}
	return best, how
}
