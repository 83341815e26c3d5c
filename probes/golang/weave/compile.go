package weave

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/trace"
)

// Included is a harmless flag of the compiler's that puts a package in scope. As a flag, it is in the cache's key.
const Included = "-env=ROOTLINE=included"

// A compilation is one package on its way to the compiler.
type compilation struct {
	// flags come before the files.
	flags, paths []string
	// pkg is the package's import path, and symbol is the prefix of its symbols.
	pkg, symbol string
	// findInlinable, if set, asks the compiler which functions it can inline. It returns nil unless inlining is to be kept.
	findInlinable func() map[string]bool
	// zoomed has the names of the functions that report their steps, which may be in other packages.
	zoomed []string
}

// newCompilation splits the compiler's arguments into flags and source files, and finds the zoomed names among the flags.
func newCompilation(args []string, importPath string) *compilation {
	first := len(args)
	for first > 0 && strings.HasSuffix(args[first-1], ".go") && !strings.HasPrefix(args[first-1], "-") {
		first--
	}
	c := &compilation{flags: args[:first], paths: args[first:]}
	c.pkg, _, _ = strings.Cut(importPath, " ")
	c.symbol = c.flag("-p")
	for _, flag := range c.flags {
		if name, found := strings.CutPrefix(flag, Zoomed); found {
			c.zoomed = append(c.zoomed, name)
		}
	}
	return c
}

// flag returns the argument that follows one of the compiler's flags, or "".
func (c *compilation) flag(name string) string {
	if i := slices.Index(c.flags, name); i >= 0 && i+1 < len(c.flags) {
		return c.flags[i+1]
	}
	return ""
}

// neverWoven are the packages that the probe stands on, and those that run where nothing may allocate:
// syscall between a fork and an exec, sync while the world is stopped, and time on the scheduler's stack.
var neverWoven = []string{"runtime", "internal", "syscall", "sync", "time", "math/bits"}

var inModuleCache = regexp.MustCompile(`@v\d`)

// isOwn reports whether the package is a main one, or is built from a folder that its user works in.
func (c *compilation) isOwn(first *source) bool {
	// A file that cgo or -cover has written begins by naming its original.
	folder := filepath.ToSlash(filepath.Dir(first.positions.Position(first.tree.Package).Filename))
	return c.symbol == "main" || !inModuleCache.MatchString(folder) && !strings.HasSuffix(folder, "/vendor/"+c.pkg)
}

// isGenerated reports whether a file is one that go test, cgo or -cover generates, with none of the user's code.
func isGenerated(path string) bool {
	base := filepath.Base(path)
	return base == "_testmain.go" || strings.HasPrefix(base, "_cgo_") || base == "covervars.go"
}

// read parses the package's files that may be changed, and reports whether the package is the user's own. It returns no files for a
// package that is left alone.
func (c *compilation) read() (files []*source, own bool, err error) {
	standard, included := slices.Contains(c.flags, "-std"), slices.Contains(c.flags, Included)
	wanted := hooks[c.pkg] != nil || included
	if standard && !wanted {
		return nil, false, nil
	}
	for _, path := range slices.DeleteFunc(slices.Clone(c.paths), isGenerated) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, false, err
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, false, err
		}
		s, err := parse(path, text)
		if err != nil {
			return nil, false, err
		}
		if files == nil {
			own = !standard && c.isOwn(s)
			if !own && !wanted {
				return nil, false, nil
			}
		}
		files = append(files, s)
	}
	return files, own, nil
}

// A change has the new text of replaced files by their paths, and the text of added files by their names.
type change struct{ replaced, added map[string]string }

// weave returns the change that adds the probe to the package, or nil for a package that is left alone.
func (c *compilation) weave() (*change, error) {
	files, own, err := c.read()
	if files == nil {
		return nil, err
	}
	result := &change{replaced: map[string]string{}, added: map[string]string{}}
	if hooks[c.pkg] != nil && c.symbol == c.pkg {
		if err := c.hook(files, result); err != nil {
			return nil, err
		}
	}
	if (own || slices.Contains(c.flags, Included)) && !slices.ContainsFunc(neverWoven, func(root string) bool {
		return project.Within(c.pkg, root) && slices.Contains(c.flags, "-std")
	}) {
		w := &weaver{pkg: strings.TrimSuffix(c.pkg, "_test"), constants: map[string]bool{}, bodiless: map[string]bool{}}
		w.symbol, w.zoomed = c.symbol, c.zoomed
		if own {
			w.flags = isOwn
		}
		if c.findInlinable != nil {
			w.inlinable = c.findInlinable()
		}
		if w.inlinable != nil {
			result.added["rootline_inlining.go"] = noteFile(files[0].tree.Name.Name, "_rlReportInlining", trace.Limit, keptInliningNote, "")
		}
		for _, s := range files {
			w.noteDeclarations(s)
		}
		for _, s := range files {
			w.weave(s)
			result.take(s)
		}
		result.added["rootline_woven.go"] = sharedFile("woven.go", files[0].tree.Name.Name) +
			"\nvar _rlTable = [...]_rlDeclared{\n" + w.table.String() + "}\n"
	}
	return result, nil
}

// hook places a package's hooks, and adds its files from _probe.
func (c *compilation) hook(files []*source, into *change) (err error) {
	if err := placeHooks(hooks[c.pkg], files); err != nil {
		return err
	}
	for i, s := range files {
		into.take(s)
		if s.edits != nil {
			if files[i], err = parse(s.path, s.edited()); err != nil {
				return err
			}
		}
	}
	into.added = hookFiles(c.pkg)
	// Before Go 1.26 this package had no folder for each system.
	const syscalls, name = "internal/runtime/syscall/linux", "rootline_region.go"
	if imports, _ := os.ReadFile(c.flag("-importcfg")); c.pkg == "runtime" && !bytes.Contains(imports, []byte(syscalls+"=")) {
		into.added[name] = strings.Replace(into.added[name], syscalls, filepath.Dir(syscalls), 1)
	}
	return nil
}

// take adds a file to the change if it has been edited.
func (c *change) take(s *source) {
	if s.edits != nil {
		c.replaced[s.path] = "//line " + s.path + ":1:1\n" + string(s.edited())
	}
}

// noteAtStart returns a change that adds only an init function, which sends a note of what the package lacks and why.
func (c *compilation) noteAtStart(kind trace.NoteKind, what, why string) (*change, error) {
	text, err := os.ReadFile(c.paths[0])
	if err != nil {
		return nil, err
	}
	s, err := parse(c.paths[0], text)
	if err != nil {
		return nil, err
	}
	why, _, _ = strings.Cut(strings.TrimSpace(why), "\n")
	var pkg string
	if kind == trace.Unrecorded {
		pkg = c.pkg
	}
	file := noteFile(s.tree.Name.Name, "_rlReportUnwoven", kind, c.pkg+" "+what+": "+why, pkg)
	return &change{added: map[string]string{"rootline_unwoven.go": file}}, nil
}

// noteFile returns the source of a file whose init function sends a note, through a function of the given name.
func noteFile(packageName, function string, kind trace.NoteKind, text, library string) string {
	return fmt.Sprintf(`package %[1]s

import _ "unsafe"

//go:linkname %[2]s runtime.rlReportUnwoven
func %[2]s(kind, text, pkg string)

func init() { %[2]s(%[3]q, %[4]q, %[5]q) }
`, packageName, function, kind, text, library)
}

// arguments writes a change's files to a new folder beside the compiler's output, and returns the compiler's arguments with those files
// in place.
func (c *compilation) arguments(made *change) ([]string, error) {
	folder, err := os.MkdirTemp(filepath.Dir(c.flag("-o")), "rootline")
	if err != nil {
		return nil, err
	}
	args := slices.Clone(c.flags)
	write := func(name, origin, text string) {
		args = append(args, filepath.Join(folder, name))
		err = errors.Join(err, os.WriteFile(args[len(args)-1], []byte(origin+text), 0o600))
	}
	// What is added comes first. A variable that needs it would otherwise be initialised after those that do not.
	for _, name := range slices.Sorted(maps.Keys(made.added)) {
		// The folder's name would make each build differ.
		write(name, "//line /rootline/"+name+":1:1\n", made.added[name])
	}
	for i, path := range c.paths {
		if absolute, _ := filepath.Abs(path); made.replaced[absolute] != "" {
			write(fmt.Sprintf("%d-%s", i, filepath.Base(path)), "", made.replaced[absolute])
		} else {
			args = append(args, path)
		}
	}
	return args, err
}
