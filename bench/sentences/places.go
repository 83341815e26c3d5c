package sentences

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A side says whether a value is a span's input, its output, or a change that it made to an argument.
type side int

const (
	input side = iota
	output
	// change is the new state of an argument.
	change
)

// A place is where a span has one value.
type place struct {
	span trace.Node
	side side
	// path is such as order.Lines[0].SKU, and name is the innermost field, argument or column on it.
	path, name string
	value      trace.Value
	// list counts the items of the innermost list around the value. isWhole says that the value is all of an argument or of one result.
	list    int
	isWhole bool
}

// moment returns when the span had the value.
func (p place) moment() time.Duration {
	if p.side == input {
		return p.span.Start()
	}
	return max(p.span.Start(), p.span.End())
}

// placesIn lists every value on some sides of a span, with all its parts.
func placesIn(n trace.Node, sides ...side) (places []place) {
	var columns map[string]string
	if kinds.Of(n).Operands != nil {
		columns = kinds.Operands(n).Names
	}
	var add func(p place)
	add = func(p place) {
		if p.value.Kind == trace.Absent {
			return
		}
		if column := columns[strings.TrimPrefix(p.name, kinds.Of(n).Display.ArgumentPrefix)]; column != "" && p.side == input {
			p.name = column
		}
		places = append(places, p)
		for i, item := range p.value.Items {
			part := p
			part.path, part.value = pathTo(p.path, item.Name, i), item.Value
			part.isWhole = p.isWhole && p.value.Kind == trace.Tuple
			if item.Name != "" {
				part.name = strings.Trim(item.Name, `"'`)
			}
			if p.value.Kind == trace.List {
				part.list = length(p.value)
			}
			add(part)
		}
	}
	for _, one := range sides {
		for _, root := range rootsOf(n, one) {
			root.span, root.side, root.isWhole = n, one, true
			add(root)
		}
	}
	return places
}

// rootsOf returns the outermost values on one side of a span.
func rootsOf(n trace.Node, which side) (roots []place) {
	kind := kinds.Of(n)
	add := func(name string, v trace.Value) { roots = append(roots, place{path: name, name: name, value: v}) }
	switch which {
	case input:
		for _, arg := range n.Args() {
			add(kind.Display.ArgumentPrefix+arg.Name, arg.Value)
		}
		if n.Kind() != trace.Call {
			_, afterOperation, _ := strings.Cut(n.Name(), " ")
			add(kind.Display.Subject, trace.Text(n.Name()))
			add(kind.Display.Subject, trace.Text(afterOperation))
			add(trace.Target, n.Attribute(trace.Target))
			add(trace.Key, n.Attribute(trace.Key))
			add(trace.Body, n.Content(trace.RequestBodyPart).Value)
			add("batch", n.Content(trace.ArgumentsPart).Value)
		}
	case output:
		if kind.HasRows && n.ResultKind() == trace.List {
			add("rows", n.Result())
		} else {
			add(kind.Display.Result, n.Result())
		}
		if n.Kind() != trace.Call {
			add("response", n.Attribute(trace.ResponseBody))
			add("response", n.Content(trace.ResponseBodyPart).Value)
		}
		if err := n.Error(); err != nil {
			add("error", trace.Value{Kind: trace.ErrorValue, Type: err.Type, Text: err.Message})
		}
	case change:
		for _, changed := range n.Changed() {
			add(changed.Name, changed.Value)
		}
	}
	return roots
}

// is reports whether shown, a value as a report prints it, is the whole value at the place.
func (p place) is(shown string) bool {
	return value(p.value).matches(shown) || p.value.Kind == trace.List && shown == "a list of "+strconv.Itoa(length(p.value))
}

// has reports whether shown, a value as a report prints it, is the value at the place or a part of its text.
func (p place) has(shown string) bool {
	return p.is(shown) || strings.HasPrefix(shown, `"`) && hasPart(p.value.Text, bare(shown), shown)
}

// hasPart reports whether a text has a part that does not run on into a longer word. The end of a part that is shown cut may run on.
func hasPart(text, part, shown string) bool {
	if part == "" {
		return text == "" || cutEnd.MatchString(shown)
	}
	first, _ := utf8.DecodeRuneInString(part)
	last, _ := utf8.DecodeLastRuneInString(part)
	for from := 0; ; from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(part):])
		startsWord := !unicode.IsLetter(before) || !unicode.IsLetter(first)
		if startsWord && (!unicode.IsLetter(last) || !unicode.IsLetter(after) || cutEnd.MatchString(shown)) {
			return true
		}
	}
}

var cutEnd = regexp.MustCompile(`\\?(\\[ux][0-9a-f]*)?` + trace.Ellipsis + `(\+\d*)?$`)

// bare returns a shown value without its quotes, its escapes and its mark of a cut.
func bare(shown string) string {
	start := cutEnd.ReplaceAllString(shown, "")
	for _, quoted := range []string{start, start + `"`} {
		if text, err := strconv.Unquote(quoted); err == nil {
			return text
		}
	}
	return start
}

var (
	emptyWords = []string{"null", "nil", "None", "NULL", "[]", "{}", `""`, "''"}
	numeral    = regexp.MustCompile(`-?\d+(\.\d+)?`)
	enumMember = regexp.MustCompile(`^[\w$]+\.([A-Za-z_]\w*)$`)
	emptyToken = regexp.MustCompile(`(?im)\b(null|nil|none|empty)\b|\[\]|\{\}|\(\)|""|''|<>|\bgot ?(,|$)`)
	// inNamedZone matches a time whose zone has its offset in its name.
	inNamedZone = regexp.MustCompile(`^([\dT:.-]+)\[\D*([+-])(\d\d?):(\d\d)\]$`)
	instant     = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)
)

// isEmpty reports whether a shown value is a null, an empty text or an empty container. Languages print a nil list as any of those.
func isEmpty(shown string) bool {
	return slices.Contains(emptyWords, shown) || strings.HasSuffix(shown, "[]") || strings.HasSuffix(shown, "{}")
}

// isDistinctive reports whether a shown value is too unusual to be in another span by chance.
func isDistinctive(shown string) bool {
	text := strings.ToLower(bare(shown))
	return len(text) > 3 && text != "true" && text != "false" && !isEmpty(shown) && !strings.HasPrefix(shown, "a list of ") &&
		!strings.HasSuffix(shown, trace.Ellipsis)
}

// mentions reports whether a text has a shown value in any of its forms, as 250.00 is a form of 250.
func mentions(text, shown string) bool {
	if isEmpty(shown) {
		return emptyToken.MatchString(text)
	}
	sought := bare(strings.TrimPrefix(shown, "a list of "))
	if amount, err := strconv.ParseFloat(sought, 64); err == nil {
		return slices.ContainsFunc(numeral.FindAllString(text, -1), func(digits string) bool {
			other, _ := strconv.ParseFloat(digits, 64)
			return other == amount || other == -amount && amount > 0
		})
	}
	moment, err := time.Parse(time.RFC3339, sought)
	if match := inNamedZone.FindStringSubmatch(sought); match != nil {
		moment, err = time.Parse(time.RFC3339, fmt.Sprintf("%s%s%02s:%s", match[1], match[2], match[3], match[4]))
	}
	if err == nil {
		return slices.ContainsFunc(instant.FindAllString(text, -1), func(written string) bool {
			other, _ := time.Parse(time.RFC3339, written)
			return other.Equal(moment)
		})
	}
	if !strings.HasPrefix(shown, `"`) {
		return strings.Contains(strings.ToLower(text), strings.ToLower(enumMember.ReplaceAllString(sought, "$1")))
	}
	return hasPart(text, sought, shown) || hasPart(text, strings.Trim(strconv.Quote(sought), `"`), shown)
}

// holds reports whether a span has a shown value on some sides, whole or within a text.
func holds(n trace.Node, shown string, sides ...side) bool {
	return slices.ContainsFunc(placesIn(n, sides...), func(p place) bool { return p.has(shown) })
}

// holdsWhole is like holds, for a whole value only.
func holdsWhole(n trace.Node, shown string, sides ...side) bool {
	return slices.ContainsFunc(placesIn(n, sides...), func(p place) bool { return p.is(shown) })
}
