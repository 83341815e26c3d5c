package mask

import (
	"strings"

	"github.com/rootline/rootline/trace"
)

// A scan is one search of a text for secrets that give themselves away: by their shape, or by a name before them.
type scan struct {
	*Masker
	textKind
	text  string
	found []finding
}

// find returns all the secrets in a text, and learns those that are new. It takes time in proportion to the text's length.
func (m *Masker) find(text string, kind textKind) []finding {
	s := scan{Masker: m, textKind: kind, text: text}
	s.userPatterns()
	if len(text) < shortestWithin {
		return s.found
	}
	s.keywords()
	if len(text) >= shortestCard {
		s.cards()
		s.providerKeys()
	}
	return m.known.search(text, kind, s.found)
}

// The readers of what follows a keyword.
const (
	nameReader = iota
	urlReader
	dsnReader
	schemeReader
	prefixReader
	privateKeyReader
	commandReader
	linkReader
	readers
)

// keywordsOf has, for each reader, the keywords in lower case of which one is in all that it finds.
var keywordsOf = [readers]string{
	nameReader:       "pass,pw,secret,token,key,auth,cookie,cred,jwt,otp,cvv,cvc,session,sig,pin,card,pepper",
	urlReader:        "://",
	dsnReader:        "@tcp(,@unix(,jdbc:oracle:",
	schemeReader:     "bearer ,basic ",
	prefixReader:     "eyj,akia,asia,aiza,ghp_,gho_,ghs_,ghu_,ghr_,github_pat_,glpat-,xox,sk_live_,sk_test_,rk_live_,rk_test_,sk-",
	privateKeyReader: "-----begin",
	commandReader:    "curl ,mysql,mariadb,sshpass ,redis-cli ,mongo,docker login ",
	linkReader:       "hook,/reset,/verif,/confirm,/activat,/invit,/magic,/unsubscribe",
}

// newKeywords returns the index of the built-in keywords and of the policy's names, each with the number of its reader.
func newKeywords(policy *Policy) *keywordIndex {
	index := &keywordIndex{}
	for reader, keywords := range keywordsOf {
		for keyword := range strings.SplitSeq(keywords, ",") {
			index.add(keyword, reader)
		}
	}
	for _, keyword := range policy.hints {
		index.add(keyword, nameReader)
	}
	return index
}

// keywords finds each keyword in the text, and has the keyword's reader mask the secret that goes with it.
func (s *scan) keywords() {
	// A reader returns the offset up to which it has dealt with the text, and is not called again before that.
	var done [readers]int
	for at, reader := range s.keywordIndex.all(s.text) {
		if at >= done[reader] {
			done[reader] = s.read(reader, at)
		}
	}
}

// read runs one reader on the keyword at an offset, and returns the offset up to which that has dealt with the text.
func (s *scan) read(reader, at int) int {
	switch reader {
	case nameReader:
		return s.assignment(at)
	case urlReader:
		return s.userInfo(at + len("://"))
	case dsnReader:
		return s.dataSource(at)
	case schemeReader:
		return s.authorization(at)
	case prefixReader:
		return s.prefixedKey(at)
	case privateKeyReader:
		return s.privateKey(at)
	case commandReader:
		return s.command(at)
	}
	return s.link(at)
}

// hide masks a stretch as far as a suspicion calls for, and reports whether it did. The stretch may be written with escapes.
func (s *scan) hide(start, end int, level suspicion, escapes ...escaping) bool {
	written := s.text[start:end]
	if s.isPlaceholder(start, end) || strings.Contains(written, labelStart) {
		return false
	}
	label := s.hideWritten(written, level, s.cut && end == len(s.text), escapes...)
	if label != "" {
		s.found = append(s.found, finding{start, end, label})
	}
	return label != ""
}

// hideWritten learns a secret that may be written with escapes, and returns its label. It returns "" if the suspicion does not cover the
// value.
func (m *Masker) hideWritten(written string, level suspicion, cut bool, escapes ...escaping) string {
	v := trace.Text(written)
	// What looks like an escape may be a part of the secret.
	for i := 0; i < len(escapes) && m.known.form(v.Text) == nil; i++ {
		v.Text = escapes[i].unescape(v.Text, nil)
	}
	// In a form a plus stands for a space, and elsewhere in a URL for itself.
	spaced := v.Text
	if len(escapes) > 0 && escapes[0].lead == percents.lead && strings.Contains(written, "+") {
		if spaced = percents.unescape(pluses.unescape(written, nil), nil); m.known.form(spaced) != nil {
			v.Text = spaced
		}
	}
	if cut {
		v.More = trace.Unknown
	}
	secret := v.Text
	if m.hide(&v, level); v.Kind != trace.Secret {
		return ""
	}
	m.known.alias(written, secret)
	m.known.alias(spaced, secret)
	return v.Text
}
