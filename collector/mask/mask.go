// Package mask keeps secrets out of a recording.
//
// A value is a secret if it stands under a secret's name, or if it looks like a known kind of
// credential. From then on it is also masked wherever else it appears, unless it is a common word.
// Equal secrets get the same label, so a reader can still follow one.
package mask

import (
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/trace"
)

// Masker remembers the secrets of one recording. It is for one goroutine at a time.
type Masker struct {
	policy       Policy
	known        known
	keywordIndex *keywordIndex
	names        map[string]namedLevel
	// owners has the suspicion on a "token" of each function and type that has had one.
	owners map[string]suspicion
	// recent spares the names of a hot function's arguments a look-up.
	recent [256]namedLevel
	// tables holds the columns of those that were created with a secret among them, and statements the last that were read.
	tables     map[string][]string
	statements map[string][]slot
	// parameters has the suspicion on each parameter of the functions that take a secret, by the name that calls them.
	parameters map[string][]suspicion
}

// New returns a masker that knows the secrets in an environment.
func New(environment []string) *Masker { return Policy{}.Masker(environment) }

// Masker is like [New], for one that also follows the policy.
func (p Policy) Masker(environment []string) *Masker {
	m := &Masker{
		policy: p, keywordIndex: newKeywords(&p), names: map[string]namedLevel{}, tables: map[string][]string{},
		owners: map[string]suspicion{}, statements: map[string][]slot{}, parameters: map[string][]suspicion{},
	}
	m.known.key, m.known.labelled = p.LabelKey, p.Labelled
	m.Environment(environment)
	return m
}

// Environment learns the secrets among some variables.
func (m *Masker) Environment(variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		level := m.suspect(name)
		if level >= ifTokenLike && hasSuffixFold(name, "token") {
			level = certain
		}
		// Many a variable that mentions secrets holds a switch or a path, as PWD does.
		isPath := strings.HasPrefix(value, "/") && (strings.HasSuffix(name, "PWD") || !generatedInMixedCase(value))
		if v := trace.Text(value); len(value) >= shortestWithin && !isPath && level.covers(&v) && level.spreads(value) {
			m.learn(value, false)
		}
		m.find(value, textKind{})
	}
}

// Command returns a command line with its secrets masked.
func (m *Masker) Command(args []string) []string {
	fields := make([]trace.Field, len(args))
	for i, arg := range args {
		fields[i].Value = trace.Text(arg)
	}
	m.Fields(fields)
	masked := make([]string, len(args))
	for i, f := range fields {
		if masked[i] = f.Value.Text; f.Value.Kind == trace.Secret {
			masked[i] = f.Value.String()
		}
		// A later argument may have given away a secret in this one.
		masked[i] = m.Known().Text(masked[i])
	}
	return masked
}

// Fields masks values in place. A secret in one of them is masked in the others too.
func (m *Masker) Fields(fields []trace.Field) { m.fields(fields, "") }

// fields is Fields for the values of a function or a type, whose name is the owner.
func (m *Masker) fields(fields []trace.Field, owner string) {
	for i := range fields {
		if !m.isPlainlyClear(&fields[i]) {
			m.hideItems(fields, innocent, owner)
			m.scrub(fields)
			return
		}
	}
}

// isPlainlyClear reports whether a field is too small to hold a secret, and says nothing of its neighbour.
func (m *Masker) isPlainlyClear(f *trace.Field) bool {
	v := &f.Value
	if v.Kind == trace.Null || v.Kind == trace.Bool {
		return true
	}
	return len(v.Items) == 0 && !isText(v) && len(v.Text) < shortestWithin && m.suspect(f.Name) <= innocent
}

// suspectIn returns the suspicion that a name casts within a function or a type, whose own name may be empty.
func (m *Masker) suspectIn(owner, name string) suspicion {
	level := m.suspect(name)
	if level == ifTokenLike && owner != "" {
		return m.tokenLevelIn(owner)
	}
	return level
}

// Value is like Fields, for one value under a name.
func (m *Masker) Value(name string, v *trace.Value) {
	fields := []trace.Field{{Name: name, Value: *v}}
	m.Fields(fields)
	*v = fields[0].Value
}

// Error returns a copy of an error with its messages masked.
func (m *Masker) Error(err *trace.Error) *trace.Error {
	if err == nil {
		return nil
	}
	return &trace.Error{Type: err.Type, Message: m.Text(err.Message), Stack: err.Stack, Cause: m.Error(err.Cause)}
}

// Text masks the secrets within a text.
func (m *Masker) Text(text string) string { return replace(text, m.find(text, textKind{})) }

// Source is like Text, for a statement, where only what is in quotes can be a secret.
func (m *Masker) Source(code string) string { return replace(code, m.find(code, textKind{code: true})) }

// hideItems masks sibling values in place, each as far as its own name, the text before it or the inherited suspicion calls for. The
// owner is the name of their function or type.
func (m *Masker) hideItems(items []trace.Field, inherited suspicion, owner string) {
	hasFlag, inKey := false, false
	for i := range items {
		v := &items[i].Value
		level := m.suspectIn(owner, items[i].Name)
		if level != descriptive {
			level = max(level, inherited)
		}
		if isText(v) && strings.HasPrefix(v.Text, "-") {
			// A private key may come as a list of its lines.
			hasFlag, inKey = true, beginsPrivateKey(v.Text) > 0 && len(v.Text) < 64
		} else if inKey && isText(v) {
			level = certain
		}
		if i > 0 && isText(&items[i-1].Value) {
			level = max(level, m.suspicionFromPrevious(items, i))
		}
		if level > innocent {
			level = min(level, highestSuspicionFor(&items[i]))
		}
		m.hide(v, level)
	}
	if hasFlag {
		m.hideInCommand(items)
	}
}

// suspicionFromPrevious returns the suspicion that a text casts on the next item. A secret's name can be a value too, as in
// Set("Authorization", x) or --password x.
func (m *Masker) suspicionFromPrevious(items []trace.Field, i int) suspicion {
	name, value := items[i-1].Value.Text, items[i].Value.Text
	// Some lists of headers have each name twice.
	if !couldBeName(&items[i-1].Value) || strings.EqualFold(name, value) {
		return descriptive
	}
	level, isFlag := m.suspect(name), strings.HasPrefix(name, "-")
	switch {
	case level <= innocent && len(items) == 2 && items[0].Name == "" && accounts[name] && has(value, isDigit):
		// HTTP clients take a login as such a pair.
		return ifMixedCase
	case level <= innocent:
		return descriptive
	case isFlag && !strings.HasPrefix(value, "-"):
		if level == ifTokenLike {
			return probable
		}
		return level
	case level < ifText && !endsWithAny(strings.TrimSuffix(strings.ToLower(name), "s"), keyEndings):
		// It only mentions a secret, as TokenTest and test_password.py do.
		return descriptive
	case len(items) > 2 && items[i].Name == "" && !isHeader(name) || isFlag:
		// It may be one in a list of columns or of flags.
		return min(level, ifTokenLike)
	}
	return min(level, ifLong)
}

var keyEndings = strings.Fields("token key auth hash pin")

// couldBeName reports whether a value is a short text that could be a name, and so may name the value after it.
func couldBeName(v *trace.Value) bool {
	return isText(v) && len(v.Text) <= 60 && all(v.Text, isNameByte)
}

// identifierQuotes are what SQL puts around a name.
const identifierQuotes = "\"`"

// highestSuspicionFor returns the highest suspicion that a field may be under. That is lower for a value that only repeats its name, as
// in a table of quoted identifiers.
func highestSuspicionFor(f *trace.Field) suspicion {
	switch bare := strings.Trim(f.Value.Text, identifierQuotes); {
	case !strings.EqualFold(bare, strings.Trim(f.Name, `"'`)):
		return certain
	case bare != f.Value.Text:
		return innocent
	}
	return probable
}

// hide masks a value, and what is in it, as far as its name calls for.
func (m *Masker) hide(v *trace.Value, level suspicion) {
	switch v.Kind {
	case trace.String, trace.Bytes, trace.Number, trace.Symbol:
		// A UUID is the one kind of symbol that can be a secret.
		if level > innocent && level.covers(v) && (v.Kind != trace.Symbol || isUUID(v.Text)) {
			*v = trace.Value{Kind: trace.Secret, Text: m.labelOf(v, level)}
		}
	case trace.Record, trace.Map:
		// A map of tokens may have them as its keys.
		for i := 0; level >= ifTokenLike && i < len(v.Items); i++ {
			if key, err := strconv.Unquote(v.Items[i].Name); err == nil && (generated(key) || len(key) >= 8 && mixesDigits(key)) {
				m.learn(key, false)
			}
		}
		m.hideItems(v.Items, level.forFields(), v.Type)
	default:
		m.hideItems(v.Items, level, "")
	}
}

// labelOf learns a secret, if it may be masked elsewhere too, and returns its label. Each form of a secret gets the same.
func (m *Masker) labelOf(v *trace.Value, level suspicion) string {
	secret := v.Text
	if f := m.known.form(secret); f != nil {
		return m.known.label(f.secret)
	}
	if v.More != 0 {
		if found := merge(m.known.search(secret, textKind{cut: true}, nil)); len(found) == 1 && found[0].end-found[0].start == len(secret) {
			return found[0].label
		}
	}
	if len(secret) <= longestCard+3 && isDigit(secret[0]) {
		if digits := groupSeparators.Replace(secret); isCard(digits) {
			secret = digits
		}
	}
	if level.spreads(secret) {
		m.learn(secret, v.More != 0)
	}
	return m.known.label(secret)
}

var groupSeparators = strings.NewReplacer(" ", "", "-", "")

// cookieAttributes are followed by no secret.
var cookieAttributes = setOf("path domain expires max-age samesite")

// maxParts bounds the parts that are learned of one secret.
const maxParts = 128

// learn remembers a secret, and the parts of one such as "Bearer x", "session=x; lang=en" or the lines of a private key.
func (m *Masker) learn(secret string, cut bool) {
	m.known.add(secret, cut)
	if _, password, ok := basicLogin(secret[strings.LastIndexByte(secret, ' ')+1:]); ok {
		m.known.add(password, false)
	}
	previous, count := "", 0
	for part := range strings.FieldsFuncSeq(secret, func(r rune) bool { return strings.ContainsRune(" \r\n;=,\"", r) }) {
		isValue := previous != "" && len(part) < 64 && !strings.Contains(secret, part+"=") || generated(part)
		if len(part) < len(secret) && isValue && distinctive(part) && !cookieAttributes[strings.ToLower(previous)] && !isDate(part) {
			m.known.add(part, cut && strings.HasSuffix(secret, part))
		}
		if previous, count = part, count+1; count == maxParts {
			break
		}
	}
}

// isDate reports whether a text is a date in the form that a cookie's expiry has.
func isDate(text string) bool {
	_, err := time.Parse("02-Jan-2006", text)
	return err == nil
}

// scrub masks what is known or recognisable in values that their names did not give away. It reports
// whether there was any.
func (m *Masker) scrub(fields []trace.Field) (changed bool) {
	for i := range fields {
		if m.scrubValue(&fields[i].Value) {
			changed = true
		}
	}
	return changed
}

// scrubValue is [Masker.scrub] for one value and all that is in it.
func (m *Masker) scrubValue(v *trace.Value) (changed bool) {
	text := v.Text
	switch {
	case isText(v) || isLongScalar(v):
		if label, ok := m.known.whole(text); ok {
			*v = trace.Value{Kind: trace.Secret, Text: label}
		} else if isText(v) {
			replaceIn(v, m.find(text, textKind{cut: v.More != 0}))
		} else if v.Kind == trace.Number && isCard(text) || m.matchesUserPattern(text) {
			m.known.add(text, false)
			*v = trace.Value{Kind: trace.Secret, Text: m.known.label(text)}
		}
	case v.Kind == trace.ErrorValue:
		v.Text = m.Text(text)
	case v.Kind == trace.Map || v.Kind == trace.Record:
		for k := range v.Items {
			// The fields of a record are keys too where it is a JSON object, but few names are so long.
			if key := v.Items[k].Name; v.Kind == trace.Map || len(key) >= shortestKey {
				v.Items[k].Name = m.Text(key)
				changed = changed || v.Items[k].Name != key
			}
		}
	}
	return m.scrub(v.Items) || changed || v.Text != text
}
