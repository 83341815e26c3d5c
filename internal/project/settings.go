package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	// settingsName is that of the file which holds for every recording of the code in its folder.
	settingsName = ".rootline.toml"
	maxSettings  = 1 << 16
	// settingsDepth is how many folders down from the working folder the files are looked for. Every run waits for that search.
	settingsDepth = 4
)

// Masking is what a user keeps out of recordings beyond the usual secrets.
type Masking struct {
	Names    []string `toml:"names"`
	Patterns []string `toml:"patterns"`
	NoValues bool     `toml:"no-values"`
}

// SettingsFiles returns the paths of the settings files that apply to a command. They are in the folders whose code it may run, and
// above those: the working folder, the folders of a repository beneath that, and the paths that the command names.
func (p *Project) SettingsFiles(command []string) (paths []string) {
	folders := map[string]bool{}
	addUpwards := func(path string) {
		// The shell may have come through a link, from a place with settings of its own.
		resolved, _ := filepath.EvalSymlinks(path)
		for _, folder := range []string{path, resolved} {
			for ; folder != "" && !folders[folder]; folder = filepath.Dir(folder) {
				folders[folder] = true
			}
		}
	}
	addUpwards(p.Folder)
	for _, word := range command {
		// A test runner takes a path with a test's name after it, and Go a path with dots for the packages beneath.
		path, _, _ := strings.Cut(strings.TrimSuffix(word, "..."), "::")
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Folder, path)
		}
		if _, err := os.Stat(path); err == nil {
			addUpwards(filepath.Clean(path))
		}
	}
	// Outside a repository the working folder may be the whole machine.
	if _, err := os.Lstat(filepath.Join(p.Root, ".git")); err == nil {
		addSubfolders(folders, p.Folder, settingsDepth)
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		path := filepath.Join(folder, settingsName)
		if _, err := os.Lstat(path); err == nil && !p.isShared(folder) {
			paths = append(paths, path)
		}
	}
	return paths
}

// addSubfolders adds the folders down to a depth beneath one to a set, except hidden folders and those of installed packages.
func addSubfolders(folders map[string]bool, folder string, depth int) {
	// The command cannot read the code there either.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' && !slices.Contains(borrowed, name) {
			inner := filepath.Join(folder, name)
			folders[inner] = true
			if depth > 1 {
				addSubfolders(folders, inner, depth-1)
			}
		}
	}
}

// isShared reports whether a folder is outside the project and open to all users, as /tmp is. A file there may be anyone's.
func (p *Project) isShared(folder string) bool {
	_, inside := p.Relative(folder)
	info, err := os.Stat(folder)
	return !inside && err == nil && info.Mode()&fs.ModeSticky != 0
}

// ReadMasking reads a settings file. One that cannot be understood is an error, since going on would record what it was to hide.
func ReadMasking(path string) (Masking, error) {
	var settings struct {
		Mask Masking `toml:"mask"`
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSettings {
		return Masking{}, fmt.Errorf("%s is not a regular file of at most %d bytes", path, maxSettings)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Masking{}, err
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
