package golang

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/probes/golang/weave"
)

// zoomFlags gives the compiler a flag for the packages that have zoomed functions, so that no other package is compiled again.
type zoomFlags struct {
	flags    string
	patterns []string
}

// goName matches the names that a function in Go can have, none of which needs quoting.
var goName = regexp.MustCompile(`^[\pL\pN_./~+-]+$`)

// newZoomFlags returns the compiler flags for some zoomed names, and the packages that need them, which it finds in the project's source.
// A name that is not there may be in any package that is included.
func newZoomFlags(names []string, scope *project.Scope) (z zoomFlags) {
	names = slices.DeleteFunc(names, func(name string) bool { return !goName.MatchString(name) })
	if len(names) == 0 {
		return z
	}
	// That is what the go command calls the files that it is given by name.
	z.patterns = []string{"command-line-arguments"}
	found, searched := map[string]bool{}, map[module]bool{}
	for _, m := range modulesIn(scope.Project) {
		if searched[m] {
			continue
		}
		searched[m] = true
		eachSource(m, func(pkg string, text []byte) {
			for _, name := range names {
				if declares(pkg, text, name) {
					found[name], z.patterns = true, append(z.patterns, pkg)
				}
			}
		})
	}
	for _, name := range names {
		z.flags += " " + weave.Zoomed + name
		for i := 0; !found[name] && i < len(scope.Include); i++ {
			z.patterns = append(z.patterns, scope.Include[i]+"...")
		}
	}
	slices.Sort(z.patterns)
	z.patterns = slices.Compact(z.patterns)
	return z
}

// eachSource calls visit with the package path and the text of each Go file of a module. It ignores errors, since what cannot be read
// cannot be compiled either.
func eachSource(m module, visit func(pkg string, text []byte)) {
	_ = fs.WalkDir(os.DirFS(m.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			_, err := os.Stat(filepath.Join(m.folder, name, "go.mod"))
			if err == nil || entry.Name()[0] == '.' || entry.Name() == "vendor" || entry.Name() == "node_modules" {
				return fs.SkipDir
			}
		case path.Ext(name) == ".go" && entry.Type().IsRegular():
			text, _ := os.ReadFile(filepath.Join(m.folder, name))
			visit(path.Join(m.path, path.Dir(name)), text)
		}
		return nil
	})
}

var lastWord = regexp.MustCompile(`([^./]+?)(\.func\d+|\.\d+)*$`)

// declares reports whether a source file of a package declares the named function, or the function around the named closure.
func declares(pkg string, text []byte, name string) bool {
	// Closures outside any function are named after init.
	if word := lastWord.FindStringSubmatch(name); word == nil || word[1] != "init" && !bytes.Contains(text, []byte(word[1])) {
		return false
	}
	tree, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	symbols := []string{pkg}
	if tree.Name.Name == "main" {
		symbols = append(symbols, "main")
	} else if strings.HasSuffix(tree.Name.Name, "_test") {
		symbols = []string{pkg + "_test"}
	}
	return slices.ContainsFunc(tree.Decls, func(declaration ast.Decl) bool {
		return slices.ContainsFunc(symbols, func(symbol string) bool {
			itself, closures := weave.Zooms(name, symbol, declaration)
			return itself || closures
		})
	})
}

// begin returns a -gcflags with the zoom flags for each package that needs them. These go before all other flags.
func (z zoomFlags) begin() (flags []string) {
	for _, pattern := range z.patterns {
		flags = append(flags, z.gcflagsFor(pattern+"=", ""))
	}
	return flags
}

// gcflagsFor returns a -gcflags for a pattern, with the zoom flags after the given value.
func (z zoomFlags) gcflagsFor(pattern, value string) string {
	return toolFlag{"gcflags", pattern, strings.TrimSpace(value + z.flags)}.String()
}

// keep returns the arguments with the zoom flags repeated after each -gcflags that would replace them.
func (z zoomFlags) keep(args []string) (amended []string) {
	for len(args) > 0 {
		flag, taken := cutToolFlag(args)
		amended, args = append(amended, args[:max(taken, 1)]...), args[max(taken, 1):]
		switch pattern := strings.TrimSuffix(flag.pattern, "="); {
		case flag.name != "gcflags" || z.flags == "":
		case pattern == "" || pattern[0] == '.' || pattern == "work":
			// Only the go command knows which packages those are.
			amended = append(amended, z.gcflagsFor(flag.pattern, flag.value))
		default:
			for _, own := range z.patterns {
				if covers(pattern, own) {
					amended = append(amended, z.gcflagsFor(own+"=", flag.value))
				}
			}
		}
	}
	return amended
}

// covers reports whether one of the go command's patterns of import paths matches a package.
func covers(pattern, pkg string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	matches, _ := regexp.MatchString("^"+expression+"$", pkg)
	return matches || pattern == "all" || pattern == pkg+"/..."
}
