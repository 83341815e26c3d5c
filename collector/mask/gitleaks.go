package mask

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// A rule is one of gitleaks' default rules, each of which finds one provider's credentials.
type rule struct {
	ID, Regex, Path string
	Keywords        []string
	SecretGroup     int
	// Entropy is the least that the secret has, in bits a byte.
	Entropy  float64
	compiled func() *regexp.Regexp
}

// A ruleSet holds the gitleaks rules that are used, indexed by their keywords.
type ruleSet struct {
	Rules    []rule
	keywords keywordIndex
	// providers has the first word of each rule's name.
	providers set
}

// anyNameStart begins the rules that look for a provider's name before the secret. It finds nothing more, and is slow.
const anyNameStart = `[\w.-]{0,50}?`

// rules are read when a text first looks like a key, and each is compiled when its keyword first turns up.
var rules = sync.OnceValue(func() *ruleSet {
	s := &ruleSet{providers: set{}}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), s); err != nil {
		panic(err)
	}
	// Some rules are for certain files, or for public IDs. The generic rule takes a cache's key for a secret, and names do its work here.
	s.Rules = slices.DeleteFunc(s.Rules, func(r rule) bool {
		return r.Path != "" || r.ID == "generic-api-key" || strings.HasSuffix(r.ID, "-client-id") || strings.HasPrefix(r.ID, "curl-")
	})
	for i := range s.Rules {
		r := &s.Rules[i]
		r.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.ReplaceAll(r.Regex, anyNameStart, "")) })
		for _, keyword := range r.Keywords {
			s.keywords.add(keyword, i)
		}
		provider, _, _ := strings.Cut(r.ID, "-")
		s.providers[provider] = true
	}
	return s
})

// ordinaryWords begin the names of rules, and of other things too.
var ordinaryWords = setOf("age defined linear new square readme notion lob vault jira kubernetes")

// isProvider reports whether a word is the name of a service that gives out keys.
func isProvider(word string) bool {
	return word != "" && !ordinaryWords[word] && rules().providers[word]
}

const (
	shortestKey = 16
	// The rules are tried on keyContext bytes before a word that looks generated, and on the word's first longestKey bytes.
	keyContext, longestKey = 48, 1 << 10
)

// providerKeys masks the API keys of known providers, by trying the gitleaks rules around each long word that looks generated.
func (s *scan) providerKeys() {
	text, done := s.text, 0
	for at := shortestKey - 1; at < len(text); at += shortestKey {
		if at < done || !isKeyByte(text[at]) {
			continue
		}
		start := done + skipBack(text[done:], at-done, isKeyByte)
		if done = skip(text, at, isKeyByte); done-start >= shortestKey && generated(window(text[:done], start, longestKey)) {
			end := min(skip(text, done, func(c byte) bool { return c == '=' })+2, start+longestKey, len(text))
			s.tryRules(max(start-keyContext, 0), end)
		}
	}
}

// tryRules masks what the gitleaks rules find in a stretch of the text. It tries only those whose keywords are in the stretch.
func (s *scan) tryRules(start, end int) {
	text, all := s.text[start:end], rules()
	tried := make([]int, 0, 8)
	for _, number := range all.keywords.all(text) {
		if slices.Contains(tried, number) {
			continue
		}
		tried = append(tried, number)
		r := &all.Rules[number]
		for _, match := range r.compiled().FindAllStringSubmatchIndex(text, -1) {
			from, to := r.secretIn(match)
			// A match within a longer run of base64 is chance.
			whole := beginsWord(s.text, start+from) && (endsWord(s.text, start+to) || !isAlnum(text[to-1]))
			if secret := text[from:to]; whole && entropy(secret) > r.Entropy && generated(secret) {
				s.hide(start+from, start+to, certain)
			}
		}
	}
}

// secretIn returns the group that the rule names, or else the first that is long enough for a secret, or else the whole match.
func (r *rule) secretIn(match []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(match); group++ {
		if start, end = match[2*group], match[2*group+1]; end-start >= 8 {
			return start, end
		}
	}
	return match[0], match[1]
}

// entropy returns a text's Shannon entropy, in bits a byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
