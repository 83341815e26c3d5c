package diagnose

import (
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// loadErrors are the types of the errors which say that code could not be found, compiled or linked.
var loadErrors = []string{
	"ModuleNotFoundError", "ImportError", "SyntaxError", "IndentationError", "TabError",
	"java.lang.ClassNotFoundException", "java.lang.UnsupportedClassVersionError", "java.lang.ClassFormatError",
}

// findLoadError reports whether the subject failed in loading code, with no recorded function to blame. If so, the failure is given
// the message and the place of the error's root cause.
func (c *analysis) findLoadError() bool {
	if c.Failure.Error == nil {
		return false
	}
	blamable := map[string]bool{}
	for _, f := range c.recording.Functions() {
		blamable[f.Name] = !f.Test
	}
	// The body of a script is a call, and yet an import in it is no function's doing.
	for n := range c.Tree.Roots() {
		if c.Subject.Kind == trace.Program && isModuleBody(n.Name()) {
			blamable[n.Name()] = false
		}
	}
	root := c.Failure.Error
	for err := root; err != nil; err = err.Cause {
		if slices.ContainsFunc(err.Stack, func(f trace.Frame) bool { return blamable[f.Function] }) {
			return false
		}
		// An import that failed may have been tried because another had.
		if !slices.Contains(loadErrors, root.Type) && len(err.Stack) > 0 {
			root = err
		}
	}
	// Outside every call, the error is in the top level of a module that was being imported or collected.
	atTopLevel := c.Subject.Kind == trace.Program && c.Failure.Span == 0 && !c.throwerOf(root, trace.Node{}).Valid() &&
		slices.ContainsFunc(root.Stack, func(f trace.Frame) bool { return isModuleBody(f.Function) })
	if !atTopLevel && !slices.Contains(loadErrors, root.Type) {
		return false
	}
	c.LoadError, c.Failure.Message = true, errorText(root)
	if i := slices.IndexFunc(root.Stack, func(f trace.Frame) bool { return isInProject(f.File) }); i >= 0 {
		c.Failure.Location = root.Stack[i].Location
	}
	return true
}

func isModuleBody(function string) bool { return strings.HasSuffix(function, "<module>") }

// isInProject reports whether a recording names a file of the project, which it does by a relative path.
func isInProject(file string) bool {
	return file != "" && !path.IsAbs(file) && file[0] != '<' && !strings.Contains(file, "site-packages/")
}
