package mask

import "strings"

const shortestCard, longestCard = 14, 16

// issuers has the ranges of the first four digits of the large networks' cards, with the usual length of their numbers.
var issuers = []struct {
	first, last string
	length      int
}{
	{"4000", "4999", 16},                       // Visa
	{"5100", "5599", 16}, {"2221", "2720", 16}, // Mastercard
	{"3400", "3499", 15}, {"3700", "3799", 15}, // American Express
	{"6011", "6011", 16}, {"6440", "6599", 16}, // Discover
	{"3528", "3589", 16},                                             // JCB
	{"3000", "3059", 14}, {"3600", "3699", 14}, {"3800", "3899", 14}, // Diners Club
	{"6200", "6299", 16}, // UnionPay
}

// isCard reports whether some digits have an issuer's prefix and length, and pass the Luhn check.
func isCard(digits string) bool {
	if len(digits) < shortestCard || len(digits) > longestCard || !all(digits, isDigit) {
		return false
	}
	sum := 0
	for i := range len(digits) {
		n := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += n%10 + n/10
	}
	for _, issuer := range issuers {
		if len(digits) == issuer.length && issuer.first <= digits[:4] && digits[:4] <= issuer.last {
			return sum%10 == 0
		}
	}
	return false
}

// cards masks the payment card numbers in the text, which may be written in groups. It looks only at two bytes in each stride, since any
// such number has a digit in one of them.
func (s *scan) cards() {
	const stride = shortestCard - 1
	text, done := s.text, 0
	for at := stride; at < len(text); at += stride {
		if at < done || !isDigit(text[at]) && !isDigit(text[at-1]) {
			continue
		}
		inNumber := func(c byte) bool { return isDigit(c) || c == ' ' || c == '-' }
		start := done + skipBack(text[done:], at-done, inNumber)
		for done = skip(text, at, inNumber); start+shortestCard <= done; start++ {
			if isDigit(text[start]) {
				start = s.card(start)
			}
		}
	}
}

// card masks and learns the card number that begins at an offset, and returns its end. If there is none, it returns the end of the first
// group of digits.
func (s *scan) card(start int) int {
	text := s.text
	first := skip(text, start, isDigit)
	// The digits of a fraction, a hash or a UUID are no card's.
	if !beginsWord(text, start) || start > 1 && strings.IndexByte(".-", text[start-1]) >= 0 && isHexDigit(text[start-2]) {
		return first
	}
	end, digits := first, text[start:first]
	for first-start == 4 && len(digits) < shortestCard && end+1 < len(text) && text[end] == text[first] &&
		strings.IndexByte(" -", text[end]) >= 0 {
		next := skip(text, end+1, isDigit)
		if next-end-1 < 4 {
			return first
		}
		digits, end = digits+text[end+1:next], next
	}
	if !isCard(digits) || !endsWord(text, end) || end+1 < len(text) && strings.IndexByte(".-", text[end]) >= 0 && isDigit(text[end+1]) {
		return first
	}
	s.known.add(digits, false)
	s.found = append(s.found, finding{start, end, s.known.label(digits)})
	return end
}
