// Package mask keeps secrets out of a recording.
//
// A value is a secret if it stands under a secret's name, or if it looks like a known kind of
// credential. From then on it is also masked wherever else it appears. Equal secrets get the
// same label, so a reader can still follow one.
package mask

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Masker remembers the secrets of one recording. It is for one goroutine at a time.
type Masker struct {
	policy Policy
	known  known
	names  map[string]suspicion
	// recent spares the names of a hot function's arguments a look-up.
	recent [256]namedLevel
	// tables holds the columns of those that were created with a secret among them.
	tables map[string][]string
}

// New returns a masker that knows the secrets in an environment.
func New(environment []string) *Masker { return Policy{}.Masker(environment) }

// Masker is like [New], for one that also follows the policy.
func (p Policy) Masker(environment []string) *Masker {
	m := &Masker{policy: p, names: map[string]suspicion{}, tables: map[string][]string{}}
	m.known.key, m.known.labelled = p.LabelKey, p.Labelled
	m.Environment(environment)
	return m
}

// Environment learns the secrets among some variables.
func (m *Masker) Environment(variables []string) {
	for _, variable := range variables {
		// Many a variable that mentions secrets holds a switch or a path, as PWD does.
		name, value, _ := strings.Cut(variable, "=")
		level := m.suspect(name)
		named := level == certain || strings.HasSuffix(strings.ToLower(name), "token")
		if (named && len(value) >= shortestWithin || level == likely && random(value)) && !strings.HasPrefix(value, "/") {
			m.learn(value, false)
		}
		m.patterns(m.ownShapes(value), credentials)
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
	}
	return masked
}

// Fields masks values in place. A secret in one of them is masked in the others too.
func (m *Masker) Fields(fields []trace.Field) {
	for i := range fields {
		if !m.cleared(&fields[i]) {
			m.hideItems(fields, innocent)
			m.scrub(fields)
			return
		}
	}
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
func (m *Masker) Text(text string) string {
	return m.known.replace(m.patterns(m.patterns(m.ownShapes(text), credentials), assignments))
}

// Source is like Text, for code, where only a literal can be a secret.
func (m *Masker) Source(code string) string {
	return m.known.replace(m.patterns(m.patterns(m.ownShapes(code), credentials), literals))
}

func (m *Masker) hideItems(items []trace.Field, inherited suspicion) {
	for i := range items {
		level := m.suspect(items[i].Name)
		if level != descriptive {
			level = max(level, inherited)
		}
		// A secret's name can be a value too, as in Set("Authorization", x) or --password x.
		// Some lists of headers have each name twice.
		if i > 0 && namesNext(&items[i-1].Value) && !strings.EqualFold(items[i-1].Value.Text, items[i].Value.Text) {
			named := m.suspect(items[i-1].Value.Text)
			switch isFlag := strings.HasPrefix(items[i-1].Value.Text, "-"); {
			case named == likely && !isFlag && !keyEnding.MatchString(items[i-1].Value.Text):
				// It only mentions one, as TokenTest and test_password.py do.
				named = innocent
			case !isFlag || strings.HasPrefix(items[i].Value.Text, "-"):
				named = min(named, beside)
			}
			level = max(level, named)
		}
		if level > innocent {
			level = min(level, mostFor(&items[i]))
		}
		m.hide(&items[i].Value, level)
	}
}

var keyEnding = regexp.MustCompile(`(?i)(token|key|auth|hash)s?$`)

func namesNext(v *trace.Value) bool {
	return isText(v) && len(v.Text) <= 40 && !strings.ContainsAny(v.Text, " =:/"+identifierQuotes)
}

// identifierQuotes are what SQL puts around a name.
const identifierQuotes = "\"`"

// mostFor limits the suspicion on a value that only repeats its name, as in a table of quoted identifiers.
func mostFor(f *trace.Field) suspicion {
	switch bare := strings.Trim(f.Value.Text, identifierQuotes); {
	case !strings.EqualFold(bare, strings.Trim(f.Name, `"'`)):
		return certain
	case bare != f.Value.Text:
		return innocent
	}
	return likely
}

// isUUID tells the one kind of symbol that can be a secret.
func isUUID(text string) bool { return len(text) == 36 && strings.Count(text, "-") == 4 }

// hide masks a value, and what is in it, as far as its name calls for.
func (m *Masker) hide(v *trace.Value, level suspicion) {
	if v.Share != nil {
		m.hideShared(v, level)
		return
	}
	switch v.Kind {
	case trace.String, trace.Bytes, trace.Number, trace.Symbol:
		if !level.covers(v) || v.Kind == trace.Symbol && !isUUID(v.Text) {
			return
		}
		if level == certain && (v.Kind != trace.Number || len(v.Text) >= shortestWithin) || random(v.Text) {
			m.learn(v.Text, v.More != 0)
		}
		*v = trace.Value{Kind: trace.Secret, Text: m.known.label(v.Text)}
	case trace.Record, trace.Map:
		// A map of tokens may have them as its keys.
		for i := 0; level > innocent && i < len(v.Items); i++ {
			if key, err := strconv.Unquote(v.Items[i].Name); err == nil && random(key) {
				m.learn(key, false)
			}
		}
		m.hideItems(v.Items, level.within())
	default:
		m.hideItems(v.Items, level)
	}
}

// learn remembers a secret, and the parts of one such as "Bearer x" or "session=x; lang=en".
func (m *Masker) learn(secret string, cut bool) {
	// The password "password" would hide that word in every statement, and gives nothing away there.
	if slices.Contains(secretWords, strings.ToLower(strings.Trim(secret, identifierQuotes))) {
		return
	}
	m.known.add(secret, cut)
	for part := range strings.FieldsFuncSeq(secret, func(r rune) bool { return slices.Contains([]rune(" ;=,"), r) }) {
		if random(part) {
			m.known.add(part, cut && strings.HasSuffix(secret, part))
		}
	}
}

// scrub masks what is known or recognisable in values that their names did not give away. It reports
// whether there was any.
func (m *Masker) scrub(fields []trace.Field) (changed bool) {
	for i := range fields {
		if v := &fields[i].Value; v.Share != nil {
			m.scrubShared(v)
		} else if m.scrubValue(v) {
			changed = true
		}
	}
	return changed
}

func (m *Masker) scrubValue(v *trace.Value) (changed bool) {
	text := v.Text
	switch v.Kind {
	case trace.String, trace.Bytes:
		if label, ok := m.known.whole(v.Text); ok {
			*v = trace.Value{Kind: trace.Secret, Text: label}
		} else if v.Text = m.Text(v.Text); v.Text != text && v.Text == trace.SecretLabel(m.known.label(text)) {
			*v = trace.Value{Kind: trace.Secret, Text: m.known.label(text)}
		} else if v.More != 0 {
			v.Text = m.known.replaceCut(m.patterns(v.Text, cutCredentials))
		}
	case trace.Number, trace.Symbol:
		if len(text) < shortestWithin {
			break
		}
		if label, ok := m.known.whole(text); ok {
			*v = trace.Value{Kind: trace.Secret, Text: label}
		} else if m.ownShapes(text) != text {
			*v = trace.Value{Kind: trace.Secret, Text: m.known.label(text)}
		}
	case trace.ErrorValue:
		v.Text = m.Text(v.Text)
	case trace.Map:
		for k := range v.Items {
			key := v.Items[k].Name
			v.Items[k].Name = m.Text(key)
			changed = changed || v.Items[k].Name != key
		}
	}
	return m.scrub(v.Items) || changed || v.Text != text
}
