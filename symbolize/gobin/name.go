package gobin

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Name is a symbol as people write it: unescaped, and without type arguments.
type Name struct {
	Package string
	// Local is the rest, such as "(*Service).Retry.func1".
	Local string
}

// ParseName takes a function's or a type's symbol apart. One that the compiler made up
// may have no package.
func ParseName(symbol string) Name {
	symbol = withoutTypeArguments(symbol)
	slash := strings.LastIndexByte(symbol, '/') + 1
	dot := strings.IndexByte(symbol[slash:], '.')
	if dot < 0 || strings.Contains(symbol[:slash+dot], ":") {
		return Name{Local: symbol}
	}
	name := Name{symbol[:slash+dot], symbol[slash+dot+1:]}
	if unescaped, err := url.PathUnescape(name.Package); err == nil {
		name.Package = unescaped
	}
	return name
}

func withoutTypeArguments(symbol string) string {
	if !strings.Contains(symbol, "[") {
		return symbol
	}
	var plain strings.Builder
	depth := 0
	for _, r := range symbol {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case depth == 0:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// String returns the full name.
func (n Name) String() string {
	if n.Package == "" {
		return n.Local
	}
	return n.Package + "." + n.Local
}

var majorVersion = regexp.MustCompile(`[./]v\d+$`)

// Short returns the name with only the last element of its package.
func (n Name) Short() string {
	return path.Base(majorVersion.ReplaceAllString(n.Package, "")) + "." + n.Local
}

var closureSuffix = regexp.MustCompile(`(\.func\d+|-range\d+)(\.func\d+|\.\d+|-range\d+)*$`)

// Owner returns the declared function around a closure, with the suffix that names the
// closure. For any other function it returns n and "".
func (n Name) Owner() (Name, string) {
	suffix := closureSuffix.FindString(n.Local)
	return Name{n.Package, strings.TrimSuffix(n.Local, suffix)}, suffix
}
