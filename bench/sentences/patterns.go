package sentences

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A pattern is a parser that accepts every true way to write some recorded fact. It returns the rest of a text after each prefix that it
// accepts, and nil if there is none. Recorded text can hold any punctuation, so a line is matched against the facts, and not split.
type pattern func(text string) (rests []string)

// matches reports whether the pattern accepts a whole text.
func (p pattern) matches(text string) bool { return slices.Contains(p(text), "") }

// literal matches exactly the given words.
func literal(words string) pattern {
	return func(text string) []string {
		if rest, found := strings.CutPrefix(text, words); found {
			return []string{rest}
		}
		return nil
	}
}

// clipped matches a text, or any start of it that is followed by an ellipsis.
func clipped(whole string) pattern {
	// A recorded text can have an ellipsis of its own near the cut.
	const overlap = 8
	return func(text string) (rests []string) {
		common := 0
		for common < min(len(text), len(whole)) && text[common] == whole[common] {
			common++
		}
		if common == len(whole) {
			rests = append(rests, text[common:])
		}
		// A line has no space at its end.
		if text == strings.TrimRight(whole, " ") && text != whole {
			rests = append(rests, "")
		}
		for cut := max(common-overlap, 0); cut <= common; cut++ {
			rests = append(rests, literal(trace.Ellipsis)(text[cut:])...)
		}
		return rests
	}
}

// words matches a recorded text on one line, clipped or whole.
func words(recorded string) pattern { return clipped(flat(recorded)) }

// flat returns a text as a report prints it: on one line, with single spaces and with control characters escaped.
func flat(text string) string { return trace.Printable(strings.Join(strings.Fields(text), " ")) }

// sequence matches some patterns one after another.
func sequence(patterns ...pattern) pattern {
	return func(text string) []string {
		rests := []string{text}
		for _, p := range patterns {
			var next []string
			for _, rest := range rests {
				next = append(next, p(rest)...)
			}
			rests = distinct(next)
		}
		return rests
	}
}

// anyOf matches whatever one of some patterns matches.
func anyOf(patterns ...pattern) pattern {
	return func(text string) (rests []string) {
		for _, p := range patterns {
			rests = append(rests, p(text)...)
		}
		return distinct(rests)
	}
}

// distinct removes duplicates from the rests that patterns left of one text.
func distinct(rests []string) []string {
	slices.SortFunc(rests, func(a, b string) int { return len(a) - len(b) })
	return slices.Compact(rests)
}

// optional matches some patterns one after another, or the empty text.
func optional(patterns ...pattern) pattern { return anyOf(literal(""), sequence(patterns...)) }

// someOf matches any number of some items, with commas between them. An ellipsis may stand for any.
func someOf(items ...pattern) pattern {
	item := anyOf(append(items, literal(trace.Ellipsis))...)
	next := anyOf(sequence(literal(", "), item), literal(","+trace.Ellipsis), literal(trace.Ellipsis))
	return func(text string) []string {
		rests := item(text)
		for i := 0; i < len(rests); i++ {
			for _, rest := range next(rests[i]) {
				if !slices.Contains(rests, rest) {
					rests = append(rests, rest)
				}
			}
		}
		return append(rests, text)
	}
}

// depths are the levels to which a report shows a value. The first stands for all.
var depths = []int{-1, 3, 2, 1, 0}

// value matches a value to any depth, clipped or whole.
func value(v trace.Value) pattern {
	return func(text string) (rests []string) {
		for _, depth := range depths {
			if rests = append(rests, clipped(v.Brief(depth))(text)...); v.Items == nil {
				break
			}
		}
		return distinct(rests)
	}
}

// someFields matches an object with only some of its fields, in their order, and the right count of the others.
func someFields(v trace.Value) pattern {
	return func(text string) (rests []string) {
		text, opens := strings.CutPrefix(text, trace.Printable(v.Type)+"{")
		if !opens {
			return nil
		}
		omitted := max(v.More, 0)
		for _, item := range v.Items {
			before := text
			for _, depth := range depths {
				whole := trace.Printable(item.Name) + ": " + item.Value.Brief(depth) + ", "
				if rest, found := strings.CutPrefix(before, whole); found {
					text = rest
				} else if !strings.HasPrefix(before, trace.Ellipsis+"+") {
					rests = append(rests, clipped(whole)(before)...)
				}
			}
			if text == before {
				omitted++
			}
		}
		return append(rests, clipped(fmt.Sprintf("%s+%d}", trace.Ellipsis, omitted))(text)...)
	}
}

// field matches name=value, or the name alone.
func field(name string, v trace.Value) pattern {
	if name == "" {
		return value(v)
	}
	return sequence(words(name), optional(literal("="), anyOf(value(v), literal("<>"))))
}

// fields matches some of a list of named values, or of their parts under paths such as order.ID.
func fields(list []trace.Field) pattern {
	var items []pattern
	var add func(name string, v trace.Value)
	add = func(name string, v trace.Value) {
		items = append(items, field(name, v))
		for i, item := range v.Items {
			add(pathTo(name, item.Name, i), item.Value)
		}
	}
	for _, f := range list {
		add(f.Name, f.Value)
	}
	return someOf(items...)
}

// pathTo returns the path of an item, which has a name or else only its index.
func pathTo(container, name string, index int) string {
	if name == "" {
		return fmt.Sprintf("%s[%d]", container, index)
	}
	return container + "." + strings.Trim(name, `"'`)
}

// counted returns a number with a noun, in the plural unless the number is 1.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func shortName(f *trace.Function) string { return cmp.Or(f.Short, f.Name) }

// length counts the items of a container, with those that were not read.
func length(v trace.Value) int { return len(v.Items) + max(v.More, 0) }
