package mask

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rootline/rootline/trace"
)

// A suspicion is how much a name says about the value under it. The higher it is, the less the value has to look like a secret.
type suspicion int

const (
	// descriptive is for a name such as "kind", which holds no secret even as a field of one.
	descriptive suspicion = iota - 1
	innocent
	// ifDigits is for "pin" and "card number".
	ifDigits
	// ifMixedCase is for a key that may as well be a cache's, and ifGenerated for a signature or the fields of a token.
	ifMixedCase
	ifGenerated
	// ifTokenLike is for "token", which a parser has too.
	ifTokenLike
	// ifLong is for the value after one that is a secret's name.
	ifLong
	// probable is for the fields of a secret, and for a name that only has "password" in it. Up to here, a value is masked
	// where it stands, and elsewhere only if it is distinctive.
	probable
	// ifText is for a name under which any text is a secret, and a number is not: "pass", "master key".
	ifText
	certain
)

// covers reports whether a value looks enough like a secret to be masked under this suspicion.
func (s suspicion) covers(v *trace.Value) bool {
	text := v.Text
	switch {
	case text == "" || s <= innocent || labelAt(text) == len(text):
		return false
	case s == ifDigits:
		return len(text) >= shortestWhole && isDigit(text[0]) && all(text, func(c byte) bool { return isDigit(c) || c == ' ' || c == '-' })
	case v.Kind == trace.Number:
		return s == certain
	case s == ifMixedCase:
		return generatedInMixedCase(text)
	case s == ifGenerated:
		return generated(text) || v.Kind == trace.Bytes && isBinary(text)
	case s == ifTokenLike:
		return tokenLike(text) || v.Kind == trace.Bytes && isBinary(text)
	case s == ifLong:
		return len(text) >= shortestWithin && !isMessage(text) && !strings.HasPrefix(text, "--")
	case s == probable:
		return len(text) >= shortestWhole && !isMessage(text)
	}
	return !isMessage(text)
}

// isBinary reports whether some bytes may be a raw key.
func isBinary(text string) bool { return len(text) >= 16 && !utf8.ValidString(text) }

// spreads reports whether a value that is masked under such a name is masked everywhere else too.
func (s suspicion) spreads(text string) bool {
	return s >= ifText || s == ifDigits || distinctive(text) || isBinary(text)
}

// forFields returns the weaker suspicion that the fields of a record inherit from the record's name.
func (s suspicion) forFields() suspicion {
	switch {
	case s >= ifText:
		return probable
	case s >= ifTokenLike:
		return ifGenerated
	}
	return innocent
}

var (
	// passwordWords and secretWords count at the end of a word too, as in "dbpassword".
	passwordWords = strings.Fields("password passwd passphrase passcode")
	secretWords   = slices.Concat(passwordWords, strings.Fields(`secret authorization cookie credential apikey privatekey accesskey
		signingkey encryptionkey secretkey sessionkey sessionid accesstoken authtoken refreshtoken apitoken`))
	// abbreviations count only as whole words.
	abbreviations = setOf("pwd pw jwt otp totp cvv cvc creds")
	// descriptions end a name that describes a secret, and holds none.
	descriptions = setOf(`name namespace type kind file filename path dir url uri endpoint len length count size index idx pos position
		offset line expiry expire ttl timeout policy err error enabled required attempt id slug prompt label field format prefix
		pattern regex message msg help user username host domain port scope algorithm method scheme class mode backend provider`)
	// holders end a name that says in which form it holds a secret, as in "secret_value".
	holders = setOf("hash value val data byte str string text plain raw hex b base header jar content")
	// prepositions begin the part of a name that says whose a secret is, as in "password_for_user".
	prepositions = setOf("for by of from to in")

	// tokenKinds come before "token" in the name of a credential.
	tokenKinds = setOf(`id csrf xsrf session bearer reset oauth security bot secret private personal verification invite login user
		admin app client service vault`)
	// keyKinds come before "key" in the name of a credential, and lookupKinds in that of a key by which something is found.
	keyKinds = setOf(`master license licence subscription hmac aes rsa ssh tls ssl auth crypto cipher decryption sign shared consumer
		admin aws azure priv webhook fernet`)
	lookupKinds = setOf(`cache sort primary foreign partition routing row object idempotency public pub socket map dict hash lookup group
		index unique composite natural lock dedup shard message config data item entry field storage bucket redis context translation`)
	// otherPasses come before a "pass" that is no password.
	otherPasses = setOf("first second third last next one two single multi render compiler by low high band should must will did to all")
)

func isSecretWord(word string) bool { return slices.Contains(secretWords, word) }

func endsWithAny(word string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

const (
	shortestName, longestName = 2, 80
	// maxNames bounds the cache, since the keys of maps are names too.
	maxNames = 1 << 14
)

// suspect returns the suspicion that a name casts on the value under it. It caches the answers of [Masker.classify].
func (m *Masker) suspect(name string) suspicion {
	if len(name) < shortestName || len(name) > longestName {
		return innocent
	}
	recent := &m.recent[byte(len(name))*31+name[0]*7+name[1]*3+name[len(name)-1]]
	if recent.name != name {
		*recent = m.lookUp(name)
	}
	return recent.level
}

// A namedLevel is a cached name with the suspicion that it casts.
type namedLevel struct {
	name  string
	level suspicion
}

// lookUp returns a name's suspicion from the larger cache, and classifies the name if it is not there.
func (m *Masker) lookUp(name string) namedLevel {
	named, cached := m.names[name]
	if !cached {
		if len(m.names) >= maxNames {
			clear(m.names)
		}
		// The name may be a part of a long text, which must not stay in memory.
		named = namedLevel{strings.Clone(name), m.classify(name)}
		m.names[named.name] = named
	}
	return named
}

// classify works out the suspicion that a name casts from its words, of which the last counts most.
func (m *Masker) classify(name string) suspicion {
	words, level := wordsOf(name), innocent
	for i, word := range words {
		last := i == len(words)-1 || prepositions[words[i+1]]
		own := m.classifyWord(words[:i+1], name)
		switch singular := strings.TrimSuffix(word, "s"); {
		case own > innocent && last:
			return max(own, level)
		case own > innocent && (endsWithAny(singular, passwordWords) || own == certain && singular == "key" || m.policy.ends(words[:i+1])):
			level = probable
		case own >= ifTokenLike && i == len(words)-2 && holders[strings.TrimSuffix(words[i+1], "s")]:
			return min(own, probable)
		case own >= ifTokenLike && word != "auth" && word != "pass":
			level = max(level, ifTokenLike)
		case i < len(words)-1:
		case descriptions[singular] || descriptions[word]:
			return classifyDescription(words)
		}
	}
	return level
}

// classifyDescription returns the suspicion for a name that ends in a word such as "url" or "id". Only "webhook url" and "secret id" may
// hold a secret.
func classifyDescription(words []string) suspicion {
	if n := len(words); n > 1 && (words[n-2] == "webhook" && words[n-1] == "url" || words[n-2] == "secret" && words[n-1] == "id") {
		return ifGenerated
	}
	return descriptive
}

// classifyWord returns the suspicion that the last of some words of a name casts, given the words before it.
func (m *Masker) classifyWord(words []string, name string) suspicion {
	whole, before := lastOf(words), lastOf(words[:len(words)-1])
	word := strings.TrimSuffix(whole, "s")
	switch {
	case abbreviations[word] || abbreviations[whole] || endsWithAny(before+word, secretWords) || m.policy.ends(words):
		return certain
	case word == "code" && (before == "otp" || before == "totp"):
		return certain
	case whole == "pass" && !otherPasses[before], whole == "dbpass", before+word == "basicauth", whole == "pepper":
		return ifText
	case word == "token" && (tokenKinds[before] || isProvider(before)), word == "csrftoken", word == "token" && before != "" && isHeader(name):
		return probable
	case strings.HasSuffix(word, "token"), word == "auth", before+word == "authcode":
		return ifTokenLike
	case word == "key":
		return classifyKey(before, name)
	case word == "signature" || word == "sig":
		return ifGenerated
	case word == "pin" || word == "pincode" || slices.Contains([]string{"pincode", "cardnumber", "cardno", "creditcard"}, before+word):
		return ifDigits
	}
	return innocent
}

// classifyKey returns the suspicion for the word "key" in a name. The kind is the word before it, as in "master key" or "cache key".
func classifyKey(kind, name string) suspicion {
	switch {
	case kind == "" || lookupKinds[kind]:
		return innocent
	case keyKinds[kind] || isProvider(kind):
		return ifText
	case kind == "account" || kind == "client" || kind == "app" || kind == "application":
		return ifTokenLike
	case !has(name, isLower) || isHeader(name):
		return ifGenerated
	}
	return ifMixedCase
}

// isHeader reports whether a name has a hyphen within it, as an HTTP header's does.
func isHeader(name string) bool { return strings.Contains(strings.TrimLeft(name, "-"), "-") }

// These begin the words that name a parser's types and functions, and those that deal with logins.
var (
	parserWords = strings.Fields("lex pars tokeniz tokenis scann grammar syntax")
	loginWords  = strings.Fields("authen authoriz oauth login credential bearer")
)

// tokenLevelIn returns the suspicion on a "token" of a function or a type.
func (m *Masker) tokenLevelIn(owner string) suspicion {
	level, cached := m.owners[owner]
	if !cached {
		if len(m.owners) >= maxNames {
			clear(m.owners)
		}
		level = classifyOwner(owner)
		m.owners[strings.Clone(owner)] = level
	}
	return level
}

// classifyOwner returns the suspicion on a "token" in a function or a type of some name: higher if it deals with logins, and lower if it
// is a parser's.
func classifyOwner(owner string) suspicion {
	level := ifTokenLike
	for _, word := range wordsOf(owner) {
		begins := func(start string) bool { return strings.HasPrefix(word, start) }
		if word == "auth" || slices.ContainsFunc(loginWords, begins) {
			return probable
		} else if slices.ContainsFunc(parserWords, begins) {
			level = ifGenerated
		}
	}
	return level
}
