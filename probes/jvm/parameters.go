package jvm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

var (
	// noCode matches what may have brackets and commas that are not the declaration's own.
	noCode = regexp.MustCompile(`"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|//.*|(?s:/\*.*?\*/)`)
	// innermost matches an annotation's arguments or a type's, if they have no others within them.
	innermost   = regexp.MustCompile(`@[\w.]+\s*\([^()]*\)|<[\w\s.,?&@\[\]]*>`)
	declaration = regexp.MustCompile(`([\pL\pN_$]+)\s*\(([^()]*)\)\s*(?:throws\s[\w\s.,]+)?\{`)
	// typedName has a parameter's name as its group.
	typedName = regexp.MustCompile(`[\pL\pN_$][\s.\[\]]*[\s.\]]([\pL_$][\pL\pN_$]*)[\s\[\]]*$`)
)

// nameParameters takes the names that a class file lacks from the method's declaration, so that a password can be masked by name.
// The heading is the source up to the method's first line of code.
func nameParameters(f *trace.Function, heading []string) {
	unnamed := f.Parameters
	if len(unnamed) > 0 && unnamed[0] == "this" {
		unnamed = unnamed[1:]
	}
	if len(unnamed) == 0 || unnamed[len(unnamed)-1] != "arg"+strconv.Itoa(len(unnamed)-1) || !strings.HasSuffix(f.File, ".java") {
		return
	}
	dot := strings.LastIndexByte(f.Name, '.')
	class, method, mostAdded := f.Name[:max(dot, 0)], f.Name[dot+1:], 0
	if method == "<init>" {
		// The compiler adds parameters before those of an enum or an inner class. A local class gets some after its own too.
		if method = class[strings.LastIndexAny(class, ".$")+1:]; method == strings.TrimLeft(method, "0123456789") {
			mostAdded = 2
		}
	}
	code := noCode.ReplaceAllString(strings.Join(heading, "\n"), " ")
	for innermost.MatchString(code) {
		code = innermost.ReplaceAllString(code, " ")
	}
	for _, match := range slices.Backward(declaration.FindAllStringSubmatch(code, -1)) {
		if names := declaredNames(match[2]); match[1] == method && names != nil {
			if added := len(unnamed) - len(names); added >= 0 && added <= mostAdded {
				copy(unnamed[added:], names)
			}
			return
		}
	}
}

// declaredNames returns the names in a list of parameters, or nil for any other text, such as the arguments of an anonymous class.
func declaredNames(list string) (names []string) {
	for parameter := range strings.SplitSeq(list, ",") {
		match := typedName.FindStringSubmatch(parameter)
		if match == nil {
			return nil
		}
		names = append(names, match[1])
	}
	return names
}
