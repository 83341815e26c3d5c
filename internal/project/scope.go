package project

import (
	"fmt"
	"strings"
	"unicode"
)

// Scope is the code that is recorded: the project's own, plus and minus some packages.
type Scope struct {
	*Project
	// Include and Exclude hold packages, each of which stands for those beneath it too.
	Include, Exclude []string
}

// NewScope returns the scope for the packages of --include and --exclude, as users type them, with or without a wildcard at the end.
func NewScope(p *Project, include, exclude []string) (*Scope, error) {
	s := &Scope{Project: p}
	var err error
	if s.Include, err = parsePackagePrefixes("--include", include); err != nil {
		return nil, err
	}
	if s.Exclude, err = parsePackagePrefixes("--exclude", exclude); err != nil {
		return nil, err
	}
	return s, nil
}

// parsePackagePrefixes strips the wildcards from the packages that a flag was given, and rejects what is no package name.
func parsePackagePrefixes(flag string, typed []string) ([]string, error) {
	var clean []string
	for _, text := range typed {
		prefix := strings.TrimRight(strings.TrimSpace(text), "./*")
		if prefix == "" || strings.ContainsAny(prefix[:1], "./-") || strings.ContainsAny(prefix, `"'=*`) ||
			strings.ContainsFunc(prefix, unicode.IsSpace) {
			return nil, fmt.Errorf("%s %q is not a package: give an import path or its start, such as example.com/shop/pay", flag, text)
		}
		clean = append(clean, prefix)
	}
	return clean, nil
}

// Contains reports whether a package is recorded, given whether it is the project's own. The
// longest prefix decides, and of two equal ones the exclusion.
func (s *Scope) Contains(pkg string, own bool) bool {
	in, out := longestPrefixLength(s.Include, pkg), longestPrefixLength(s.Exclude, pkg)
	return in > out || own && out == 0
}

// longestPrefixLength returns the length of the longest prefix that a package is within, or 0.
func longestPrefixLength(prefixes []string, pkg string) int {
	size := 0
	for _, prefix := range prefixes {
		if Within(pkg, prefix) {
			size = max(size, len(prefix))
		}
	}
	return size
}

// Within reports whether a package is prefix or lies beneath it. "shop/pay" does not hold
// "shop/payments".
func Within(pkg, prefix string) bool {
	rest, found := strings.CutPrefix(pkg, prefix)
	return found && prefix != "" && (rest == "" || rest[0] == '/' || rest[0] == '.')
}
