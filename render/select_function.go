package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// receiverMarks takes the marks off a Go method's receiver, so that a name can be typed without them.
var receiverMarks = strings.NewReplacer("(", "", ")", "", "*", "")

// selectFunctions returns the function that a user means by a full name, a short name, the end of a name, or FILE:LINE. It returns several
// only if they have the same name, as overloads do.
func selectFunctions(r *trace.Recording, typed string) ([]*trace.Function, error) {
	if f := functionAt(r, typed); f != nil {
		return []*trace.Function{f}, nil
	}
	plain := receiverMarks.Replace(typed)
	hasName := func(f *trace.Function) bool { return f.Name == typed || f.Short == typed }
	for _, matches := range []func(*trace.Function) bool{
		hasName,
		func(f *trace.Function) bool { return endsWithName(f.Name, plain) || endsWithName(f.Short, plain) },
		func(f *trace.Function) bool {
			lower := strings.ToLower(plain)
			return endsWithName(strings.ToLower(f.Name), lower) || endsWithName(strings.ToLower(f.Short), lower)
		},
	} {
		found := slices.DeleteFunc(r.Functions(), func(f *trace.Function) bool { return !matches(f) })
		if len(found) == 0 {
			continue
		}
		if hasName(found[0]) || !slices.ContainsFunc(found, func(f *trace.Function) bool { return f.Name != found[0].Name }) {
			return found, nil
		}
		return nil, fmt.Errorf("%q is the end of %d functions' names; give more of one, or its FILE:LINE: %s",
			cut(typed, medium), len(found), functionList(found))
	}
	var names []string
	for _, f := range r.Functions() {
		names = append(names, cmp.Or(f.Short, f.Name))
	}
	return nil, fmt.Errorf("no function that was recorded matches %q.%s", cut(typed, medium), NearestNames(typed, names))
}

// endsWithName reports whether a qualified name ends with some whole parts.
func endsWithName(name, parts string) bool {
	qualifier, found := strings.CutSuffix(receiverMarks.Replace(name), parts)
	return found && parts != "" && (qualifier == "" || strings.ContainsAny(qualifier[len(qualifier)-1:], "./$:"))
}

// functionAt returns the innermost function whose source has a line that was typed as FILE:LINE, or nil. FILE may be the end of a path,
// if only one such file has a function there.
func functionAt(r *trace.Recording, typed string) (innermost *trace.Function) {
	colon := strings.LastIndexByte(typed, ':')
	line, err := strconv.Atoi(typed[colon+1:])
	if colon <= 0 || err != nil {
		return nil
	}
	var inFile, inLongerPath []*trace.Function
	for _, f := range r.Functions() {
		source := r.Source(f.ID)
		switch {
		case f.Line != line && (source == nil || line < source.Line || line >= source.Line+len(source.Lines)):
		case f.File == typed[:colon]:
			inFile = append(inFile, f)
		case strings.HasSuffix(f.File, "/"+typed[:colon]):
			inLongerPath = append(inLongerPath, f)
		}
	}
	if inFile == nil {
		inFile = inLongerPath
	}
	for _, f := range inFile {
		if f.File != inFile[0].File {
			return nil
		}
		if innermost == nil || f.Line > innermost.Line {
			innermost = f
		}
	}
	return innermost
}

// functionList names the first few of some functions, each with its place.
func functionList(functions []*trace.Function) string {
	const most = 8
	var names []string
	for _, f := range functions[:min(len(functions), most)] {
		names = append(names, shortName(f)+" ("+oneLine(f.Where(), medium)+")")
	}
	if len(functions) > most {
		names = append(names, fmt.Sprint("and ", len(functions)-most, " more"))
	}
	return strings.Join(names, ", ")
}
