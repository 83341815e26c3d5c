package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Hint is what a function's name and source say about the values that pass through it. A call's arguments are written
// as it begins, before anything that it does could give them away.
type Hint struct {
	// gives is for the text that it returns, lists for that in a list, and takes for the text that it is given.
	gives, lists, takes suspicion
	// stored has the variables that it puts under a secret's name, or compares with one.
	stored []string
	// name is its full name.
	name string
	// signs says that it signs or encrypts, so that its "key" is a secret. looksUp says that it finds a value by a name.
	signs, looksUp bool
	// logsIn says that its last argument is a password, unless that has a name which says otherwise.
	logsIn bool
}

// Takes reports whether the hint bears on the function's arguments.
func (h *Hint) Takes() bool { return h.takes > innocent || h.stored != nil || h.signs || h.logsIn }

// Gives reports whether the function's name says that it returns a secret.
func (h *Hint) Gives() bool { return h.gives > innocent }

var (
	// judges begin the names of functions that give a verdict on a secret, rather than the secret.
	judges = strings.Fields("check validate verify compare match matches is has")
	// takers begin those of the others that are given one.
	takers = strings.Fields("set with use put store save update change hash make encode encrypt")
	// owners end the names of the arguments that say whose a secret is, or which.
	owners = strings.Fields("user username email login account id host domain service key")
	// signers and finders are words in the names of functions that use a cryptographic key, and of those that look up a setting.
	signers = setOf("sign signer unsign hmac encrypt decrypt cipher seal unseal")
	finders = setOf(`get getenv env environ setting settings config conf cfg prop property lookup read fetch load require required must
		value param header var variable option resolve secret`)
	// logins are the names of functions that take a user and then a password.
	logins = setOf("login logon signin authenticate getconnection")
	// storing matches `self.password = raw`, `Password: raw,` and `setPassword(raw)`.
	storing = regexp.MustCompile(`([A-Za-z][\w.-]*)["']?\]?(?:\s*(?::=|[:=]|[!=]=)\s*([A-Za-z_]\w*)\s*(?:[,;:){}]|$)|\(([A-Za-z_]\w*)\))`)
	usesKey = regexp.MustCompile(`(?:hmac\.\w+|Fernet|NewCipher|SecretKeySpec|AES\.new|AESGCM|jwt\.(?:en|de)code)\(.*\bkey\b`)
)

// Function returns the hint in a function's full name and its lines.
func (m *Masker) Function(full string, source []string) (h Hint) {
	name := full[strings.LastIndexByte(full, '.')+1:]
	words := wordsOf(name)
	h.name, h.signs, h.logsIn = full, signers.hasAny(words), logins[strings.ToLower(name)]
	h.looksUp = finders.hasAny(words) && !descriptions[lastOf(words)]
	if level := m.suspect(name); level >= ifTokenLike {
		if h.gives = m.resultLevel(full); h.gives > innocent {
			h.lists = level.forFields()
		}
		if isTaker(name) {
			if h.takes = ifGenerated; level >= ifText {
				h.takes = level
			}
		}
	}
	for _, line := range source {
		h.looksUp = h.looksUp || strings.Contains(line, "environ") || strings.Contains(line, "etenv(") || strings.Contains(line, "getProperty(")
		if !strings.Contains(line, "key") && !m.hasSuspectName(line) {
			continue
		}
		h.signs = h.signs || usesKey.MatchString(line)
		for _, match := range storing.FindAllStringSubmatch(line, -1) {
			into := match[1][strings.LastIndexByte(match[1], '.')+1:]
			if m.suspect(into) >= ifText && (match[2] != "" || isTaker(into)) {
				h.stored = append(h.stored, match[2]+match[3])
			}
		}
	}
	return h
}

// resultLevel returns the suspicion on the text that a function returns.
func (m *Masker) resultLevel(full string) suspicion {
	name := full[strings.LastIndexByte(full, '.')+1:]
	switch level := m.suspect(name); {
	case level < ifTokenLike || slices.Contains(judges, verbOf(name)) || hasPrefixFold(name, "test"):
		return innocent
	case level >= ifText || level == probable && hasSuffixFold(name, "token"):
		return probable
	case hasSuffixFold(name, "token"):
		return m.tokenLevelIn(full)
	}
	return min(m.tokenLevelIn(full), ifTokenLike)
}

// verbOf returns the first word of a name that has several, or "".
func verbOf(name string) string {
	if words := wordsOf(name); len(words) > 1 {
		return words[0]
	}
	return ""
}

// isTaker reports whether a function's name begins with a verb that is given a secret, as in setPassword or check_token.
func isTaker(name string) bool {
	verb := verbOf(name)
	return slices.Contains(takers, verb) || slices.Contains(judges, verb) && verb != "has"
}

func isText(v *trace.Value) bool { return v.Kind == trace.String || v.Kind == trace.Bytes }

// secretSetting is the hint for a call that was asked for a secret by its name, as in env("DB_PASSWORD").
var secretSetting = Hint{gives: probable}

// Arguments is like Fields, for what a function was given. It returns the hint for the results of this one call, or nil if
// that is the function's.
func (m *Masker) Arguments(hint *Hint, args []trace.Field) *Hint {
	if hint.Takes() {
		m.hideTaken(hint, args)
	}
	m.fields(args, hint.name)
	for i := 0; hint.looksUp && i < len(args); i++ {
		if v := &args[i].Value; couldBeName(v) && m.isSettingName(v.Text) {
			return &secretSetting
		}
	}
	return nil
}

// isSettingName reports whether a text is the name of a setting that holds a secret, such as DB_PASSWORD.
func (m *Masker) isSettingName(name string) bool {
	level := m.suspect(name)
	return level >= ifText || level >= ifTokenLike && hasSuffixFold(name, "_token")
}

// TakesSecret reports whether a name makes a secret of nearly any text under it.
func (m *Masker) TakesSecret(name string) bool { return m.suspect(name) >= probable }

// hideTaken masks the arguments that the function's hint marks as secrets, although their own names do not.
func (m *Masker) hideTaken(hint *Hint, args []trace.Field) {
	var unsure []*trace.Value
	level := hint.takes
	for i := range args {
		name, v := args[i].Name, &args[i].Value
		switch own := m.suspect(name); {
		case !isText(v) || own == descriptive:
		case hint.signs && (name == "key" || name == "k"):
			m.hide(v, ifText)
		case hint.logsIn && i == len(args)-1 && i > 0 && isText(&args[i-1].Value) && isUnnamed(name):
			m.hide(v, probable)
		case own > innocent:
			// The secret goes by its own name.
			level = min(level, ifGenerated)
		case slices.Contains(hint.stored, name):
			m.hide(v, certain)
			level = min(level, ifGenerated)
		case level > innocent && !isOwner(name):
			unsure = append(unsure, v)
		}
	}
	if len(unsure) > 1 {
		level = min(level, probable)
	}
	for _, v := range unsure {
		m.hide(v, level)
	}
}

// isUnnamed reports whether a name is like "arg0", which the JVM's probe gives a parameter whose name it cannot find.
func isUnnamed(name string) bool {
	number, numbered := strings.CutPrefix(name, "arg")
	return numbered && all(number, isDigit)
}

// isOwner reports whether an argument's name says whose a secret is, or which, as "username" does.
func isOwner(name string) bool {
	words := wordsOf(name)
	return words != nil && slices.Contains(owners, words[len(words)-1])
}

// Results is like Fields, for what a function returned or yielded.
func (m *Masker) Results(hint *Hint, results []trace.Field) {
	for i := 0; hint.Gives() && i < len(results); i++ {
		if v := &results[i].Value; isText(v) {
			m.hide(v, hint.gives)
		} else if hint == &secretSetting && v.Kind == trace.Record {
			// It may be an Optional.
			m.hide(v, ifTokenLike)
		} else if v.Kind == trace.List || v.Kind == trace.Tuple {
			m.hide(v, hint.lists)
		}
	}
	m.fields(results, hint.name)
}
