package project

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Change is a function of the working tree whose code is not as it was in a commit.
type Change struct {
	Declared
	// Packages has the names under which --include and --exclude may know its package or module.
	Packages []string
	// Module is the path that an installed copy of the file would have, as in Python's site-packages, or "" if there can be none.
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
func (p *Project) ChangedFunctions(ctx context.Context, commit string, syntaxes Syntaxes) (changed []Change, unread []string, _ error) {
	files, err := p.changedFiles(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	type identity struct{ ending, within, name string }
	identify := func(d Declared) identity { return identity{path.Ext(d.File), d.Within, d.Name} }
	var now []function
	before := map[identity][]function{}
	for _, file := range files {
		syntax := syntaxes.Of(file)
		if slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool { return slices.Contains(borrowed, part) }) {
			continue
		}
		if syntax == nil {
			if slices.Contains(otherEndings, path.Ext(file)) {
				unread = append(unread, file)
			}
			continue
		}
		source, err := os.ReadFile(filepath.Join(p.Root, file))
		if err != nil && !os.IsNotExist(err) || err == nil && !syntax.CanOutline(source) {
			unread = append(unread, file)
		}
		now = append(now, functionsOf(syntax, file, string(source))...)
		// Git prints nothing for a file that is new.
		for _, f := range functionsOf(syntax, file, p.git(ctx, "cat-file", "blob", commit+":"+file)) {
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
		change.Packages, change.Module = syntaxes.Of(f.File).Packages(p, f.Declared)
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
		changes, names, err := inner.ChangedFunctions(ctx, sub.commit, syntaxes)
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

// A function is a declaration with its code, as [Syntax.Normalize] gives it.
type function struct {
	Declared
	code string
}

// functionsOf returns the functions that a file's source declares, each with its normalized code.
func functionsOf(syntax *Syntax, file, source string) (found []function) {
	source = strings.TrimPrefix(source, "\ufeff")
	lines := strings.SplitAfter(source, "\n")
	for _, d := range syntax.Outline(source) {
		d.File = file
		last := min(d.Last, len(lines))
		found = append(found, function{d, syntax.Normalize(strings.Join(lines[min(max(d.First-1, 0), last):last], ""))})
	}
	return found
}
