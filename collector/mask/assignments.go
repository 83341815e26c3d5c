package mask

import (
	"regexp"
	"strings"
)

// This file finds the values that follow a secret's name within a text.

// longestDoubted is the length from which a value after any suspect name is masked unseen, so that no part of a text is read many times.
const longestDoubted = 512

func isNameByte(c byte) bool { return isWordByte(c) || c == '.' }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// nameAround returns the name that has a keyword at an offset.
func nameAround(text string, at int) (start, end int) {
	from := max(at-longestName, 0)
	start, end = from+skipBack(text[from:], at-from, isNameByte), skip(text, at, isNameByte)
	return start, skipBack(text, end, func(c byte) bool { return c == '.' })
}

// hasSuspectName reports whether any name in a text is a secret's.
func (m *Masker) hasSuspectName(text string) bool {
	done := 0
	for at, reader := range m.keywordIndex.all(text) {
		if reader == nameReader && at >= done {
			var start int
			if start, done = nameAround(text, at); m.suspect(text[start:done]) > innocent {
				return true
			}
		}
	}
	return false
}

var (
	// formField matches from the end of a field's name to its value: in a multipart form, in an HTML tag, or in {"name": …, "value": …}.
	formField = regexp.MustCompile(`^(?:\r\n(?:[\w-]+:[^\r\n]*\r\n)*\r\n([^\r\n]+)|(?:,\s*| (?:type="\w+" )?)\\?["']?value\\?["']? ?[:=] ?)`)
	// nextEntry matches what follows the last word of a value: the end, or another name and value.
	nextEntry = regexp.MustCompile(`^[ \t]*(?:$|[\r\n,;&"')}\]]|\\n|[\w.-]+[:=])`)
	// proseWords follow a secret's name in a sentence, a help text or a type annotation.
	proseWords = setOf("is was and or to for the a an in of if not with option flag argument requires can may str string bytes int bool")
)

// window returns up to size bytes of a text from an offset on.
func window(text string, start, size int) string { return text[start:min(start+size, len(text))] }

// assignment masks the value that follows a secret's name, in a setting, a form, an XML element, a path, a flag or a sentence. The name
// has a keyword at the offset. It returns the offset up to which it has read.
func (s *scan) assignment(at int) int {
	text := s.text
	start, end := nameAround(text, at)
	name := text[start:end]
	level := s.suspect(name)
	if start > 0 && strings.EqualFold(name, "key") && (text[start-1] == '?' || text[start-1] == '&') ||
		start == 0 && strings.HasPrefix(text, "key=") {
		// In a query this is how many services take their API key.
		level = ifGenerated
	}
	if level <= innocent || end == len(text) || withinLabel(text, start, end) {
		return end
	}
	if level == probable && strings.Contains(name, ".") && !hasSuffixFold(name, "token") {
		// It may be a file's, as in test_password.py:12.
		level = ifTokenLike
	}
	after, quoted := skipClosers(text, end)
	sign := skip(text, after, isBlank)
	switch rest := text[sign:]; {
	case strings.HasPrefix(rest, "::"):
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "!="):
		return max(end, s.assigned(start, end, sign, level))
	case s.code:
	case quoted:
		return max(end, s.field(after, level))
	case text[end] == '>' && start > 0 && (text[start-1] == '<' || text[start-1] == ':'):
		return max(end, s.element(end+1, level))
	case text[end] == '/' && start > 0 && text[start-1] == '/' && level >= ifTokenLike && !hasPrefixFold(name, "test"):
		// Random base64 has slashes too, and now and then "pw" between two of them.
		if !generated(name) {
			s.segments(end, 1, !hasSuffixFold(name, "s"))
		}
	case sign > after && name[0] == '-':
		return max(end, s.flagValue(sign, level))
	case sign > after && level >= ifTokenLike && !strings.EqualFold(name, "pass"):
		return max(end, s.mentioned(sign, level))
	}
	return end
}

// skipClosers returns the offset after the quotes and brackets that close a name, as in form["password"], and whether a quote was among
// them.
func skipClosers(text string, at int) (_ int, quoted bool) {
	for _, closer := range [...]string{`\"`, `\'`, `"`, `'`, "`", "]", "%5D"} {
		if hasPrefixFold(text[at:], closer) {
			at, quoted = at+len(closer), quoted || isQuote(closer[len(closer)-1])
		}
	}
	return at, quoted
}

// quotedAt returns the inside of the quotes that begin at an offset. They may be escaped themselves, and may never close.
func quotedAt(text string, at int) (start, end int, ok bool) {
	if at+1 < len(text) && strings.IndexByte("bu", text[at]) >= 0 && isQuote(text[at+1]) {
		at++
	}
	escaped := strings.HasPrefix(text[at:], `\`)
	if escaped {
		at++
	}
	if at >= len(text) || !isQuote(text[at]) {
		return 0, 0, false
	}
	quote, start := text[at], at+1
	for end = start; end < len(text); end++ {
		switch c := text[end]; {
		case c == '\\' && escaped && strings.HasPrefix(text[end:], `\\\`):
			end += 3
		case c == '\\' && escaped && end+1 < len(text) && text[end+1] == quote:
			return start, end, true
		case c == '\\':
			end++
		case c == '\'' && quote == c && end > start && strings.HasPrefix(text[end:], "''"):
			end++
		case c == quote:
			return start, end, true
		}
	}
	return start, len(text), true
}

// hideQuoted masks the quoted value at an offset as far as a suspicion calls for. It returns the value's end if it did and otherwise 0,
// and whether there were quotes.
func (s *scan) hideQuoted(at int, level suspicion) (done int, isQuoted bool) {
	start, end, isQuoted := quotedAt(s.text, at)
	// In SQL, "a"."password" = "b"."password" has no value.
	if !isQuoted || strings.HasPrefix(s.text[end:], `"."`) || strings.HasPrefix(s.text[end:], "`.`") {
		return 0, isQuoted
	}
	escapes := []escaping{backslashes, doubledQuote}
	if s.text[at] == '\\' {
		escapes[1] = backslashes
	}
	if s.hide(start, end, level, escapes...) {
		return end, true
	}
	return 0, true
}

// bareEnd returns the end of a value that has no quotes. A separator ends it only if another entry follows.
func bareEnd(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch c, rest := text[at], text[at+1:]; c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth < 0 {
				return at
			}
		case '&', ';', ',':
			name := strings.TrimPrefix(window(rest, 0, longestName), "amp;")
			end := skip(name, 0, func(c byte) bool { return isNameByte(c) || strings.IndexByte("%[]", c) >= 0 })
			if rest == "" || isSpace(rest[0]) || isQuote(rest[0]) || end < len(name) && (name[end] == '=' || name[end] == ':') {
				return at
			}
		case '\\':
			if rest == "" || isQuote(rest[0]) || rest[0] == 'n' || rest[0] == 'r' {
				return at
			}
		case '<':
			if strings.HasPrefix(rest, "/") || labelAt(text[at:]) > 0 {
				return at
			}
		default:
			if isSpace(c) || isQuote(c) || c == 0 {
				return at
			}
		}
	}
	return at
}

// hideBare masks a value that has no quotes, and returns its end. It returns 0 for what is no value: a word
// for nothing, a call or a structure.
func (s *scan) hideBare(start, end int, level suspicion, escapes ...escaping) int {
	value := s.text[start:end]
	if len(value) > longestDoubted {
		s.hide(start, end, max(level, probable), escapes...)
		return end
	}
	if value == "" || nothings[strings.ToLower(value)] {
		return 0
	}
	if strings.IndexByte("({[<", value[0]) >= 0 && !generated(value) && !isBracedPassword(value) {
		return 0
	}
	if open := skip(value, 0, isNameByte); open < len(value) && !isBracedPassword(value) && !mixesDigits(value[:open]) {
		closer := map[byte]string{'(': ")", '{': "}"}[value[open]]
		if closer != "" && (strings.HasSuffix(value, closer) || !strings.Contains(value, closer)) {
			return 0
		}
	}
	if s.hide(start, end, level, escapes...) {
		return end
	}
	return 0
}

// assigned masks the value after a name and the "=" or ":" at the offset sign. Like the methods below, it returns the offset up to which
// it has read, or 0 if it found no secret.
func (s *scan) assigned(nameStart, nameEnd, sign int, level suspicion) int {
	text := s.text
	afterSign := sign + 1
	if afterSign < len(text) && (text[afterSign] == '=' || text[afterSign] == '>') {
		afterSign++
	}
	start := skip(text, afterSign, isBlank)
	if strings.HasPrefix(text[start:], "[") {
		start++
	}
	if done, isQuoted := s.hideQuoted(start, level); isQuoted || s.code {
		return done
	}
	name, spaced := text[nameStart:nameEnd], start > afterSign && text[start-1] != '['
	if text[sign] == ':' && (hasSuffixFold(name, "authorization") || hasSuffixFold(name, "cookie")) {
		return s.header(start)
	}
	end := bareEnd(text, start)
	startsLine := nameStart == 0 || text[nameStart-1] == '\n' || strings.HasSuffix(text[:nameStart], "export ")
	if startsLine && text[sign] == '=' && level >= ifText && start < end && end < len(text) && (isBlank(text[end]) || isQuote(text[end])) {
		end = settingEnd(text, end)
	}
	switch value := text[start:end]; {
	case !spaced && text[sign] == '=':
		if level == ifTokenLike && (strings.HasPrefix(name, "-") || nameStart == 0 || strings.IndexByte("?&", text[nameStart-1]) >= 0) {
			// A parser's token is in no query and no flag.
			level = probable
		}
		return s.hideBare(start, end, level, percents)
	case !spaced, has(value, isDigit), distinctive(value), startsLine && text[sign] == '=' && !strings.Contains(value, "."):
		return s.hideBare(start, end, level)
	case text[sign] == ':' && level >= ifText && !strings.Contains(value, ":") && nextEntry.MatchString(window(text, end, longestName)):
		// This tells "password: hunter" from "password: too short" and "password: required".
		if word := strings.ToLower(strings.TrimRight(value, ".!")); !complaints[word] && !proseWords[word] {
			return s.hideBare(start, end, probable)
		}
	case text[sign] == ':' && level >= ifText && startsLine && start < end && !strings.Contains(value, ":"):
		return s.passphrase(start)
	}
	return 0
}

// settingEnd returns the end of a line of a settings file, whose value may have spaces. If other entries follow
// on the line, it returns end.
func settingEnd(text string, end int) int {
	rest, _, _ := strings.Cut(window(text, end, longestDoubted), "\n")
	rest, _, _ = strings.Cut(rest, " #")
	if strings.ContainsAny(rest, "=:<") || strings.Contains(rest, " -") {
		return end
	}
	return end + len(strings.TrimRight(rest, " \t\r"))
}

// passphrase masks a value of several words on a line of YAML, unless they are a sentence about the password.
func (s *scan) passphrase(start int) int {
	end := settingEnd(s.text, start)
	words := wordsOf(s.text[start:end])
	if !strings.Contains(window(s.text, max(start-longestName, 0), end-start+2*longestName), "\n") || proseWords.hasAny(words) {
		return 0
	}
	return s.hideBare(start, end, probable)
}

// header masks the credentials in the value of an Authorization or a Cookie header, which may have several words.
func (s *scan) header(start int) int {
	end := skip(s.text, start, func(c byte) bool { return strings.IndexByte("\r\n\"']<\\", c) < 0 })
	value := strings.TrimRight(s.text[start:end], " ")
	scheme, credentials, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
		start += len(scheme) + 1
		if word, _, _ := strings.Cut(credentials, " "); word != "" {
			s.hide(start, start+len(word), certain)
			return start + len(word)
		}
		return 0
	}
	isSecret := strings.Contains(value, "=") || credentials == "" && has(value, isDigit)
	for word := range strings.FieldsSeq(value) {
		isSecret = isSecret || distinctive(word)
	}
	if isSecret && s.hide(start, start+len(value), certain) || len(value) > longestDoubted {
		return end
	}
	return 0
}

// field masks the value that follows a secret's name in quotes: that of a form's field, or the other half of a pair.
func (s *scan) field(at int, level suspicion) int {
	rest := window(s.text, at, longestDoubted)
	if rest == "" || strings.IndexByte(", \r", rest[0]) < 0 {
		return 0
	}
	if strings.Contains(window(rest, 0, 24), "value") || rest[0] == '\r' {
		if match := formField.FindStringSubmatchIndex(rest); match != nil && match[2] >= 0 {
			s.hide(at+match[2], skip(s.text, at+match[2], func(c byte) bool { return c != '\r' && c != '\n' }), level)
			return at + match[1]
		} else if match != nil {
			done, _ := s.hideQuoted(at+match[1], level)
			return done
		}
	}
	if rest[0] != ',' || level < probable {
		return 0
	}
	done, _ := s.hideQuoted(skip(s.text, at+1, isBlank), ifTokenLike)
	return done
}

// element masks the content of an XML element whose tag is a secret's name.
func (s *scan) element(start int, level suspicion) int {
	closing := "<"
	if strings.HasPrefix(s.text[start:], "<![CDATA[") {
		start, closing = start+len("<![CDATA["), "]]>"
	}
	content, rest, closed := strings.Cut(window(s.text, start, longestIndexed), closing)
	if closed && closing == "<" && !strings.HasPrefix(rest, "/") || !closed && !s.cut {
		return 0
	}
	end := skipBack(s.text, start+len(content), isSpace)
	if start = skip(s.text, start, isSpace); start < end && s.hide(start, end, level, entities) {
		return end
	}
	return 0
}

// flagValue masks the word after a flag such as --password, unless it is part of a help text.
func (s *scan) flagValue(start int, level suspicion) int {
	if level == ifTokenLike {
		level = probable
	}
	if done, isQuoted := s.hideQuoted(start, level); isQuoted {
		return done
	}
	end := bareEnd(s.text, start)
	// A help text has a word in capitals there.
	if word := s.text[start:end]; all(word, isUpper) || word[0] == '-' || proseWords[word] || complaints[word] {
		return 0
	}
	return s.hideBare(start, end, level)
}

// mentioned masks the word after a secret's name in a sentence, as in "login with password hunter2", if it looks like a secret.
func (s *scan) mentioned(start int, level suspicion) int {
	for _, verb := range [...]string{"is ", "was ", "to "} {
		if strings.HasPrefix(s.text[start:], verb) {
			start += len(verb)
		}
	}
	quotedLevel := ifGenerated
	if level >= ifText {
		quotedLevel = ifLong
	}
	if done, isQuoted := s.hideQuoted(start, quotedLevel); isQuoted {
		return done
	}
	end := start + len(strings.TrimRight(s.text[start:bareEnd(s.text, start)], ".!?:"))
	word := s.text[start:end]
	if strings.Contains(word, "=") && !strings.HasSuffix(word, "=") || strings.HasPrefix(word, "/") || strings.Contains(word, "://") {
		return 0
	}
	if generated(word) && !isUUID(word) || level >= ifText && len(word) >= 7 && mixesDigits(word) {
		return s.hideBare(start, end, probable)
	}
	return 0
}
