package sql

import (
	"regexp"
	"strings"
)

// Detail says how much of a statement [Normalize] keeps. What it does not keep becomes a question mark.
type Detail int

// The levels of detail.
const (
	WithoutLiterals Detail = iota
	// WithLiterals keeps literals, and the case of names in double quotes.
	WithLiterals
	// WithPlaceholders also keeps the names and the numbers of placeholders.
	WithPlaceholders
)

var (
	valueList    = regexp.MustCompile(`\?(?: ?, ?\?)+`)
	rowList      = regexp.MustCompile(`\(\?\)(?: ?, ?\(\?\))+`)
	extraSpacing = strings.NewReplacer(" ( ", "(", "( ", "(", " )", ")", " ,", ",", ", ", ",", " = ", "=", " (", "(")
)

// Normalize returns a statement in lower case, without comments, with the least spacing, and with each list of question marks
// reduced to one. It also counts the placeholders that have a name or a number.
func Normalize(statement string, detail Detail) (_ string, placeholders int) {
	// keptMark stands for a token that is kept as it is, while the text around it is rewritten.
	const keptMark = "\x00"
	statement = strings.ReplaceAll(statement, keptMark, `\0`)
	var kept []string
	var marked strings.Builder
	end := 0
	for token := range Tokens(statement) {
		if token.Kind == Comment {
			continue
		}
		if token.Start > end {
			marked.WriteByte(' ')
		}
		end = token.End()
		isLiteral := token.Kind == Literal || token.Kind == Number
		// In MySQL, @name is a variable.
		isPlaceholder := token.Kind == Placeholder && token.Text[0] != '@'
		isNamed := isPlaceholder && token.Text != "?" && token.Text != "%s"
		if isNamed {
			placeholders++
		}
		switch {
		case (isLiteral || token.Text[0] == '"') && detail >= WithLiterals, isNamed && detail == WithPlaceholders:
			kept = append(kept, token.Text)
			marked.WriteString(keptMark)
		case isLiteral, isPlaceholder:
			marked.WriteByte('?')
		default:
			marked.WriteString(strings.ToLower(token.Text))
		}
	}
	compact := extraSpacing.Replace(strings.Trim(marked.String(), " ;"))
	compact = rowList.ReplaceAllString(valueList.ReplaceAllString(compact, "?"), "(?)")
	var normal strings.Builder
	for i, between := range strings.Split(compact, keptMark) {
		if i > 0 {
			normal.WriteString(kept[i-1])
		}
		normal.WriteString(between)
	}
	return normal.String(), placeholders
}
