package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A classMap is AppMap's tree of packages, classes and functions.
type classMap struct {
	root    codeObject
	methods map[methodKey]*appMapMethod
	// placed has each function that was given a location, without its class. AppMap allows no two functions that are alike in the
	// other fields.
	placed map[appMapMethod]bool
}

// A methodKey identifies an entry of the class map: a recorded function, or else the name of a placeholder for effects.
type methodKey struct {
	function    trace.FunctionID
	placeholder string
}

// A codeObject is a package, a class or a function in the class map.
type codeObject struct {
	Name     string        `json:"name"`
	Type     string        `json:"type"`
	Location string        `json:"location,omitempty"`
	Static   *bool         `json:"static,omitempty"`
	Labels   []string      `json:"labels,omitempty"`
	Children []*codeObject `json:"children,omitempty"`
}

// An appMapMethod is how an event names its function.
type appMapMethod struct {
	Class       string `json:"defined_class"`
	Method      string `json:"method_id"`
	Path        string `json:"path"`
	Line        int    `json:"lineno"`
	Static      bool   `json:"static"`
	hasReceiver bool
}

// child returns the child with a type and a name, and adds it if there is none.
func (c *codeObject) child(kind, name string) *codeObject {
	i := slices.IndexFunc(c.Children, func(child *codeObject) bool { return child.Type == kind && child.Name == name })
	if i < 0 {
		i, c.Children = len(c.Children), append(c.Children, &codeObject{Name: name, Type: kind})
	}
	return c.Children[i]
}

// method returns how events name a function, and adds the function to the class map at its first call. args tell whether it has a receiver.
func (c *classMap) method(f *trace.Function, runtime string, args []trace.Field) *appMapMethod {
	key := methodKey{function: f.ID}
	if known := c.methods[key]; known != nil {
		return known
	}
	packages, class, name := splitName(f)
	m := &appMapMethod{Method: name, Path: cmp.Or(f.File, class), Line: max(f.Line, 0)}
	if runtime == "go" {
		m.hasReceiver = class != packages[len(packages)-1] && f.Owner == ""
	} else if len(args) > 0 {
		m.hasReceiver = args[0].Name == "self" || args[0].Name == "this"
	}
	m.Static = !m.hasReceiver && name != "<init>"
	return c.declare(key, packages, class, m)
}

// placeholder returns a function whose calls stand for effects that AppMap has no event for.
func (c *classMap) placeholder(kind trace.Kind, level string) *appMapMethod {
	name := cmp.Or(strings.ToLower(level), string(kind))
	key := methodKey{placeholder: name}
	if known := c.methods[key]; known != nil {
		return known
	}
	m := &appMapMethod{Method: name, Path: "rootline", Static: true}
	if kinds.Named(kind).Role == effect.Log {
		// AppMap's rules know a logger by this label.
		return c.declare(key, []string{"rootline"}, "Log", m, "log")
	}
	return c.declare(key, []string{"rootline"}, "Effect", m)
}

// declare adds a function to the class map, with its packages and its class.
func (c *classMap) declare(key methodKey, packages []string, class string, m *appMapMethod, labels ...string) *appMapMethod {
	if c.methods == nil {
		c.methods, c.placed = map[methodKey]*appMapMethod{}, map[appMapMethod]bool{}
	}
	function := &codeObject{Name: m.Method, Type: "function", Static: &m.Static, Labels: labels}
	if like := (appMapMethod{Method: m.Method, Path: m.Path, Line: m.Line, Static: m.Static}); !c.placed[like] {
		function.Location, c.placed[like] = trace.Location{File: m.Path, Line: m.Line}.Where(), true
	}
	parent := &c.root
	for _, name := range packages {
		parent = parent.child("package", name)
	}
	parent = parent.child("class", class)
	parent.Children = append(parent.Children, function)
	m.Class, c.methods[key] = strings.Join(packages, ".")+"."+class, m
	return m
}

// splitName takes a full name apart. AppMap has every function in a class and every class in a package, so the functions
// of a Go package or of a Python module are in a class of that name.
func splitName(f *trace.Function) (packages []string, class, name string) {
	declared := f.Name
	if strings.HasPrefix(f.Name, f.Owner+".") {
		declared = f.Owner
	}
	dot := strings.LastIndexByte(declared, '.')
	if dot <= 0 {
		return []string{"main"}, "main", f.Name
	}
	packages = strings.Split(declared[:dot], "/")
	dotted := strings.Split(packages[len(packages)-1], ".")
	packages = append(packages[:len(packages)-1], dotted[:max(len(dotted)-1, 1)]...)
	return packages, strings.Trim(dotted[len(dotted)-1], "(*)"), f.Name[dot+1:]
}
