package mask

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// This file judges a text by its characters alone.

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' < 5 }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// isWordByte is for identifiers, slugs and URL-safe tokens.
func isWordByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }

// skip returns the offset of the first byte from start on that is not of a class.
func skip(text string, start int, class func(byte) bool) int {
	for start < len(text) && class(text[start]) {
		start++
	}
	return start
}

// skipBack returns the start of the run of a class that ends at an offset.
func skipBack(text string, end int, class func(byte) bool) int {
	for end > 0 && class(text[end-1]) {
		end--
	}
	return end
}

// all reports whether every byte of a text is of a class.
func all(text string, class func(byte) bool) bool { return skip(text, 0, class) == len(text) }

// has reports whether any byte of a text is of a class.
func has(text string, class func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !class(c) })
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

type set map[string]bool

// setOf returns the set of the words in a text, which spaces separate.
func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func (s set) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}

// wordEnd returns the end of the word that begins at a letter. "APIKey" has two, as has "apiKey".
func wordEnd(text string, start int) int {
	end := skip(text, start, isUpper)
	if end-start > 1 && end+1 < len(text) && isLower(text[end]) && isLower(text[end+1]) {
		return end - 1
	}
	return skip(text, end, isLower)
}

// wordsOf returns the words of a name, in lower case.
func wordsOf(name string) (words []string) {
	for at := 0; at < len(name); {
		if !isLetter(name[at]) {
			at++
			continue
		}
		end := wordEnd(name, at)
		words, at = append(words, strings.ToLower(name[at:end])), end
	}
	return words
}

// lastOf returns the last of some words, or "".
func lastOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// generated reports whether a text looks made by a random generator or a hash. Identifiers, slugs and file names do not, however long.
func generated(text string) bool {
	if len(text) < 8 || has(text, isSpace) {
		return false
	}
	total := 0
	for at := 0; at < len(text); at++ {
		end := skip(text, at, isAlnum)
		run := text[at:end]
		pieces, oddities := measureRun(run)
		isHash := len(run) >= 16 && pieces > 2 && all(run, isHexDigit)
		if isHash || len(run) >= 8 && oddities >= 2 && (pieces*7 >= len(run)*2 || oddities*8 >= len(run)) {
			return true
		}
		if at = end; pieces > 1 {
			total += oddities
		}
	}
	return total >= 5 && total*5 >= len(text) || isUUID(text)
}

// measureRun counts the words and numbers in a run of letters and digits, and what the words of a language lack: digits between
// letters, clusters of consonants, and a q without its u.
func measureRun(run string) (pieces, oddities int) {
	for at := 0; at < len(run); pieces++ {
		end := skip(run, at, isDigit)
		if end > at {
			if at > 0 && end < len(run) {
				oddities++
			}
			at = end
			continue
		}
		end = wordEnd(run, at)
		switch word, cluster := run[at:end], longestCluster(run[at:end]); {
		case len(word) >= 24 || cluster >= 7:
			oddities += 1 + len(word)/7
		case cluster == len(word) && !isAcronym(word) || cluster >= 5 && cluster < len(word):
			oddities++
		}
		if hasLoneQ(run[at:end]) {
			oddities++
		}
		at = end
	}
	return pieces, oddities
}

// acronyms have no vowel, and are common in identifiers.
var acronyms = setOf("xml html http https sql jdbc tcp ssl tls ssh dns csv pdf rpc grpc jwt jvm css ftp smtp cfg ctx src dst msg str tmp")

func isAcronym(word string) bool {
	return len(word) >= 3 && len(word) <= 5 && acronyms[strings.ToLower(word)]
}

// hasLoneQ reports whether a word has a q before a letter that no word has there. "SQL" counts as a word.
func hasLoneQ(word string) bool {
	for i := 1; i < len(word); i++ {
		if next := word[i] | 0x20; word[i-1]|0x20 == 'q' && next != 'u' && next != 'l' {
			return true
		}
	}
	return false
}

// longestCluster returns the length of the longest run of consonants in a word.
func longestCluster(word string) (longest int) {
	size := 0
	for i := range len(word) {
		if size++; strings.IndexByte("aeiouy", word[i]|0x20) >= 0 {
			size = 0
		}
		longest = max(longest, size)
	}
	return longest
}

func isHexDigit(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

func isUUID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && all(text, func(c byte) bool { return c == '-' || isHexDigit(c) })
}

// generatedInMixedCase reports whether a text looks random and has letters of both cases. That leaves out hashes and UUIDs, which more
// often name things than protect them.
func generatedInMixedCase(text string) bool {
	return has(text, isUpper) && has(text, isLower) && generated(text)
}

// mixesDigits reports whether a letter and a digit stand side by side, as in "hunter2" and not in "report-2024".
func mixesDigits(text string) bool {
	for i := 1; i < len(text); i++ {
		if isAlnum(text[i-1]) && isAlnum(text[i]) && isDigit(text[i-1]) != isDigit(text[i]) {
			return true
		}
	}
	return false
}

// distinctive reports whether a text is unlikely to turn up by chance, so that it can be masked wherever it does.
func distinctive(text string) bool {
	return len(text) >= 8 && !has(text, isSpace) && has(text, isLetter) && (len(text) >= 16 || has(text, isDigit) || generated(text))
}

// testTokenWords are found in the credentials that people make up for tests.
var testTokenWords = strings.Fields("token secret bearer jwt fake dummy")

// tokenLike reports whether a text under the name "token" looks like a credential, and not like a parser's keyword, identifier, number or
// operator.
func tokenLike(text string) bool {
	if len(text) < shortestWithin || has(text, isSpace) || !isAlnum(text[0]) && !generated(text) {
		return false
	}
	digits := 0
	for i := range len(text) {
		if isDigit(text[i]) {
			digits++
		}
	}
	if has(text, isLetter) && (digits >= 3 || len(text) >= 8 && mixesDigits(text)) || digits == len(text) && digits >= 12 || generated(text) {
		return true
	}
	hyphens := strings.Count(text, "-")
	isNumberedPhrase := hyphens > 0 && digits > 0 && len(text) >= 10 && has(text, isLetter)
	if isNumberedPhrase || hyphens > 0 && (len(text) >= 16 || hasPrefixFold(text, "tok-") || hasSuffixFold(text, "-key")) {
		return true
	}
	lower := strings.ToLower(text)
	return slices.ContainsFunc(testTokenWords, func(word string) bool { return strings.Contains(lower, word) && len(lower) > len(word)+1 })
}

var (
	// accounts are the customary names of users and roles.
	accounts = setOf(`admin administrator root superuser user username guest anonymous test tester testuser demo api postgres mysql sa
		operator manager editor viewer reader writer member owner author moderator customer client student teacher employee service`)
	// commonWords are those of more than five letters that tests use as passwords and programs as ordinary data.
	commonWords = setOf(`default public private system master server database localhost example sample testing development production
		staging internal external normal simple strong change changed correct incorrect invalid unknown another second current hidden
		masked redacted filtered bearer digest enabled disabled active string number object foobar original updated access refresh
		session secure postgresql mariadb sqlite oracle mongodb rabbitmq elastic keycloak grafana docker python django spring tomcat
		github google support developer account backup monitor readonly application project office orders company`)
	// complaints are what a message says of a secret, and what stands for none.
	complaints = setOf(`required missing invalid wrong incorrect empty blank expired mismatch denied rejected unknown unset unauthorized
		forbidden failed changed updated valid must cannot should too enter please`)
	nothings = setOf("none null nil undefined true false")
)

// isCommonWord reports whether a secret is a word or a number that innocent data has too. It is masked only where it stands as a secret.
func isCommonWord(secret string) bool {
	if len(secret) > 20 {
		return strings.Trim(secret, secret[:1]) == ""
	}
	word := strings.ToLower(strings.Trim(secret, identifierQuotes))
	if utf8.RuneCountInString(word) < shortestWithin && !mixesDigits(word) || strings.Trim(word, word[:1]) == "" {
		return true
	}
	return accounts[word] || commonWords[word] || nothings[word] || complaints[word] || strings.HasPrefix("1234567890", word) ||
		all(word, func(c byte) bool { return isLetter(c) || c == '_' || c == '-' }) && isSecretWord(strings.Join(wordsOf(word), ""))
}

// isMessage reports whether a text is a message about a password, such as "This field is required.", and not a passphrase.
func isMessage(text string) bool {
	return len(text) < 200 && strings.Contains(text, " ") && !mixesDigits(text) && !strings.Contains(text, "=") &&
		complaints.hasAny(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" .,:!", r) }))
}
