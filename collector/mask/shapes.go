package mask

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file finds the secrets that their place in a URL, a header or a key file gives away, or their first letters.

func isURLByte(c byte) bool { return !isSpace(c) && c != '"' && c != '`' && c != 0 }

// userInfo masks the password, or a key in the user's place, that follows the "://" of a URL. People put passwords there with a slash or
// an @ unescaped. Like the other readers of this file, it returns the offset up to which it has read.
func (s *scan) userInfo(start int) int {
	rest := window(s.text, start, longestDoubted)
	rest = rest[:skip(rest, 0, isURLByte)]
	if next := strings.Index(rest, "://"); next >= 0 {
		rest = rest[:next]
	}
	authority := skip(rest, 0, func(c byte) bool { return strings.IndexByte("/?#'", c) < 0 })
	colon := strings.IndexByte(rest[:authority], ':')
	if user := strings.IndexAny(rest[:authority], ":@"); user > 0 && strings.Contains(rest[user:authority], "@") {
		// A key may take the place of the user's name, as in Sentry's DSN.
		isWeb := hasSuffixFold(s.text[:start], "https://") || hasSuffixFold(s.text[:start], "http://")
		if name := rest[:user]; generated(name) || isWeb && rest[user] == '@' && len(name) >= 7 && mixesDigits(name) {
			s.hide(start, start+user, probable, percents)
		}
	}
	if colon < 0 || strings.HasPrefix(rest, "[") {
		return start
	}
	afterColon := rest[colon+1 : authority]
	if digits := skip(afterColon, 0, isDigit); !strings.Contains(afterColon, "@") {
		isPort := digits == len(afterColon) && digits <= 5 || digits > 0 && digits <= 5 && strings.IndexByte(",;:)", afterColon[digits]) >= 0
		if isPort || s.isPortVariable(start+colon+1, start+authority) || labelAt(afterColon) > 0 {
			return start
		}
	}
	end := colon + 1 + strings.IndexByte(rest[colon+1:], '@')
	switch {
	case end > colon:
		host := skip(rest, end, func(c byte) bool { return strings.IndexByte("/?,'", c) < 0 })
		end = strings.LastIndexByte(rest[:host], '@')
	case s.cut && start+len(rest) == len(s.text) && !strings.Contains(rest[:colon], "@"):
		end = len(rest)
	default:
		return start
	}
	s.hide(start+colon+1, start+end, certain, percents)
	return start + end
}

var oracleLogin = regexp.MustCompile(`^(?i:jdbc:oracle:)\w+:[^\s/@:]+/"?([^\s"]+)"?@`)

// dataSource masks the password in the user:password@tcp(host) of Go's MySQL driver, and in the user/password@host of Oracle's.
func (s *scan) dataSource(at int) int {
	if s.text[at] != '@' {
		if match := oracleLogin.FindStringSubmatchIndex(window(s.text, at, longestDoubted)); match != nil {
			s.hide(at+match[2], at+match[3], certain)
		}
		return at
	}
	from := max(at-longestDoubted, 0)
	start := from + skipBack(s.text[from:], at-from, isURLByte)
	if scheme := strings.Index(s.text[start:at], "://"); scheme >= 0 {
		start += scheme + len("://")
	}
	if colon := strings.IndexByte(s.text[start:at], ':'); colon >= 0 {
		s.hide(start+colon+1, at, certain)
	}
	return at
}

// isKeyByte is for the tokens of RFC 6750, which API keys are too.
func isKeyByte(c byte) bool { return isWordByte(c) || c == '.' || c == '~' || c == '+' || c == '/' }

// keyEnd returns the end of the token that begins at an offset, with its "=" padding and without a full stop after it.
func keyEnd(text string, start int) int {
	end := skipBack(text, skip(text, start, isKeyByte), func(c byte) bool { return c == '.' })
	return skip(text, max(start, end), func(c byte) bool { return c == '=' })
}

// authorization masks the credentials that follow "Bearer" or "Basic".
func (s *scan) authorization(at int) int {
	start := at + strings.IndexByte(s.text[at:], ' ') + 1
	end := keyEnd(s.text, start)
	credentials := s.text[start:end]
	if hasPrefixFold(s.text[at:], "basic") {
		if _, _, ok := basicLogin(credentials); !ok && !generatedInMixedCase(credentials) {
			return start
		}
	} else if !tokenLike(credentials) && (len(credentials) < 7 || !strings.ContainsAny(credentials, "0123456789_")) {
		return start
	}
	if beginsWord(s.text, at) {
		s.hide(start, end, certain)
	}
	return end
}

// basicLogin decodes the credentials of HTTP's Basic scheme.
func basicLogin(credentials string) (user, password string, ok bool) {
	login, err := base64.StdEncoding.DecodeString(credentials)
	if err != nil || !utf8.Valid(login) || has(string(login), func(c byte) bool { return c < ' ' }) {
		return "", "", false
	}
	return strings.Cut(string(login), ":")
}

// keyPrefix matches the start of the commonest keys. It asks less than gitleaks does, so that a key that was cut short is found too.
var keyPrefix = regexp.MustCompile(`^(?:eyJ[\w-]{8,}(?:\.[\w-]{8}|$)|A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{30}|` +
	`(?:gh[posur]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16}|[sr]k_(?:live|test)_\w{8}|sk-[\w-]{20})`)

// prefixedKey masks a JWT or an API key that its first letters give away, such as "ghp_".
func (s *scan) prefixedKey(at int) int {
	if !beginsWord(s.text, at) {
		return at
	}
	isJWT := strings.HasPrefix(s.text[at:], "eyJ")
	end := skip(s.text, at, func(c byte) bool { return isWordByte(c) || isJWT && c == '.' })
	key := strings.TrimRight(s.text[at:end], ".")
	switch {
	case len(key) < 16:
	case isJWT && !strings.Contains(key, ".") && (!s.cut || end < len(s.text)):
	// A slug may begin with "sk-" too.
	case strings.HasPrefix(key, "sk-") && !generated(key) && !mixesDigits(key):
	case keyPrefix.MatchString(window(key, 0, 128)):
		s.hide(at, at+len(key), certain)
	}
	return end
}

// beginsPrivateKey returns the end of the line that opens a private key in PEM, if a text begins with one, and otherwise 0.
func beginsPrivateKey(text string) int {
	const begin, dashes = "-----BEGIN ", "-----"
	if !strings.HasPrefix(text, begin) {
		return 0
	}
	kind, _, closed := strings.Cut(window(text, len(begin), 64), dashes)
	if !closed || !strings.Contains(kind, "PRIVATE KEY") {
		return 0
	}
	return len(begin) + len(kind) + len(dashes)
}

// privateKey masks the body of the PEM private key that begins at an offset.
func (s *scan) privateKey(at int) int {
	start := at + beginsPrivateKey(s.text[at:])
	if start == at {
		return at
	}
	body, _, _ := strings.Cut(s.text[start:], "-----")
	body = body[:skip(body, 0, func(c byte) bool { return isBase64Byte(c) || isSpace(c) || strings.IndexByte(`=\:,`, c) >= 0 })]
	end := start + len(body)
	for strings.HasPrefix(s.text[start:end], `\n`) || strings.HasPrefix(s.text[start:end], `\r`) {
		start += 2
	}
	if start = skip(s.text[:end], start, isSpace); end-start >= 16 {
		s.hide(start, end, certain, backslashes)
	}
	return end
}

// link masks the secret segments of a URL that is a credential itself: a webhook's, or one that is mailed to reset a password or to
// confirm an address.
func (s *scan) link(at int) int {
	end := skip(s.text, at+1, isNameByte)
	if s.text[at] == '/' {
		s.segments(end, 2, false)
	} else if before := s.text[:at]; strings.HasSuffix(before, "://") || hasSuffixFold(before, "/web") || hasSuffixFold(before, ".web") {
		s.segments(end, 4, false)
	}
	return end
}

// segments masks those among the next segments of a path that look generated. A UUID more often names a resource, unless that is ruled out.
func (s *scan) segments(at, count int, evenUUID bool) {
	for ; count > 0 && strings.HasPrefix(s.text[at:], "/"); count-- {
		start := at + 1
		at = skip(s.text, start, func(c byte) bool { return isNameByte(c) || c == '=' || c == '~' })
		if segment := s.text[start:at]; len(segment) >= 12 && generated(segment) && (evenUUID || !isUUID(segment)) {
			s.hide(start, at, probable)
		}
	}
}
