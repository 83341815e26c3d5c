package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	// settingsName is that of the file which holds for every recording of the code in its folder.
	settingsName = ".rootline.toml"
	maxSettings  = 1 << 16
)

// Masking is what a user keeps out of recordings beyond the usual secrets.
type Masking struct {
	Names    []string `toml:"names"`
	Patterns []string `toml:"patterns"`
	NoValues bool     `toml:"no-values"`
}

// SettingsFiles returns the paths of the settings files that apply to a command. They are in, above and beneath the folders whose code it
// may run: the working folder, and the paths that the command names. complete is false if there were too many folders to search.
func (p *Project) SettingsFiles(command []string) (paths []string, complete bool) {
	s := settingsSearch{root: "/", isOwn: p.HasPath, room: mostFolders}
	return p.searchSettings(&s, command)
}

// searchSettings runs a search in the project. If that runs out of room in a repository, git lists the remaining files.
func (p *Project) searchSettings(s *settingsSearch, command []string) (paths []string, complete bool) {
	inRepository := exists(p.Root, ".git")
	if home, err := os.UserHomeDir(); err == nil && !inRepository {
		s.home = home
	}
	if complete = s.search(p.Folder, command); !complete && inRepository {
		ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
		defer cancel()
		folder, _ := p.Relative(p.Folder)
		names, err := p.tryGit(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
			":(glob)"+path.Join(folder, "**", settingsName))
		for _, name := range splitNames(names) {
			if parent := filepath.Dir(filepath.Join(p.Root, name)); p.ownsFolder(parent) {
				s.folders[parent] = true
			}
		}
		complete = err == nil
	}
	return s.files(), complete
}

func (p *Project) ownsFolder(folder string) bool {
	_, owns := p.Owns(folder)
	return owns
}

// ServiceSettingsFiles is like [Project.SettingsFiles], for a running process. Root is a path to that process's root folder. The working
// folder and the results are paths as the process sees them.
func ServiceSettingsFiles(root, folder string, command []string) (paths []string, complete bool) {
	s := settingsSearch{root: root, isOwn: func(string) bool { return false }, room: mostFolders}
	complete = s.search(folder, command)
	return s.files(), complete
}

// A settingsSearch gathers the folders that may have a settings file for one command.
type settingsSearch struct {
	// root is the folder from which all other paths start.
	root string
	// home is a folder beneath which there are only unrelated projects, or empty.
	home string
	// isOwn reports whether a folder is the user's project's, and so counts even if all users may write there.
	isOwn func(folder string) bool
	// room is how many more folders may be listed. Every run waits for the search.
	room    int
	folders map[string]bool
}

// search gathers the folders for a command in a working folder, and reports whether it had room for all.
func (s *settingsSearch) search(folder string, command []string) bool {
	s.folders = map[string]bool{}
	s.addUpwards(folder)
	tops := []string{folder}
	for _, word := range command {
		// A test runner takes a path with a test's name after it, and Go a path with dots for the packages beneath.
		named, _, _ := strings.Cut(strings.TrimSuffix(word, "..."), "::")
		isRelative := !filepath.IsAbs(named)
		if isRelative {
			named = filepath.Join(folder, named)
		}
		named = filepath.Clean(named)
		if info, err := os.Stat(filepath.Join(s.root, named)); err == nil {
			s.addUpwards(named)
			// An absolute path outside the project is more often a folder of data or of the system.
			if info.IsDir() && (isRelative || s.isOwn(named)) {
				tops = append(tops, named)
			}
		}
	}
	return s.addDownwards(slices.DeleteFunc(tops, func(top string) bool { return top == "/" || top == s.home }))
}

// addUpwards adds a path and the folders above it.
func (s *settingsSearch) addUpwards(path string) {
	resolved := ""
	if s.root == "/" {
		// The shell may have come through a link, from a place with settings of its own.
		resolved, _ = filepath.EvalSymlinks(path)
	}
	for _, folder := range []string{path, resolved} {
		for ; folder != "" && !s.folders[folder]; folder = filepath.Dir(folder) {
			s.folders[folder] = true
		}
	}
}

// addDownwards adds the folders with a settings file beneath some folders, the nearest first, and reports whether it had room for all. It
// passes over hidden folders and those of installed packages, and does not start from a folder that is open to all users.
func (s *settingsSearch) addDownwards(waiting []string) bool {
	waiting = slices.DeleteFunc(waiting, s.isOpenToAll)
	listed := map[string]bool{}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		folder := waiting[0]
		if listed[folder] {
			continue
		}
		if len(listed) == s.room {
			return false
		}
		listed[folder] = true
		// The command cannot read the code there either.
		entries, _ := os.ReadDir(filepath.Join(s.root, folder))
		for _, entry := range entries {
			if name := entry.Name(); name == settingsName {
				s.folders[folder] = true
			} else if entry.IsDir() && name[0] != '.' && !slices.Contains(borrowed, name) {
				waiting = append(waiting, filepath.Join(folder, name))
			}
		}
	}
	return true
}

// files returns the settings files in the gathered folders.
func (s *settingsSearch) files() (paths []string) {
	for _, folder := range slices.Sorted(maps.Keys(s.folders)) {
		path := filepath.Join(folder, settingsName)
		if _, err := os.Lstat(filepath.Join(s.root, path)); err == nil && (s.isOwn(folder) || !s.isOpenToAll(folder)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// isOpenToAll reports whether all users may put files in a folder, as in /tmp. A file there may be anyone's.
func (s *settingsSearch) isOpenToAll(folder string) bool {
	info, err := os.Stat(filepath.Join(s.root, folder))
	return err == nil && info.Mode()&fs.ModeSticky != 0
}

// ReadMasking reads a settings file. One that cannot be understood is an error, since going on would record what it was to hide.
func ReadMasking(path string) (Masking, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Masking{}, notSettings(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return Masking{}, err
	}
	defer file.Close()
	return DecodeMasking(path, file)
}

func notSettings(path string) error {
	return fmt.Errorf("%s is not a regular file of at most %d bytes", path, maxSettings)
}

// DecodeMasking is [ReadMasking] for a file that is open. The file may be another user's, so it returns only what adds to masking.
func DecodeMasking(path string, file io.Reader) (Masking, error) {
	var settings struct {
		Mask Masking `toml:"mask"`
	}
	text, err := io.ReadAll(io.LimitReader(file, maxSettings+1))
	if err != nil {
		return Masking{}, err
	}
	if len(text) > maxSettings {
		return Masking{}, notSettings(path)
	}
	// Some editors begin a file with a byte order mark.
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&settings)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return Masking{}, fmt.Errorf("%s:%d: there is no setting %q; [mask] has names, patterns and no-values",
			path, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		// The decoder's own message names Go's types.
		if toml.Unmarshal(text, new(any)) == nil {
			return Masking{}, fmt.Errorf("%s:%d: in [mask], names and patterns are lists of strings, and no-values is true or false", path, line)
		}
		return Masking{}, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return Masking{}, fmt.Errorf("%s: %w", path, err)
	}
	return settings.Mask, nil
}
