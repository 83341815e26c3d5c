package project

import (
	"context"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// A Change is a function of the working tree whose code is not as it was in a commit.
type Change struct {
	Declared
	// Packages has the names under which --include and --exclude may know its package or module.
	Packages []string
	// Module is a Python file's path from the folder that it is imported from, which is also its path in site-packages.
	Module string
	// Before has the commit's functions of the same name. It is empty for a new function.
	Before []Declared
}

// otherEndings are those of source files in which Rootline cannot find functions.
var otherEndings = strings.Fields(".kt .kts .groovy .scala .clj .c .h .cc .cpp .hpp .s .pyx .pxd .rs .js .jsx .mjs .cjs .ts .tsx .vue " +
	".rb .php .cs .swift .lua .pl .sh .sql .proto")

// changedFiles returns the paths, in order, of the project's own files that were added, edited or removed since a commit.
func (p *Project) changedFiles(ctx context.Context, commit string) ([]string, error) {
	tracked, err := p.tryGit(ctx, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := p.tryGit(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	names := slices.Concat(splitNames(tracked), slices.DeleteFunc(splitNames(untracked), p.inEnvironment))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return strings.Contains("/"+name, "/__pycache__/") }), err
}

// ChangedFunctions returns the working tree's functions that are new or edited since a commit, in submodules too. Comments and
// layout do not count. It also returns the changed source files in which it cannot find functions.
func (p *Project) ChangedFunctions(ctx context.Context, commit string) (changed []Change, unread []string, _ error) {
	files, err := p.changedFiles(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	type identity struct{ ending, within, name string }
	identify := func(d Declared) identity { return identity{path.Ext(d.File), d.Within, d.Name} }
	var now []function
	before := map[identity][]function{}
	for _, file := range files {
		ending := path.Ext(file)
		if slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool { return slices.Contains(borrowed, part) }) {
			continue
		}
		if outliners[ending] == nil {
			if slices.Contains(otherEndings, ending) {
				unread = append(unread, file)
			}
			continue
		}
		source, err := os.ReadFile(filepath.Join(p.Root, file))
		if err != nil && !os.IsNotExist(err) || err == nil && !isReadable(ending, source) {
			unread = append(unread, file)
		}
		now = append(now, functionsOf(file, string(source))...)
		// Git prints nothing for a file that is new.
		for _, f := range functionsOf(file, p.git(ctx, "cat-file", "blob", commit+":"+file)) {
			before[identify(f.Declared)] = append(before[identify(f.Declared)], f)
		}
	}
	for _, f := range now {
		// A namesake in another file is the same function only if it has left that file.
		earlier := slices.DeleteFunc(slices.Clone(before[identify(f.Declared)]), func(old function) bool {
			return old.File != f.File && slices.ContainsFunc(now, func(other function) bool {
				return other.File == old.File && identify(other.Declared) == identify(old.Declared)
			})
		})
		if slices.ContainsFunc(earlier, func(old function) bool { return old.code == f.code }) {
			continue
		}
		change := Change{Declared: f.Declared}
		change.Packages, change.Module = p.packagesOf(f.Declared)
		for _, old := range earlier {
			change.Before = append(change.Before, old.Declared)
		}
		changed = append(changed, change)
	}
	for _, sub := range p.submodules(ctx, commit) {
		inner := &Project{Root: filepath.Join(p.Root, sub.path)}
		if !slices.Contains(files, sub.path) || !exists(inner.Root, ".git") {
			continue
		}
		changes, names, err := inner.ChangedFunctions(ctx, sub.commit)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range changes {
			change.File = path.Join(sub.path, change.File)
			for i := range change.Before {
				change.Before[i].File = path.Join(sub.path, change.Before[i].File)
			}
			changed = append(changed, change)
		}
		for _, name := range names {
			unread = append(unread, path.Join(sub.path, name))
		}
	}
	return changed, unread, nil
}

func isReadable(ending string, source []byte) bool {
	if ending == ".go" {
		_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
		return err == nil
	}
	// UTF-16 has zeros in it.
	return !slices.Contains(source, 0)
}

// A function is a declaration with its code, as [codeOf] gives it.
type function struct {
	Declared
	code string
}

func functionsOf(file, source string) (found []function) {
	source = strings.TrimPrefix(source, "\ufeff")
	lines := strings.SplitAfter(source, "\n")
	for _, d := range outliners[path.Ext(file)](source) {
		d.File = file
		last := min(d.Last, len(lines))
		found = append(found, function{d, codeOf(path.Ext(file), strings.Join(lines[min(max(d.First-1, 0), last):last], ""))})
	}
	return found
}

var docstring = regexp.MustCompile(`:\s*\n\s*[rRuU]?$`)

// codeOf returns source without its comments, docstrings and blank lines, and without the white space that has no meaning.
func codeOf(ending, source string) string {
	var code strings.Builder
	if ending == ".go" {
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, scanner.ScanComments)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if kind != token.COMMENT || strings.HasPrefix(text, "//go:") || strings.Contains(strings.ToLower(text), "output:") {
				code.WriteString(kind.String() + text + " ")
			}
		}
		return code.String()
	}
	texts, from := javaText, 0
	if ending == ".py" {
		texts = pythonText
	}
	var literals []string
	for _, at := range texts.FindAllStringIndex(source, -1) {
		code.WriteString(source[from:at[0]])
		text, lead := source[at[0]:at[1]], code.String()[max(code.Len()-200, 0):]
		isDocstring := ending == ".py" && strings.HasPrefix(text, `"""`) && docstring.MatchString(lead) && !strings.Contains(text, ">>>")
		if from = at[1]; text[0] != '#' && text[0] != '/' && !isDocstring {
			literals = append(literals, text)
			code.WriteString(`""`)
		}
	}
	code.WriteString(source[from:])
	var kept []string
	for line := range strings.Lines(code.String()) {
		if words := strings.Fields(line); len(words) > 0 && ending == ".py" {
			kept = append(kept, "\n"+line[:strings.Index(line, words[0])]+strings.Join(words, " "))
		} else {
			kept = append(kept, words...)
		}
	}
	return strings.Join(append(kept, literals...), " ")
}

var javaPackage = regexp.MustCompile(`(?m)^\s*package\s+([\pL\w.]+)\s*;`)

// packagesOf returns [Change.Packages] and [Change.Module].
func (p *Project) packagesOf(d Declared) (packages []string, module string) {
	switch name := strings.TrimSuffix(d.File, path.Ext(d.File)); path.Ext(d.File) {
	case ".py":
		root := p.importRoot(d.File)
		module = strings.TrimPrefix(d.File, root+"/")
		// A namespace package has no __init__.py, so the name may begin in any folder above.
		for ; ; root = path.Dir(root) {
			packages = append(packages, strings.ReplaceAll(strings.TrimPrefix(name, root+"/"), "/", "."))
			if root == "." {
				break
			}
		}
	case ".java":
		// A file that cannot be read has no functions.
		source, _ := os.ReadFile(filepath.Join(p.Root, d.File))
		if packages = []string{path.Base(name)}; javaPackage.Match(source) {
			packages[0] = string(javaPackage.FindSubmatch(source)[1]) + "." + packages[0]
		}
	case ".go":
		if own, _, _ := strings.Cut(d.Within, "."); own == "main" {
			packages = append(packages, own)
		}
		for folder := d.File; folder != "."; {
			folder = path.Dir(folder)
			if definition, err := os.ReadFile(filepath.Join(p.Root, folder, "go.mod")); err == nil {
				return append(packages, path.Join(modfile.ModulePath(definition), path.Dir(strings.TrimPrefix(d.File, folder+"/")))), ""
			}
		}
	}
	return packages, module
}

// importRoot returns the first folder above a Python file that is not a package.
func (p *Project) importRoot(file string) string {
	root := path.Dir(file)
	for root != "." && exists(p.Root, root, "__init__.py") {
		root = path.Dir(root)
	}
	return root
}

// InstallablePackages returns the top-level Python packages and modules that have some changes in them and belong to a
// distribution. A tool such as tox runs them from a copy in site-packages.
func (p *Project) InstallablePackages(changes []Change) []string {
	names := map[string]bool{}
	for _, change := range changes {
		if change.Module == "" || hasTestName(change.File) || inTestFolder(change.File) {
			continue
		}
		root := p.importRoot(change.File)
		if path.Base(root) == "src" || path.Base(root) == "lib" {
			root = path.Dir(root)
		}
		top, _, _ := strings.Cut(strings.TrimSuffix(change.Module, ".py"), "/")
		isDistribution := exists(p.Root, root, "pyproject.toml") || exists(p.Root, root, "setup.py")
		if isDistribution && token.IsIdentifier(top) {
			names[top] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
