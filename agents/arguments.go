package agents

import (
	"context"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// argumentKinds returns the kind of each argument in a tool's input.
func argumentKinds(input reflect.Type) map[string]reflect.Kind {
	kinds := map[string]reflect.Kind{}
	for _, field := range reflect.VisibleFields(input) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kinds[name] = field.Type.Kind()
	}
	return kinds
}

// coerceArguments is MCP middleware that converts a tool call's arguments to the schema's types before they are validated. Models write an
// ID or a value as a bare number, a page in quotes, and null for an argument that is not given.
func (s *server) coerceArguments(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		var arguments map[string]json.RawMessage
		if !isCall || call.Params == nil || json.Unmarshal(call.Params.Arguments, &arguments) != nil || arguments == nil {
			return next(ctx, method, request)
		}
		for name, value := range arguments {
			// This takes a number with or without quotes, and keeps its digits as they were written.
			var number json.Number
			switch kind := s.arguments[call.Params.Name][name]; {
			case string(value) == "null":
				delete(arguments, name)
			case json.Unmarshal(value, &number) != nil:
			case kind == reflect.String:
				arguments[name] = json.RawMessage(strconv.Quote(number.String()))
			case kind == reflect.Int:
				arguments[name] = json.RawMessage(number)
			}
		}
		var err error
		if call.Params.Arguments, err = json.Marshal(arguments); err != nil {
			return nil, err
		}
		return next(ctx, method, request)
	}
}
