package weave

import (
	"fmt"
	"go/ast"
	"go/types"
)

// handlerCode returns the code with which a function begins if it takes an http.ResponseWriter and an *http.Request, and otherwise "".
// The names are those of its receiver, if any, and its parameters. The probe checks the arguments' real types.
func handlerCode(params *ast.FieldList, names []string) string {
	var writer, request string
	next := len(names) - params.NumFields()
	for _, field := range params.List {
		switch types.ExprString(field.Type) {
		case "http.ResponseWriter":
			writer = names[next]
		case "*http.Request":
			request = names[next]
		}
		next += max(len(field.Names), 1)
	}
	if writer == "" || request == "" {
		return ""
	}
	return fmt.Sprintf("defer _rlHandling(%s,%s)();", writer, request)
}
