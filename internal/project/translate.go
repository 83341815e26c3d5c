package project

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// pathTail matches the rest of a path in a script, an argument or a list of paths.
var pathTail = regexp.MustCompile(`^[^\s"'` + "`" + `:;,|&()<>]*`)

// Translate rewrites the absolute paths in a text for the base's run. A path into a copied environment then leads to the copy, and one
// into the working tree leads to the worktree, unless both runs share that file.
func (w *Worktree) Translate(ctx context.Context, text string) string {
	moves := maps.Clone(w.moved)
	for _, root := range w.home.Roots() {
		// At the root of the file system, a project's paths cannot be told from others.
		if len(root) > 1 {
			moves[root] = w.Root
		}
	}
	// The longest comes first, since an environment may lie in the working tree.
	folders := slices.SortedFunc(maps.Keys(moves), func(a, b string) int { return len(b) - len(a) })
	var result strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '/' || at > 0 && isPathByte(text[at-1]) && !strings.HasSuffix(text[:at], "file://") {
			continue
		}
		for _, folder := range folders {
			rest, found := strings.CutPrefix(text[at:], folder)
			if !found || rest != "" && rest[0] != '/' && isPathByte(rest[0]) {
				continue
			}
			if moves[folder] != w.Root || !w.isShared(ctx, strings.TrimPrefix(pathTail.FindString(rest), "/")) {
				result.WriteString(text[copied:at] + moves[folder])
				copied = at + len(folder)
			}
			at += len(folder) - 1
			break
		}
	}
	return result.String() + text[copied:]
}

// isPathByte reports whether a byte is usual within a path, and so does not end one in a text.
func isPathByte(b byte) bool {
	return b >= 0x80 || 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || strings.IndexByte("/._-+@~", b) >= 0
}

// isShared reports whether both runs should use the working tree's file or folder of some name. That is so if the worktree lacks
// it and it is no source of the project's, as with downloaded tools or data, another repository, or the temporary folder.
func (w *Worktree) isShared(ctx context.Context, name string) bool {
	path := filepath.Join(w.home.Root, name)
	if exists(w.Root, strings.TrimSuffix(name, "...")) || !exists(path) {
		return isWithin(path, filepath.Dir(w.Root))
	}
	return exists(path, ".git") || w.home.git(ctx, "ls-files", "--cached", "--others", "--exclude-standard", "--", name) == ""
}

// Environment returns this process's variables for a command in the worktree.
func (w *Worktree) Environment(ctx context.Context) []string {
	var variables []string
	for _, variable := range withoutGitVariables(os.Environ()) {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "HOME", "TMPDIR":
			// Either may be the project's root, or lie in it.
		case "PATH":
			variable = "PATH=" + w.searchPath(ctx, value)
		default:
			variable = w.Translate(ctx, variable)
		}
		variables = append(variables, variable)
	}
	return append(variables, "PWD="+w.Folder)
}

// searchPath translates PATH. A folder that the worktree lacks is looked for there first, as the command may build into it.
func (w *Worktree) searchPath(ctx context.Context, list string) string {
	var folders []string
	for _, folder := range filepath.SplitList(list) {
		translated := w.Translate(ctx, folder)
		if name, within := w.home.Relative(folder); within && translated == folder && len(w.home.Root) > 1 {
			folders = append(folders, filepath.Join(w.Root, name))
		}
		folders = append(folders, translated)
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
