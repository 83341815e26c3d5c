package docker

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rootline/rootline/internal/target"
)

const (
	buildxVariable  = "BUILDX_CONFIG"
	builderVariable = "BUILDX_BUILDER"
	// currentName is the file with the selected builder. defaultsName and instancesName are folders, with a file for each engine's
	// default builder and for each builder.
	currentName, defaultsName, instancesName = "current", "defaults", "instances"
)

// A buildxStore is a private copy of the files in which buildx keeps its builders.
//
// Buildx files its selection under the engine's context or address. Given the proxy's address it would use another builder, erase the
// selection, and store that address in each builder that it makes. So the copy has the proxy's address where the user's store has the
// engine's, and what the command changes is translated back.
type buildxStore struct {
	original, private string
	// engine and proxy are the two names of the engine.
	engine, proxy string
	// copied has the private files as they were at first, by path from the folder.
	copied map[string][]byte
}

// copyBuildxStore copies the user's buildx store to a new folder, and sets a command's variables so that it uses the copy.
func copyBuildxStore(command *target.Command, to endpoint, proxy, folder string) (*buildxStore, error) {
	s := &buildxStore{
		original: absolutePath(command, cmp.Or(command.Getenv(buildxVariable), filepath.Join(to.config, "buildx"))),
		private:  folder, engine: to.context, proxy: proxy, copied: map[string][]byte{},
	}
	if to.context == defaultContext {
		s.engine = to.host
	}
	if err := target.AsUser(s.copyFiles); err != nil {
		return nil, fmt.Errorf("cannot copy the builders of buildx from %s: %w", s.original, err)
	}
	command.Setenv(buildxVariable, folder)
	// Each context has a builder of its name, and with DOCKER_HOST the context is the default one.
	if command.Getenv(builderVariable) == to.context {
		command.Setenv(builderVariable, defaultContext)
	}
	return s, nil
}

// copyFiles makes the private folder. It copies the files on builders, with the proxy selected in the engine's place, and links the rest.
func (s *buildxStore) copyFiles() error {
	if err := os.Mkdir(s.private, 0o700); err != nil {
		return err
	}
	for name, text := range readStore(s.original) {
		switch name {
		case currentName:
			text = bytes.Replace(text, keyField(s.engine), keyField(s.proxy), 1)
		case defaultBuilderFile(s.engine):
			name = defaultBuilderFile(s.proxy)
		}
		s.copied[name] = text
		if err := writeWhole(filepath.Join(s.private, name), text); err != nil {
			return err
		}
	}
	// The rest, such as BuildKit's settings and the history of builds, is shared. There may be no store yet.
	entries, _ := os.ReadDir(s.original)
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains([]string{currentName, defaultsName, instancesName}, name) {
			if err := os.Symlink(filepath.Join(s.original, name), filepath.Join(s.private, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeBack repeats in the user's store what the command has changed in the copy, which may be nil.
func (s *buildxStore) writeBack() error {
	if s == nil {
		return nil
	}
	originalOf := func(name string) string {
		if name == defaultBuilderFile(s.proxy) {
			name = defaultBuilderFile(s.engine)
		}
		return filepath.Join(s.original, name)
	}
	err := target.AsUser(func() (err error) {
		for name, text := range readStore(s.private) {
			if first, copied := s.copied[name]; !copied || !bytes.Equal(text, first) {
				err = errors.Join(err, writeWhole(originalOf(name), bytes.ReplaceAll(text, jsonString(s.proxy), jsonString(s.engine))))
			}
		}
		// A copy that has gone as a whole, as when /tmp was cleaned, says nothing of what buildx removed.
		if _, missing := os.Stat(filepath.Join(s.private, instancesName)); missing != nil {
			return err
		}
		for name := range s.copied {
			if _, missing := os.Lstat(filepath.Join(s.private, name)); errors.Is(missing, fs.ErrNotExist) {
				if failed := os.Remove(originalOf(name)); !errors.Is(failed, fs.ErrNotExist) {
					err = errors.Join(err, failed)
				}
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot keep the command's changes to the builders of buildx: %w", err)
	}
	return nil
}

// readStore returns the files that name an engine or a builder, as far as the user can read them.
func readStore(folder string) map[string][]byte {
	names := []string{currentName}
	for _, inner := range []string{defaultsName, instancesName} {
		entries, _ := os.ReadDir(filepath.Join(folder, inner))
		for _, entry := range entries {
			names = append(names, filepath.Join(inner, entry.Name()))
		}
	}
	files := map[string][]byte{}
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			files[name] = text
		}
	}
	return files
}

// defaultBuilderFile returns the name that buildx gives to the file with an engine's default builder.
func defaultBuilderFile(engine string) string {
	sum := sha256.Sum256([]byte(engine))
	return fmt.Sprintf("%s/%x", defaultsName, sum[:10])
}

// keyField returns the JSON field by which buildx's file of the selected builder names an engine.
func keyField(engine string) []byte { return append([]byte(`"Key":`), jsonString(engine)...) }

func jsonString(text string) []byte {
	// A text always encodes.
	encoded, _ := json.Marshal(text)
	return encoded
}

// writeWhole writes a file of mode 0600 so that no reader sees a part of it.
func writeWhole(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".rootline-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
